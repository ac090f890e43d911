// Which part of the loss surface to show: the path so far, and the valley that it is heading for.
/** @import { Graph } from "../numbers/graph.js" */
import { upTo } from "../text/writing.js";
import { span } from "./chart.js";

const SAMPLED = 30; // rows that are enough to find a valley
const ROOM = 1.5; // The chart is so many times as wide as what it must hold,
const LEAST_SIZE = 2; // and at least this wide.
// How far off a valley is looked for, in doublings. Where other weights move too, it will shift.
const [FAR, NEAR] = [14, 6];

/**
 * The place just past the nearest minimum along one term, or none if it goes on falling.
 * @param {Graph} graph
 * @param {number} term
 * @param {number[][]} rows
 * @param {number} doublings
 */
function pastMinimum(graph, term, rows, doublings) {
  const here = graph.numbers[term];
  const unit = Math.max(1, Math.abs(here)) / 16;
  const sampled = rows.filter((_, i) => i % Math.ceil(rows.length / SAMPLED) === 0);
  return [-1, 1].flatMap((way) => {
    const places = [here, ...upTo(doublings + 1).map((k) => here + way * unit * 2 ** k)];
    const points = places.map((x) => [x]);
    const [sample, numbers] = [graph.probe([term], points), graph.numbers.slice()];
    const heights = places.map(() => 0);
    for (const row of sampled) {
      numbers.set(row);
      sample(graph.termsOf([graph.root]), numbers).forEach(([x], i) => (heights[i] += x));
    }
    const turn = heights.findIndex((height, i) => height > heights[i - 1]);
    return turn < 0 ? [] : [places[turn]];
  });
}

/**
 * A span for each term. They are equally long, so that the gradient meets a contour squarely.
 * @param {Graph} graph
 * @param {number[]} terms
 * @param {number[][]} path
 * @param {number[][]} rows
 */
export function framed(graph, terms, path, rows) {
  const doublings = graph.movable.length > terms.length ? NEAR : FAR;
  const ends = terms.map((term, k) => {
    const places = [...path.map((point) => point[k]), ...pastMinimum(graph, term, rows, doublings)];
    return [Math.min(...places), Math.max(...places)];
  });
  const widest = Math.max(...ends.map(([low, high]) => high - low));
  const half = Math.min(Math.max(ROOM * widest, LEAST_SIZE) / 2, 1e307);
  return ends.map(([low, high]) => span([low / 2 + high / 2 - half, low / 2 + high / 2 + half]));
}

/**
 * The same spans, made smaller by a factor, with a point staying where it is on the chart.
 * @param {number[][]} spans
 * @param {number[]} point
 * @param {number} factor
 */
export function zoomed(spans, point, factor) {
  const next = spans.map((ends, k) => ends.map((end) => point[k] + (end - point[k]) / factor));
  const isDrawable = next.every(
    ([low, high], k) => high - low < 1e307 && high - low > 1e-9 * Math.max(1, Math.abs(point[k])),
  );
  return isDrawable ? next : spans;
}

/** @param {number[][]} spans @param {number[]} point */
export function isWithin(spans, point) {
  return spans.every(([low, high], k) => low <= point[k] && point[k] <= high);
}
