// Two directions at right angles, along which to plot vectors that have more than two entries.
//
// Each is the direction in which some vectors spread most, found by power iteration. That goes on
// from the last answer, a turn at a time, so the picture never flips or jumps while a model trains.
import { mean, sum, upTo } from "../text/writing.js";

const SETTLING = 50; // turns at the start

/** @param {number[]} a @param {number[]} b */
export function inner(a, b) {
  return sum(a.map((x, i) => x * b[i]));
}

/** @param {number[][]} vectors */
export function middleOf(vectors) {
  return vectors[0].map((_, i) => mean(vectors.map((v) => v[i])));
}

/**
 * An axis, turned towards the greatest spread that is at right angles to `other`.
 * @param {number[]} axis
 * @param {number[][]} vectors  a lone one counts from 0, and several from their middle
 * @param {number[]} other
 */
function turned(axis, vectors, other) {
  const across = (/** @type {number[]} */ v, share = inner(v, other)) =>
    v.map((x, i) => x - share * other[i]);
  const middle = middleOf(vectors.length > 1 ? vectors : [axis.map(() => 0)]);
  const spread = vectors.map((v) => across(v.map((x, i) => x - middle[i])));
  const shares = spread.map((v) => inner(v, axis));
  // The trace of the old axis keeps it where nothing spreads.
  const next = across(axis.map((x, i) => 1e-12 * x + sum(spread.map((v, r) => v[i] * shares[r]))));
  const length = Math.hypot(...next);
  return length > 0 && length < Infinity ? next.map((x) => x / length) : axis;
}

/**
 * The axes for `points`. They follow the output layer's `weights` as far as those tell the classes
 * apart, which for up to three classes makes its boundary exact in the picture.
 * @param {number[][]} points
 * @param {number[][]} weights  a row for each output, or none
 * @param {number[][]} [last]  the axes as they were
 */
export function axesFor(points, weights, last) {
  const size = points[0].length;
  if (size <= 2) return [0, 1].map((k) => upTo(size).map((i) => Number(i === k)));
  let [u, v] = last ?? [1, 2].map((k) => upTo(size).map((i) => Math.cos(k * (i + 1))));
  for (let turn = 0; turn < (last ? 1 : SETTLING); turn++) {
    u = turned(u, weights.length ? weights : points, Array(size).fill(0));
    v = turned(v, weights.length > 2 ? weights : points, u);
  }
  return [u, v];
}
