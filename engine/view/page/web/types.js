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
 */

/**
 * A Value.
 * @typedef {object} Vertex
 * @property {string} name  "" for a constant that is known by its number
 * @property {"input" | "parameter" | "constant" | "result"} kind
 * @property {number} term  where the tape keeps its number,
 * @property {number[]} locals  and its derivative for each of its inputs
 * @property {number[]} [chances]  a cross-entropy's terms for the probability of each class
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
 * A variable's cells. Each is a node; one of the extras, counting down from -1; or, as text, a gap.
 * @typedef {object} Table
 * @property {string} title
 * @property {string} shape  such as "3×4", or "" if that is plain to see
 * @property {string} kind  as for a node
 * @property {(number | string)[][]} rows
 * @property {string[]} rowNames  in a loop that is rolled up, the number of each row's pass
 */

/** @typedef {{table: number, column: number, closed: boolean}} Box  a closed one shows no cells */

/**
 * One step: a statement, one of several calls in it, or what it does between them.
 * @typedef {object} Piece
 * @property {number} first  it made the nodes from this one
 * @property {number} end  to the one before this
 * @property {number[]} passes  which pass it is, for each loop around it
 * @property {{box: number, table: number}[]} writes
 * @property {{box: number, table: number}[]} reads
 * @property {number} [function]  the one that it stands in,
 * @property {number[]} [lines]  and its first line there and the one after its last
 * @property {boolean} [gathers]  if it only puts Values that exist in a new shape
 * @property {string} [calls]  the name of the function, if it is a call
 * @property {Level} [inner]  what it opens into, if it calls the user's functions
 */

/** @typedef {{pieces: Piece[], boxes: Box[], arrows: number[][]}} Level */

/** @typedef {{first: number, end: number, column?: Column}} Group  a layer, or else a softmax */

/**
 * What Python saw as a function ran.
 * @typedef {object} Trace
 * @property {Level} top
 * @property {boolean} isPictured  whether the page starts with the picture by variables
 * @property {Table[]} tables
 * @property {{name: string, text: string[]}[]} functions  no text if it is unknown, or not to be shown
 * @property {{name: string, term: number}[]} extras  values that do not lead to the root
 * @property {number[]} depths  for each node, how many calls deep it has a name, or -1
 * @property {Group[]} groups
 * @property {{sign: string, sides: number[], outcome: boolean}[]} comparisons  sides are cells
 */

/**
 * @typedef {object} Program
 * @property {Term[]} terms
 * @property {number} leaves  how many of the first terms can be changed
 * @property {Record<string, string>} refusals  what each primitive says to a number outside its domain
 */

/**
 * A graph, and its picture.
 * @typedef {object} Outline
 * @property {Vertex[]} nodes  in topological order, so the root is the last
 * @property {Rule[]} rules
 * @property {number[]} moved  the terms that an update moves
 * @property {number[]} outputs  the terms of a model's outputs
 * @property {Column[][]} examples  the picture, once for each example of a batch
 * @property {boolean} network  whether its cells are neurons
 * @property {string} direction
 * @property {number} digits
 * @property {string[]} notes  what to say at the start
 * @property {string} frozen  why nothing can be edited, or ""
 * @property {Trace} [trace]  if Python watched the function that built it
 * @property {Words} [words]  only a playground has these,
 * @property {number} [width]  and this many inputs in a row
 */

/**
 * A word for each class number, and for each token. Either list may be empty.
 * @typedef {{classes: string[], tokens: string[]}} Words
 */

/** @typedef {Program & Outline} Page */

/**
 * What training needs besides. The leaves are a row's inputs, its target, and then the weights.
 * @typedef {object} Trainable
 * @property {number} width  the number of inputs
 * @property {number[]} spreads  for each weight that is moved, its typical size after New weights
 * @property {Anatomy} anatomy
 * @property {"entropy" | "variance" | ""} baseline  the loss of the best constant, if it is known
 * @property {number} classes  how many there are, or 0 in a regression
 * @property {number | null} threshold  above which a lone output says class 1: 0 for logits, 0.5
 *     for probabilities, and null for plain numbers
 * @property {(string | number)[]} python  what Copy weights gives: text, and terms between it,
 * @property {number[]} sample  whose numbers are those for these inputs
 */

/**
 * A weighted sum with its activation. In an RNN or a kernel one unit runs many times.
 * @typedef {object} Unit
 * @property {number[]} parts  its weights, and then its bias
 * @property {[number, number][]} runs  each sum z, and its activation or else z again
 */

/** @typedef {{group: number, units: Unit[], activation: string, readsOnlySums: boolean}} Layer */

/**
 * A model's weights in the groups that `diagnose` lists. Only those in the graph are given.
 * @typedef {object} Anatomy
 * @property {{name: string, weights: number[]}[]} groups
 * @property {Layer[]} layers  the groups that have units, in the order in which they run
 * @property {{group: number, steps: number[][]}[]} recurrent  what reads a group at each time step
 * @property {boolean} hasSteps  whether the step function is in it
 */

/**
 * The thresholds and sentences of the findings. nn/diagnosis/rules.py explains each.
 * @typedef {Record<Threshold, number> & Tables} Rules
 * @typedef {{SENTENCES: Record<string, string>, STEEPEST: Record<string, number>, SWITCHES: string[]}} Tables
 * @typedef {"LEARNED" | "LITTLE_BETTER" | "LARGE" | "TINY" | "MOST_COLUMNS" | "SAME_DECIMALS"
 *   | "FLAT" | "NEARLY_ALL_ROWS" | "MOST_UNITS" | "MOST_SLOPES" | "DEEP" | "FADED" | "BLOWN_UP"
 *   | "FADED_IN_TIME" | "BLOWN_UP_IN_TIME" | "LONG_SEQUENCE"} Threshold
 */

/** @typedef {Page & Trainable} Model */

/**
 * An optimizer's rule for one weight. Its leaves are w, its gradient, its memories, t, η and λ.
 * @typedef {object} Method
 * @property {Program} program
 * @property {string[]} memories  their names
 * @property {number[]} results  the terms of the new w and the new memories
 * @property {[number, string][][]} lines  without weight decay and with it: which result each
 *     line gives, and its formula, where {0}, {1}, ... are the leaves and then the results
 * @property {number} rate  η to start with,
 * @property {boolean} [stated]  and whether it must be that, even if the loss then climbs
 * @property {number} usualRate  in a playground: an η that suits most networks,
 * @property {number} usualDecay  and a weight decay to try on one that overfits
 * @property {number[][]} [memory]  of an optimizer that has been used,
 * @property {number} [steps]  and how often
 */

/**
 * Each row is its inputs and then its target. `columns` names the inputs, if they came in a table.
 * @typedef {{name: string, rows: number[][], held: number[][], columns: string[]}} Data
 */

/**
 * A playground is a lab with one model and one data set.
 * @typedef {object} Lab
 * @property {[string, string[]][]} menus  each one's setting and options. A choice of model is a
 *     setting such as "model.units"
 * @property {Model[]} models  one for each combination of those choices, the last changing fastest
 * @property {Data[]} datasets
 * @property {Words} words
 * @property {Record<string, Method>} methods
 * @property {Record<string, string>} settings  those to start with
 * @property {number} seed  of the generator that shuffles the rows
 * @property {Rules} rules
 * @property {number} mostRows
 */

export {};
