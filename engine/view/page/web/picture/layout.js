// Where each cell and edge goes, and how much a cell has room to say.
// Places are fractions: `along` from the inputs to the root, and `across` within a column.
/** @import { Cell, Column } from "../types.js" */
import { mean, sum } from "../text/writing.js";

/**
 * A cell's place or, with no cell, a place where a long edge passes through a column.
 * @typedef {{cell?: Cell, value: number, along: number, across: number, column: number}} Spot
 */

/**
 * @typedef {object} Link
 * @property {Spot} from
 * @property {Spot} to
 * @property {Cell} cell  the one that it enters
 * @property {number} index  its place among that cell's sources
 * @property {number} [weight]
 * @property {Spot[]} through
 * @property {number} twins  how many join the same two cells, as in x * x,
 * @property {number} nth  and which of them this is
 */

const PASSING = 0.3; // the room that an edge takes in a column, beside a cell's 1

/**
 * @param {Column[]} columns
 * @param {boolean} sorted  whether cells may change places to untangle the edges
 * @param {number[]} depths  the room that each column wants
 */
export function arrange(columns, sorted, depths) {
  const length = sum(depths);
  let reached = 0;
  const alongs = depths.map((depth) => ((reached += depth) - depth / 2) / length);
  /** @type {Map<number, Spot>[]} */
  const stacks = columns.map(() => new Map());
  /** @type {Map<number, Spot>} */
  const spots = new Map();
  /** @param {number} column @param {number} value @param {Cell} [cell] */
  const spotAt = (column, value, cell) => {
    const along = alongs[column];
    const spot = stacks[column].get(value) ?? { cell, value, column, along, across: 0 };
    stacks[column].set(value, spot);
    return spot;
  };
  columns.forEach(({ cells }, k) =>
    cells.forEach((cell) => spots.set(cell.value, spotAt(k, cell.value, cell))),
  );

  /** @type {Link[]} */
  const links = [];
  /** @type {Map<Spot, Spot[]>} */
  const onward = new Map();
  for (const to of spots.values()) {
    const cell = /** @type {Cell} */ (to.cell);
    cell.sources.forEach((source, i) => {
      const from = spots.get(source);
      if (!from) return;
      /** @type {Spot[]} */
      const through = [];
      for (let k = from.column + 1; k < to.column; k++) through.push(spotAt(k, source));
      [from, ...through].forEach((spot, k) =>
        onward.set(spot, [...(onward.get(spot) ?? []), through[k] ?? to]),
      );
      const twins = cell.sources.filter((other) => other === source).length;
      const nth = cell.sources.slice(0, i).filter((other) => other === source).length;
      links.push({ from, to, cell, index: i, weight: cell.weights[i], through, nth, twins });
    });
  }

  const size = (/** @type {Spot} */ spot) => (spot.cell ? 1 : PASSING);
  const heights = stacks.map((stack) => sum([...stack.values()].map(size)));
  const tallest = Math.max(...heights);
  // A short column spreads out a little, so that its edges do not bunch.
  const pitches = heights.map((height) => 1 / Math.sqrt(height * tallest));
  for (let k = columns.length - 1; k >= 0; k--) {
    const stack = [...stacks[k].values()];
    const pull = (/** @type {Spot} */ spot) => {
      const next = onward.get(spot) ?? [];
      return mean(next.map(({ across }) => across));
    };
    if (sorted) stack.sort((a, b) => pull(a) - pull(b));
    let across = (1 - heights[k] * pitches[k]) / 2;
    for (const spot of stack) {
      spot.across = across + (size(spot) * pitches[k]) / 2;
      across += size(spot) * pitches[k];
    }
  }
  const shares = depths.map((depth) => depth / length);
  return { spots: [...spots.values()], links, alongs, shares, pitches, length, tallest };
}
