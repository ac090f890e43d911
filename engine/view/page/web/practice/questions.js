// The one number that Predict asks for, at a step or of a clicked value.
/** @import { Cell, Piece } from "../types.js" */
/** @import { Edge, Graph } from "../numbers/graph.js" */
/** @import { Optimizer } from "../numbers/optimizer.js" */
/** @import { Step } from "../numbers/steps.js" */
/** @import { Notation } from "../panel/notation.js" */
/** @import { Slip } from "./slips.js" */
import { CHANCES, classesOf, EXPS, exponentials, SUM } from "../numbers/classes.js";
import { classWord } from "../text/words.js";
import { clamp, largest, sum, written } from "../text/writing.js";
import {
  isFactorAlone,
  isRelu,
  slipsOfGradient,
  slipsOfNumber,
  slipsOfUpdate,
  slipsOfValue,
} from "./slips.js";

/**
 * @typedef {object} Question
 * @property {string} asked  such as "∂L/∂a"
 * @property {number} answer
 * @property {() => Slip[]} slips
 * @property {string} [given]  numbers that it needs, if the panel does not show them
 * @property {number} [largestTerm]  of a sum, whose rounding the answer inherits
 * @property {number} [from]  the number that the answer is a small change of
 */

const MOST_GIVEN = 16; // inputs of a unit
const MOST_MAGNIFIED = 100;
const MOST_SLIPPED = 50; // paths, of which one might have been left out

/**
 * @param {Notation} say
 * @param {Step} step
 * @param {Optimizer} optimizer
 * @returns {Question | undefined} none if the step works nothing out
 */
export function questionAt(say, step, optimizer) {
  if (step.phase === "start") return undefined;
  if (step.phase === "update") return ofUpdate(say, optimizer);
  if (step.piece) return ofStatement(say, step, step.piece);
  return step.phase === "forward" ? goingForward(say, step) : goingBack(say, step);
}

/** @param {Notation} say @param {number} node @returns {Question} */
export function questionOf(say, node) {
  const { graph } = say;
  if (node === graph.root) return ofSeed(say);
  const products = () => graph.paths(node, MOST_SLIPPED).largest.map(({ product }) => product);
  const slips = () => slipsOfGradient(graph, graph.uses[node], () => true, products());
  return { ...ofShares(say, graph.uses[node], () => true), slips };
}

/** @param {string} asked @param {number} answer @returns {Question} */
function ofNumber(asked, answer) {
  return { asked, answer, slips: () => slipsOfNumber(answer) };
}

/** @param {Notation} say @returns {Question} */
function ofSeed(say) {
  return ofNumber(say.inlineGradient(say.graph.root), 1);
}

/** @param {Notation} say @param {number} node @returns {Question} */
function ofValue(say, node) {
  const { graph } = say;
  // Rounding an input moves the result by about its slope times the change.
  const terms = graph.edgesInto(node).map((e) => graph.local(e) * graph.value(graph.source(e)));
  const largestTerm = largest(terms);
  const slips = () => slipsOfValue(graph, node);
  return { asked: say.name(node), answer: graph.value(node), slips, largestTerm };
}

/**
 * The sum of the shares along some edges that leave one node.
 * @param {Notation} say
 * @param {Edge[]} edges
 * @param {(edge: Edge) => boolean} isWorked  whether the step goes along an edge
 * @returns {Question}
 */
function ofShares(say, edges, isWorked) {
  const { graph } = say;
  const node = graph.source(edges[0]);
  const shares = edges.map((edge) => graph.share(edge));
  let asked = say.inlineGradient(node);
  if (edges.length < graph.uses[node].length)
    asked = edges.every(isWorked) ? `this share of ${asked}` : `${asked} so far`;
  const slips = () => slipsOfGradient(graph, edges, isWorked);
  const largestTerm = largest(shares) * magnification(graph, edges, isWorked);
  return { asked, answer: sum(shares), slips, largestTerm };
}

/**
 * How many times the rounding of the numbers on the page may grow on the way to a gradient.
 * A small slope that is a difference, as 1 − 0.998² is, has lost most of its digits.
 * @param {Graph} graph
 * @param {Edge[]} edges
 * @param {(edge: Edge) => boolean} isWorked
 */
