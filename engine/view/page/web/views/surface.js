// The loss surface: the root over two leaves, or over one, with the gradient and the path taken.
/** @import { Graph } from "../numbers/graph.js" */
/** @import { Optimizer } from "../numbers/optimizer.js" */
/** @import { Stepper } from "../card/stepper.js" */
import { Chart, grid, span } from "./chart.js";
import { framed, isWithin, zoomed } from "./framing.js";
import { keyed, ramp } from "./field.js";
import { make, upTo } from "../text/writing.js";

const SIDE = 48; // points a side at which the root is worked out
const CONTOURS = 12;
const SLICE_MS = 20; // of that work at a time, so that many rows do not freeze the page
const GREY = [125, 134, 146];
const PATH = "#e0408a";

/** @typedef {{spans: number[][], points: number[][], heights: number[]}} Survey */

/**
 * The mean of the root over some rows, at each point of a grid of one or two terms.
 * It is worked out a row at a time, and pauses now and then.
 * @param {Graph} graph
 * @param {number[]} terms
 * @param {number[][]} spans
 * @param {number[][]} rows
 * @returns {Generator<void, Survey, number>}
 */
function* surveying(graph, terms, spans, rows) {
  const points = grid(spans, terms.length > 1 ? SIDE : 4 * SIDE, terms.length);
  const [sample, numbers] = [graph.probe(terms, points), graph.numbers.slice()];
  const heights = points.map(() => 0);
  let since = performance.now();
  for (const row of rows) {
    if (performance.now() - since > SLICE_MS) since = yield;
    numbers.set(row);
    sample(graph.termsOf([graph.root]), numbers).forEach(
      ([x], i) => (heights[i] += x / rows.length),
    );
  }
  return { spans, points, heights };
}

export class Surface {
  /** @type {ReturnType<typeof surveying> | undefined} the survey under way, */
  work;
  /** what the latest was of, */
  key = "";
  /** @type {Survey | undefined} and the last that was finished */
  ready;

  /** @type {number[][]} the part that is to be shown, or none if that must be found afresh */
  spans = [];
  isZoomed = false;
  /** @type {{terms: string, run: unknown, now: number[]}} as they were at the last drawing */
  drawn = { terms: "", run: undefined, now: [] };

  fit() {
    [this.spans, this.isZoomed] = [[], false];
  }

  /** @param {number} factor */
  zoom(factor) {
    [this.spans, this.isZoomed] = [zoomed(this.spans, this.drawn.now, factor), true];
  }

  /**
   * The chart stands still until the path leaves it, so a click or a step moves just the dot.
   * @param {Optimizer} optimizer
   * @param {number[]} terms
   * @param {number[][]} path
   * @param {number[][]} rows
   */
  frame(optimizer, terms, path, rows) {
    const now = path[path.length - 1];
    const isOther = this.drawn.terms !== `${terms}` || this.drawn.run !== optimizer;
    const isHeld = (this.isZoomed ? [now] : path).every((point) => isWithin(this.spans, point));
    if (isOther || !isHeld) this.fit();
    if (!this.spans.length) this.spans = framed(optimizer.graph, terms, path, rows);
    this.drawn = { terms: `${terms}`, run: optimizer, now };
  }

  /**
   * Go on surveying. While the other weights move, each survey is finished before the next begins.
   * @param {Graph} graph
   * @param {number[]} terms
   * @param {number[][]} rows
   */
  survey(graph, terms, rows) {
    const spans = [this.spans[0], this.spans[1] ?? [0, 1]];
    const others = graph.numbers.slice(0, graph.page.leaves).fill(0, 0, rows[0].length);
    const key = `${terms} ${spans} ${others.filter((_, term) => !terms.includes(term))} ${rows}`;
    if (!this.key.startsWith(`${terms} `)) this.work = this.ready = undefined;
    if (!this.work && key !== this.key)
      [this.work, this.key] = [surveying(graph, terms, spans, rows), key];
    const { done, value } = this.work?.next(performance.now()) ?? {};
    if (done) [this.ready, this.work] = [value, undefined];
    return {
      spans,
      points: [],
      heights: [],
      ...this.ready,
      unfinished: this.work || key !== this.key,
    };
  }

