// Weights that lie on several edges of the picture, as a kernel's or an RNN's do.
// Each such edge has its own share of the gradient, and the weight has their sum.
/** @import { Edge, Graph } from "../numbers/graph.js" */
/** @import { Cell, Column } from "../types.js" */
import { parametersOf, unitsOf } from "../numbers/cells.js";

/**
 * The weights and biases that more than one edge of these columns has.
 * @param {Column[]} columns
 */
export function repeatedWeights(columns) {
  /** @type {Set<number>} */
  const seen = new Set();
  /** @type {Set<number>} */
  const repeated = new Set();
  for (const weight of columns.flatMap(unitsOf).flatMap(parametersOf)) {
    if (seen.has(weight)) repeated.add(weight);
    seen.add(weight);
  }
  return repeated;
}

/**
 * The edge from a neuron's i-th weight to its sum.
 * @param {Graph} graph
 * @param {Cell} cell
 * @param {number} i
 * @returns {Edge}
 */
export function weightEdge(graph, { z, value, weights }, i) {
  const node = z ?? value;
  // The sum was written either as dot(weights, inputs) or as dot(inputs, weights).
  const weightsFirst = graph.nodes[node].inputs[i] === weights[i];
  return { node, place: weightsFirst ? i : weights.length + i };
}