function magnification(graph, edges, isWorked) {
  const starts = edges.map((edge) => edge.node);
  const later = [...graph.onward(starts, isWorked)].flatMap((node) => graph.uses[node]);
  let most = 1;
  for (const edge of [...edges, ...later].filter(isWorked)) {
    const formula = graph.rules[graph.nodes[edge.node].rule].locals[edge.place];
    const slope = Math.abs(graph.local(edge));
    if (slope && formula.includes(" − ")) most = Math.max(most, 0.1 / slope);
  }
  return Math.min(most, MOST_MAGNIFIED);
}

/**
 * A step of several parts asks what its first part does.
 * @param {Notation} say
 * @param {Step} step
 * @returns {Question}
 */
function goingForward(say, step) {
  const { graph } = say;
  const { size, cell, nodes, term, stage } = step;
  const last = nodes[nodes.length - 1];
  if (size === "example" || size === "column") {
    let first = step.parts[0];
    while (first.size === "column") first = first.parts[0];
    const question = goingForward(say, first);
    return { ...question, given: (first.cell && partsOfUnit(say, first.cell)) ?? question.given };
  }
  if (stage) return ofStage(say, last, stage);
  if (cell && term !== undefined) {
    const [w, x] = [cell.weights[term], cell.sources[term]];
    return ofNumber(`${say.name(w)} · ${say.name(x)}`, graph.value(w) * graph.value(x));
  }
  // Any activation but a ReLU needs a calculator, so of a whole unit it asks for the sum.
  const z = cell?.z ?? -1;
  if (!nodes.includes(z)) {
    // A cell that holds several operations may read values from other examples' pictures.
    const isChain = cell && nodes.length > 1 && cell.sources.length > 0;
    return { ...ofValue(say, last), given: isChain ? partsOfChain(say, nodes) : undefined };
  }
  const ofSum = ofValue(say, z);
  return isRelu(graph, last) ? { ...ofValue(say, last), largestTerm: ofSum.largestTerm } : ofSum;
}

/** @param {Notation} say @param {number[]} nodes */
function valuesInWords(say, nodes, digits = say.digits) {
  return nodes.map((node) => `${say.name(node)} = ${written(say.graph.value(node), digits)}`);
}

/** @param {Notation} say @param {number[]} chain  results, each of which reads the one before */
function partsOfChain(say, chain) {
  const { nodes } = say.graph;
  const inputs = new Set(chain.flatMap((node) => nodes[node].inputs));
  const read = [...inputs].filter((node) => nodes[node].name && !chain.includes(node));
  if (read.length > MOST_GIVEN) return "Step into it for the numbers.";
  return read.length ? `Here ${valuesInWords(say, read).join(", ")}.` : undefined;
}

/** @param {Notation} say @param {Cell} cell */
function partsOfUnit(say, { z, weights, sources, bias }) {
  if (z === null) return undefined;
  if (weights.length > MOST_GIVEN) return "Step into it for the numbers.";
  /** @param {number[]} nodes */
  const listed = (nodes) => nodes.map((node) => written(say.graph.value(node), say.digits));
  const itsBias = bias === null ? "" : `, and its bias is ${listed([bias])}`;
  return `Its weights are (${listed(weights).join(", ")}), its inputs are (${listed(sources).join(", ")})${itsBias}.`;
}

/** @param {Notation} say @param {number} node  a cross-entropy @param {number} stage */
function ofStage(say, node, stage) {
  const classes = classesOf(say.graph, node);
  const { exps, heading } = exponentials(classes);
  const { k, p } = classes.find(({ truth, place }) => truth && place >= 0) ?? classes[1];
  const word = classWord(say.graph.page, k);
  if (stage === EXPS) return ofNumber(`${heading} of class ${word}`, exps[k]);
  if (stage === SUM) return ofNumber("Σ exp", sum(exps));
  return stage === CHANCES ? ofNumber(`P(${word})`, p) : ofValue(say, node);
}

/**
 * A step of several edges asks about its first, whose upstream gradient is known.
 * @param {Notation} say
 * @param {Step} step
 * @returns {Question | undefined}
 */