  /** @param {HTMLCanvasElement} canvas @param {Stepper} stepper @param {number[]} nodes */
  draw(canvas, { graph, say, state, playground, revealed, undo }, nodes) {
    const trainer = playground?.trainer;
    const rows = trainer?.data.rows ?? [[]];
    const now = graph.numbersOf(nodes);
    const places = nodes.map((node) => graph.moved.indexOf(node));
    const path = [...state.optimizer.trail.map((weights) => places.map((i) => weights[i])), now];
    const terms = graph.termsOf(nodes);
    this.frame(state.optimizer, terms, path, rows);
    const { spans, points, heights, unfinished } = this.survey(graph, terms, rows);
    const gradient = (trainer?.overAllRows() ?? graph).gradient();
    const slopes = places.map((i) => gradient[i]);
    const root = trainer ? "mean loss" : say.name(graph.root);
    const height = trainer?.loss ?? graph.value(graph.root);

    const [low, high] = span(heights);
    const curve = points.map(([x], i) => [x, heights[i]]);
    const lone = nodes.length === 1;
    const names = [...nodes.map((node) => say.name(node)), root];
    const chart = new Chart(canvas, lone ? [spans[0], span(heights, 0.12)] : spans, names);
    if (this.ready && lone) chart.stroke([curve]);
    else if (this.ready) {
      // By the square root, the contours of a bowl are evenly spaced.
      const levels = heights.map((x) => Math.sqrt((x - low) / (high - low)));
      chart.ground(levels.map((level) => [GREY, 0.5 * level]));
      for (const k of upTo(CONTOURS))
        chart.stroke(chart.borders(levels.map((x) => [x, (k + 0.5) / CONTOURS])), 1, "#888");
    }
    // With one leaf, the path keeps to the curve as that is now.
    const over = (/** @type {number} */ x) =>
      isWithin([spans[0]], [x]) ? (curve.find((point) => point[0] >= x)?.[1] ?? NaN) : NaN;
    const here = [...now, height];
    const trail = [...path.slice(0, -1).map(([x, y]) => [x, y ?? over(x)]), here];
    chart.stroke([trail], 2, PATH);
    for (const point of trail.slice(0, 60)) chart.spot(point, 2.5, PATH, PATH);
    if (nodes.every((node) => revealed.hasGradient(node)))
      drawArrow(chart, here, lone ? [slopes[0], slopes[0] ** 2] : slopes);
    chart.spot(here, 6, PATH, chart.ink, 2);

    const scale = !lone && ramp(root, [low, high], `rgba(${GREY},0), rgba(${GREY},0.5)`);
    const key = [
      this.ready && scale,
      keyed("line", "path taken", PATH),
      keyed("arrow", "gradient"),
    ];
    const numbers = nodes.map((node, i) => {
      const slope = `\n${trainer ? "its gradient" : say.inlineGradient(node)} = `;
      return make(
        "div",
        `${names[i]} = `,
        say.number(now[i]),
        slope,
        revealed.hasGradient(node) ? say.number(slopes[i]) : "?",
      );
    });
    const text = [
      undo.isPossible
        ? "Your click has moved the weights. Undo puts them back."
        : "The gradient points uphill, so descent goes the other way. A click moves the weights.",
      graph.movable.length > nodes.length && "The surface shifts as the other weights move.",
      !this.ready && "Working it out…",
    ];
    numbers.unshift(make("div", `${root} = `, say.number(height)));
    return { chart, key, text, numbers, unfinished };
  }
}

/**
 * An arrow of a fixed length, which shows just a direction.
 * @param {Chart} chart
 * @param {number[]} from
 * @param {number[]} way
 */
function drawArrow(chart, from, way) {
  const sizes = chart.spans.map(([low, high]) => high - low);
  const angle = way.some(Boolean) ? Math.atan2(way[1] / sizes[1], way[0] / sizes[0]) : NaN;
  /** @param {number} length @param {number} turn */
  const out = (length, turn) =>
    [Math.cos, Math.sin].map((f, k) => from[k] + length * sizes[k] * f(angle + turn));
  chart.stroke([[from, out(0.11, 0), out(0.09, 0.16), out(0.11, 0), out(0.09, -0.16)]], 2.5);
}
