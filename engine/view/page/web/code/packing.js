// Where the boxes of a level go, in pixels: `along` from the inputs to the root, and `across`.
/** @import { Level } from "../types.js" */
import { mean, sum } from "../text/writing.js";

/**
 * A box's middle and its size or, if it is `passing`, a place where that box's arrows go by.
 * @typedef {object} Slot
 * @property {number} box
 * @property {boolean} passing
 * @property {number} along
 * @property {number} across
 * @property {number[]} size  along, and across
 * @property {Slot[]} onward
 */

const BETWEEN = 10; // pixels between two boxes of a column

/**
 * @param {Level} level
 * @param {number[][]} sizes  of each box, along and across
 * @param {number[]} leanings  for each box, to which side it goes when either would do
 * @param {number} gap  between two columns
 */
export function pack({ boxes, arrows }, sizes, leanings, gap) {
  /** @type {Map<number, Slot>[]} */
  const stacks = [];
  /** @param {number} column @param {number} box */
  const slotAt = (column, box) => {
    const passing = column !== boxes[box].column;
    const size = passing ? [0, 0] : sizes[box];
    const stack = (stacks[column] ??= new Map());
    const slot = stack.get(box) ?? { box, passing, size, along: 0, across: 0, onward: [] };
    stack.set(box, slot);
    return slot;
  };
  const slots = boxes.map(({ column }, box) => slotAt(column, box));
  for (const [from, to] of arrows) {
    if (from >= to) continue;
    // Going back from its end, an arrow soon joins an earlier one from the same box.
    let next = slots[to];
    for (let k = boxes[to].column - 1; k >= boxes[from].column; k--) {
      const slot = slotAt(k, from);
      if (slot.onward.push(next) > 1) break;
      next = slot;
    }
  }

  const columns = stacks.filter(Boolean).map((stack) => [...stack.values()]);
  const heights = columns.map((stack) => sum(stack.map(({ size }) => size[1] + BETWEEN)));
  const widths = columns.map((stack) => Math.max(...stack.map(({ size }) => size[0])));
  const breadth = heights.reduce((a, b) => Math.max(a, b), 0);
  const length = sum(widths) + gap * columns.length;
  let along = length;
  for (let k = columns.length - 1; k >= 0; k--) {
    const pull = (/** @type {Slot} */ { onward, box }) =>
      (mean(onward.map(({ across }) => across)) || breadth) + leanings[box];
    let across = (breadth - heights[k]) / 2;
    along -= widths[k] + gap;
    for (const slot of columns[k].sort((a, b) => pull(a) - pull(b))) {
      slot.along = along + (widths[k] + gap) / 2;
      slot.across = across + (slot.size[1] + BETWEEN) / 2;
      across += slot.size[1] + BETWEEN;
    }
  }
  return { slots, columns, widths, length, breadth };
}
