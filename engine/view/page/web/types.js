// What Python hands to the page. Start reading the page itself at main.js.
// Terms and nodes refer to one another by their places in their lists.

/**
 * A number, written as text since JSON has no inf; or a primitive and its operands.
 * @typedef {string | [string, ...number[]]} Term
 */

/**
 * An operation in writing. {0}, {1}, ... stand for its inputs, and {out} for its output.
 * @typedef {object} Rule
 * @property {string} formula
 * @property {string[]} locals  a formula for each local derivative, or ""
 * @property {string} refusal  what Python says to inputs outside the domain
 * @property {Record<number, string>} roles  what it calls some of its inputs, by their places
 */

/**
 * A Value.
 * @typedef {object} Vertex
 * @property {string} name  "" for a constant that is known by its number
 * @property {"input" | "parameter" | "constant" | "result"} kind
 * @property {number} term  where the tape keeps its number,
 * @property {number[]} locals  and its derivative for each of its inputs
 * @property {number[]} inputs
 * @property {number} rule
 */

/**
 * One thing in the picture: a neuron, or any other value.
 * @typedef {object} Cell
 * @property {number} value  the node that it passes on
 * @property {number[]} sources  the values of the cells that it reads
 * @property {number[]} inside  the other nodes that it stands for
 * @property {number | null} z  a neuron's weighted sum,
 * @property {number[]} weights  its weight for each source,
 * @property {number | null} bias
 * @property {string} activation
 */

/** @typedef {{heading: string, cells: Cell[]}} Column */

/**
 * The rows of a playground.
 * @typedef {object} Data
 * @property {number[][]} rows  each one's inputs and then its target: the tape's first terms
 * @property {number} width  how many of those are inputs
 * @property {number | null} threshold  above which a lone output says class 1: 0 for logits, 0.5
 *     for probabilities, and null for plain numbers
 * @property {number[] | null} classes  each row's true class, unless this is a regression
 * @property {number} first  the row to start with
 * @property {number} rate
 */

/**
 * @typedef {object} Page
 * @property {Term[]} terms
 * @property {Record<string, string>} refusals  what each primitive says to a number outside its domain
 * @property {Vertex[]} nodes  in topological order, so the root is the last
 * @property {number[]} outputs  the terms of a playground's model's outputs
 * @property {Rule[]} rules
 * @property {number[]} movable  the nodes that an update moves
 * @property {Column[][]} examples  the picture, once for each example of a batch
 * @property {boolean} network  whether its cells are neurons
 * @property {string} direction
 * @property {number} digits
 * @property {string[]} notes  what to say at the start
 * @property {string} frozen  why nothing can be edited, or ""
 * @property {Data} [data]
 * @property {string} html
 * @property {string} css
 */

export {};