function goingBack(say, step) {
  const { graph, steps } = say;
  if (step.size === "whole") return ofSeed(say);
  const [first] = step.edges;
  if (!first) return undefined;
  const node = graph.source(first);
  if (step.size === "edge") {
    const isWorked = (/** @type {Edge} */ e) => e.node === first.node && e.place === first.place;
    return ofShares(say, steps.received(node, step.end), isWorked);
  }
  const edges = graph.uses[node].filter((edge) => edge.node === first.node);
  const question = ofShares(say, edges, (edge) => edge.node === first.node);
  if (step.size === "cell") return question;
  // The panel says nothing of another example's values, so the question must.
  const formula = `${say.name(first.node)} = ${say.formula(first.node, first.place)}. `;
  const given = `${step.size === "example" ? formula : ""}${partsOfEdge(say, first)}`;
  return { ...question, given };
}

/**
 * An edge's upstream gradient, and the values in the formula of its local derivative.
 * @param {Notation} say
 * @param {Edge} edge
 */
function partsOfEdge(say, { node, place }) {
  const { graph } = say;
  const { rule, inputs, chances } = graph.nodes[node];
  const formula = chances ? "" : graph.rules[rule].locals[place];
  const read = inputs.filter((_, i) => formula.includes(`{${i}}`));
  if (formula.includes("{out}")) read.push(node);
  // A small slope may be the difference of two large numbers, which then need more digits.
  const slope = Math.abs(graph.local({ node, place }));
  const isDifference = slope > 0 && (chances || formula.includes(" − "));
  const digits = clamp(say.digits - Math.floor(Math.log10(isDifference ? slope : 1)), 0, 17);
  const facts = [
    `${say.inlineGradient(node)} = ${written(graph.grads[node], say.digits)}`,
    ...valuesInWords(say, [...new Set(read)], Math.max(digits, say.digits)),
  ];
  const own = chances && classesOf(graph, node).find((each) => each.place === place);
  if (own) facts.push(`P(${classWord(graph.page, own.k)}) = ${written(own.p, digits)}`);
  return `Here ${facts.join(" and ")}.`;
}

/**
 * Going forward, the first cell that a statement works out. Going back, one that gains from it.
 * @param {Notation} say
 * @param {Step} step
 * @param {Piece} piece
 */
function ofStatement(say, step, piece) {
  const { graph } = say;
  const isInside = (/** @type {number} */ node) => piece.first <= node && node < piece.end;
  const isWorked = (/** @type {Edge} */ edge) => isInside(edge.node);
  const cells = (step.phase === "forward" ? piece.writes : piece.reads)
    .flatMap(({ table }) => graph.page.trace?.tables[table].rows.flat() ?? [])
    .filter((cell) => typeof cell === "number")
    .filter((cell) => cell >= 0);
  if (step.phase === "forward") {
    const made = cells.find((cell) => isInside(cell) && graph.nodes[cell].inputs.length);
    return made === undefined ? undefined : ofValue(say, made);
  }
  const gains = cells
    .filter((cell) => graph.nodes[cell].kind !== "constant")
    .map((cell) => graph.uses[cell].filter(isWorked))
    .filter((edges) => edges.length);
  const edges = gains.find((some) => some.some((edge) => graph.share(edge))) ?? gains.at(0);
  if (!edges) return undefined;
  // Unless the edge leads straight to a cell of the statement, its two factors are not in sight.
  const question = ofShares(say, edges, isWorked);
  const isInSight = (graph.page.trace?.depths[edges[0].node] ?? -1) >= 0;
  const slips = () => question.slips().filter((slip) => isInSight || !isFactorAlone(slip));
  return { ...question, slips };
}

/**
 * The new value of the weight that has the largest gradient.
 * @param {Notation} say
 * @param {Optimizer} optimizer
 * @returns {Question | undefined}
 */
function ofUpdate(say, optimizer) {
  const { graph } = say;
  const size = (/** @type {number} */ node) => Math.abs(graph.grads[node]);
  const node = graph.movable.reduce((best, each) => (size(each) > size(best) ? each : best));
  optimizer.propose();
  const [from, answer] = [graph.value(node), optimizer.results[0][graph.moved.indexOf(node)]];
  const lost = Math.ceil(Math.log10(Math.abs(from / (answer - from)))) || 0;
  const digits = clamp(lost + 3, say.digits, answer === from ? say.digits : 17);
  const given = digits > say.digits ? `It is now ${written(from, digits)}.` : undefined;
  const slips = () => slipsOfUpdate(from, answer);
  return { asked: `the new ${say.name(node)}`, answer, slips, from, given };
}
