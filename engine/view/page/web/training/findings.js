// What the page sees in a run, in a line. Each finding gives a sentence, or nothing.
/** @import { Cell, Column } from "../types.js" */
/** @import { Trainer } from "./trainer.js" */
import { parametersOf, unitsOf } from "../numbers/cells.js";
import { capitalised, shortList, written } from "../text/writing.js";

const LARGE = 20; // new weights suit inputs below this size,
const TINY = 0.01; // and above this
const FADED = 50; // times less gradient in the first layer than in the last

/** @param {Trainer} trainer */
export function findings(trainer) {
  if (trainer.problem) return unscaled(trainer) ?? "";
  const layers = trainer.model.examples[0].filter((column) => unitsOf(column).length);
  const ofLayers = trainer.overAllRows() ? [identical, collapsed, dead, fading] : [];
  let first = "";
  for (const finding of [fromOneExample, overshooting, overfitting, ...ofLayers])
    first ||= finding(trainer, layers) ?? "";
  return `${first} ${unscaled(trainer) ?? ""}`.trim(); // the scale may be the cause of the rest
}

/** @param {Trainer} trainer */
function fromOneExample({ lone, steps, losses, loss }) {
  if (lone !== steps || !(loss > losses[steps - 1])) return;
  const change = `from ${written(losses[steps - 1], 3)} to ${written(loss, 3)}`;
  return `The mean loss rose ${change}: that update learned from one example, and ignored the other rows.`;
}

/** @param {Trainer} trainer */
function overshooting({ climbing, losses, steps, touched, size, data, optimizer }) {
  const whole = size >= data.rows.length;
  const culprit = optimizer.decay ? "η or the weight decay" : "η";
  const cause = `${culprit} is too large${whole ? "" : ` for batches of ${size}`}`;
  if (climbing) return `The loss is climbing, so ${cause}. Lower it to start again.`;
  const recent = losses.slice(Math.max(touched, steps - 20));
  const jumps = recent.filter((loss, i) => loss - recent[i - 1] > 0.02 * Math.abs(losses[0]));
  if (whole && jumps.length >= 5) return `The loss jumps up and down, so ${cause}.`;
}

/** @param {Trainer} trainer */
function overfitting({ heldLosses, losses, loss, touched, steps }) {
  let best = touched;
  for (let step = best; step <= steps; step++) if (heldLosses[step] < heldLosses[best]) best = step;
  const margin = 0.1 * Math.abs(heldLosses[best]) + 0.02 * Math.abs(heldLosses[0]);
  const risen = heldLosses.slice(-10).every((held) => held > heldLosses[best] + margin);
  if (!risen || loss >= losses[best]) return;
  return `The held-out loss has turned upward from ${written(heldLosses[best], 2)} at step ${best}, while the training loss fell: the model is overfitting.`;
}

/**
 * Only an input that a weight multiplies counts: not a token, nor one that the model rescales.
 * @param {Trainer} trainer
 */
function unscaled({ graph, model, data }) {
  for (const [node, { term, name }] of graph.nodes.entries()) {
    if (term >= model.width) continue;
    const weighted = graph.uses[node].some(({ node: user, place }) =>
      model.moved.includes(graph.nodes[user].locals[place]),
    );
    const size = Math.max(...data.rows.map((row) => Math.abs(row[term])));
    if (weighted && size && (size > LARGE || size < TINY))
      return `${name} is far from unit scale: its largest size is ${written(size, 3)}. Standardise that column.`;
  }
}

/** @param {Trainer} trainer @param {Cell[]} cells */
function listed({ graph }, cells) {
  return shortList(cells.map(({ value }) => graph.nodes[value].name));
}

/** @param {Trainer} trainer @param {Column[]} layers */
function identical(trainer, layers) {
  /** @param {Cell} cell */
  const makeup = (cell) =>
    `${trainer.graph.numbersOf(parametersOf(cell))} ${cell.sources} ${cell.activation}`;
  for (const units of layers.slice(0, -1).map(unitsOf)) {
    const makeups = units.map(makeup);
    const twin = makeups.find((text, i) => makeups.indexOf(text) < i);
    const twins = units.filter((_, i) => makeups[i] === twin);
    if (twin)
      return `${listed(trainer, twins)} are identical, so they do the work of one unit. Random weights tell them apart.`;
  }
}

/** @param {Trainer} _ @param {Column[]} layers */
function collapsed(_, layers) {
  /** @param {Column} layer @param {number} k */
  const linear = ({ cells }, k) =>
    cells.every(({ activation }) => activation === "linear") &&
    layers[k + 1].cells.every(({ sources }) => `${sources}` === `${cells.map((c) => c.value)}`);
  if (layers.length < 2 || !layers.slice(0, -1).every(linear)) return;
  return `With no activation between them, these ${layers.length} layers collapse: together they can do no more than one.`;
}

/** @param {Trainer} trainer @param {Column[]} layers */
function fading(trainer, layers) {
  if (layers.length < 3) return;
  const { gradColumns } = trainer.batch("rows");
  const [first, last] = [layers[0], layers[layers.length - 1]];
  /** @param {Cell} cell  the gradients that reach its sum, one for each row, as one size */
  const reaching = ({ z }) => (z === null ? 0 : Math.hypot(...gradColumns[z]));
  const [small, large] = [first, last].map(({ cells }) => Math.hypot(...cells.map(reaching)));
  if (!small || small * FADED > large) return;
  const ratio = Number((large / small).toPrecision(2));
  return `The gradient fades on its way back. ${capitalised(first.heading)} gets ${written(ratio, 2)} times less of it than ${last.heading}.`;
}

/** @param {Trainer} trainer @param {Column[]} layers */
function dead(trainer, layers) {
  const { nodes, uses } = trainer.graph;
  const { columns } = trainer.batch("rows").tape;
  /** @param {Cell} cell */
  const isDead = ({ z, value }) =>
    z !== null &&
    z !== value &&
    uses[z].every(({ node, place }) => columns[nodes[node].locals[place]].every((x) => x === 0));
  const units = layers.flatMap(({ cells }) => cells.filter(isDead));
  if (!units.length) return;
  const fires = units.some(({ value }) => columns[nodes[value].term].some((x) => x !== 0));
  if (fires)
    return `No gradient gets through ${listed(trainer, units)}: the slope is 0 on every row.`;
  return `${listed(trainer, units)} ${units.length > 1 ? "are" : "is"} dead: with a slope of 0 on every row, no gradient gets through.`;
}
