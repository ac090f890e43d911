// What can be measured of a network on its rows: the figures that `diagnose` has in its table.
/** @import { Layer, Unit } from "../types.js" */
/** @import { Batch } from "../numbers/batch.js" */
/** @import { Trainer } from "./trainer.js" */
import { entry, Tape, times } from "../numbers/tape.js";
import { mean, sum, upTo } from "../text/writing.js";

/** @param {ArrayLike<number>} numbers */
export function squaredLength(numbers) {
  let total = 0;
  for (let i = 0; i < numbers.length; i++) total += numbers[i] * numbers[i];
  return total;
}

/**
 * The loss of a constant answer, which ignores the inputs. A model must beat it to be of use.
 * @param {Trainer} trainer
 */
export function constantLoss(trainer) {
  const { model, data } = trainer;
  const targets = data.rows.map((row) => row.slice(model.width));
  if (model.baseline === "variance") return variance(targets);
  const hasClasses = model.baseline === "entropy" && targets.every(([k]) => Number.isInteger(k));
  return hasClasses ? entropy(targets.flat()) : lossOfMeanAnswer(trainer);
}

/** @param {number[][]} targets */
function variance(targets) {
  const variances = targets[0].map((_, j) => {
    const middle = mean(targets.map((row) => row[j]));
    return squaredLength(targets.map((row) => row[j] - middle)) / targets.length;
  });
  return mean(variances);
}

/** @param {number[]} classes */
function entropy(classes) {
  const counts = new Map();
  for (const k of classes) counts.set(k, (counts.get(k) ?? 0) + 1);
  const shares = [...counts.values()].map((count) => count / classes.length);
  return -sum(shares.map((p) => p * Math.log(p)));
}

/**
 * For a loss of the user's own: what the mean of the model's answers would get.
 * @param {Trainer} trainer
 */
function lossOfMeanAnswer(trainer) {
  const { model, data, graph } = trainer;
  const { columns } = trainer.batch("rows").tape;
  const means = model.outputs.map((term) => mean([...columns[term]]));
  const tape = new Tape(model, data.rows.length, [...upTo(data.rows[0].length), ...model.outputs]);
  const [root] = graph.termsOf([graph.root]);
  tape.strict = false;
  tape.setRows(data.rows.map((row) => [...row, ...means]));
  tape.setShared(graph.numbers);
  tape.run(0, root);
  return mean([...tape.columns[root]]);
}

/**
 * The length of ∂loss/∂z over a layer's units, as a root mean square over the rows.
 * @param {Batch} rows  after its backward pass
 * @param {number[]} sums  each run of each of its units
 * @param {number} units
 */
export function gradientSize(rows, sums, units) {
  const count = rows.gradColumns[rows.root].length;
  // The batch holds the gradient of the mean, which is each row's own divided by their count.
  const squares = sum(sums.map((z) => squaredLength(rows.gradColumns[z]))) * count;
  return Math.sqrt((squares / sums.length) * units);
}

/** @param {Batch} rows @param {Layer} layer */
export function layerGradient(rows, { units }) {
  const sums = units.flatMap(({ runs }) => runs.map(([z]) => z));
  return gradientSize(rows, sums, units.length);
}

/**
 * How often a unit runs on these rows, and how often its slope is then below `least`.
 * @param {Batch} rows
 * @param {Unit} unit
 * @param {number} least
 */
export function flatRuns(rows, { runs }, least) {
  const count = rows.gradColumns[rows.root].length;
  let flat = 0;
  for (const [z, h] of runs) {
    if (h === z) continue;
    const slopes = rows.tape.columns[rows.nodes[h].locals[0]];
    for (let row = 0; row < count; row++) if (Math.abs(entry(slopes, row)) < least) flat++;
  }
  return { flat, all: runs.length * count };
}

/**
 * Whether any row gives a weight a gradient. Over all of the rows those may still cancel.
 * @param {Trainer} trainer
 * @param {Batch} rows
 * @param {number} weight
 */
export function isReached({ graph }, rows, weight) {
  const edges = graph.uses[weight].map(({ node, place }) => ({
    upstream: rows.gradColumns[node],
    local: rows.tape.columns[rows.nodes[node].locals[place]],
  }));
  /** @param {number} row */
  const gradient = (row) =>
    sum(edges.map(({ upstream, local }) => times(entry(upstream, row), entry(local, row))));
  return weight === graph.root || rows.gradColumns[rows.root].some((_, row) => gradient(row) !== 0);
}

/**
 * The length of the gradient at each time step, on the row that has the largest loss.
 * @param {Batch} rows
 * @param {number[][]} steps
 */
export function sizesInTime(rows, steps) {
  const losses = rows.values(rows.root);
  const row = losses.indexOf(Math.max(...losses));
  return steps.map((nodes) => Math.hypot(...nodes.map((z) => entry(rows.gradColumns[z], row))));
}
