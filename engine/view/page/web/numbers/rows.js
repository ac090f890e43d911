// The rows that a chart can plot: a playground's data, or the examples in a walk's graph.
/** @import { Graph } from "./graph.js" */
/** @import { Page } from "../types.js" */
/** @import { Trainer } from "../training/trainer.js" */
import { unitsOf, valuesOf } from "./cells.js";
import { entry } from "./tape.js";
import { upTo } from "../text/writing.js";

/**
 * @typedef {object} Row
 * @property {number[]} inputs
 * @property {number[]} targets  its class, or in a regression the numbers that it should give
 * @property {boolean} wrong
 * @property {boolean} [held]
 * @property {(k: number) => number[]} after  the values of the units in column k
 */

/**
 * Rows, and how to read the model that they go through. `inputs` and `outputs` are terms.
 * @typedef {object} Task
 * @property {Row[]} rows
 * @property {number[]} inputs
 * @property {number[]} outputs
 * @property {number} classes
 * @property {number | null} threshold
 * @property {Page} page  which has any words for the classes
 */

/**
 * A score for each class. A lone output stands against the one that class 0 would have.
 * @param {number[]} outputs
 * @param {number | null} threshold
 */
export function scoresOf(outputs, threshold) {
  return outputs.length > 1 ? outputs : [threshold ? 1 - outputs[0] : 0, outputs[0]];
}

/** @param {number[]} scores */
export function winner(scores) {
  return scores.indexOf(Math.max(...scores));
}

/**
 * An input of 0 gives its weights no gradient, so a page opens on the row that has the fewest.
 * @param {number[][]} rows
 */
export function fullest(rows) {
  return winner(rows.map((inputs) => inputs.filter(Boolean).length));
}

/**
 * The rows that a playground learns from, and then those that it holds out.
 * @param {Trainer} trainer
 * @returns {Task}
 */
export function taskOfTraining(trainer) {
  const { model, data } = trainer;
  const { width, classes, threshold, outputs } = model;
  const rows = /** @type {const} */ (["rows", "held"]).flatMap((part) =>
    data[part].map((row, i) => {
      const batch = trainer.batch(part);
      const given = row.slice(width);
      const targets = classes && given.length > 1 ? [given.indexOf(1)] : given;
      const said = outputs.map((term) => entry(batch.tape.columns[term], i));
      const wrong = classes > 0 && winner(scoresOf(said, threshold)) !== targets[0];
      const after = (/** @type {number} */ k) =>
        unitsOf(model.examples[0][k]).map(({ value }) => entry(batch.values(value), i));
      return { inputs: row.slice(0, width), targets, wrong, held: part === "held", after };
    }),
  );
  return { rows, inputs: upTo(width), outputs, classes, threshold, page: model };
}

/**
 * A walk knows an example's class from its cross-entropy. Without one, its output stands in.
 * @param {Graph} graph
 * @param {number} shown  the example whose terms stand for the model
 * @returns {Task}
 */
export function taskOfWalk(graph, shown) {
  const each = graph.page.examples.map((columns) => {
    const loss = graph.nodes[graph.crossEntropyIn(columns) ?? -1];
    const last = unitsOf(columns.findLast((column) => unitsOf(column).length));
    const outputs = loss?.inputs.slice(0, -1) ?? valuesOf(last);
    const inputs = valuesOf(columns[0].cells);
    const said = graph.numbersOf(outputs);
    const targets = loss ? [Math.round(graph.value(loss.inputs[said.length]))] : said;
    const wrong = Boolean(loss) && winner(scoresOf(said, 0)) !== targets[0];
    const after = (/** @type {number} */ k) => unitsOf(columns[k]).map((u) => graph.value(u.value));
    const row = { inputs: graph.numbersOf(inputs), targets, wrong, after };
    const classes = loss?.chances?.length ?? 0;
    return { row, inputs: graph.termsOf(inputs), outputs: graph.termsOf(outputs), classes };
  });
  return { ...each[shown], rows: each.map(({ row }) => row), threshold: 0, page: graph.page };
}
