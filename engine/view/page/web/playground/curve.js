// The loss chart: the present run, and behind it the earlier ones on the same data.
/** @import { Run } from "../training/state.js" */
import { clamp, make, refill, upTo, written } from "../text/writing.js";
import { Chart, span } from "../views/chart.js";
import { keyed } from "../views/field.js";

const HEADROOM = 30; // The chart ends at this many times a first loss, so a blow-up flattens nothing,
const DEPTH = 1e-8; // and on a log scale at this share of it.
const BUCKETS = 300; // stretches of steps, each drawn by its least and its greatest loss
const FAINT = ["#9a6fd0", "#2a9d8f", "#c49a1c", "#d66a9c", "#7d8ba1"];

/** @param {Run} run */
function colourOf({ number }) {
  return FAINT[number % FAINT.length];
}

/**
 * The steps to draw, as far as `last`, and their losses. No spike is lost, however long the run.
 * @param {number[]} losses
 * @param {number} last
 */
export function thinned(losses, last) {
  const end = Math.min(last, losses.length - 1);
  const gap = Math.ceil((last + 1) / BUCKETS);
  const steps = [0];
  for (let first = 1; first < end; first += gap) {
    let [least, most] = [first, first];
    for (let step = first; step < Math.min(first + gap, end); step++) {
      if (losses[step] < losses[least]) least = step;
      if (losses[step] > losses[most]) most = step;
    }
    steps.push(Math.min(least, most), Math.max(least, most));
  }
  return [...steps, end].map((step) => [step, losses[step]]).filter(([, x]) => !Number.isNaN(x));
}

/**
 * The nearest of 1, 2, 5, 10, 20, ... that is at or below a number (-1), or at or above it (1).
 * @param {number} x
 * @param {number} way
 */
function roundLoss(x, way) {
  const power = Math.floor(Math.log10(x));
  const rounds = [0.5, 1, 2, 5, 10].map((k) => Number(`${k}e${power}`));
  return (way > 0 ? rounds.find((r) => r >= x) : rounds.findLast((r) => r <= x)) ?? x;
}

/**
 * The ends of the loss axis, and the height of a loss on it. That is its logarithm, on which a
 * tenth is as plain near 0 as anywhere, unless a loss of the user's own goes below 0.
 * @param {number[]} losses
 * @param {number} start  the greatest of the first losses
 */
function lossAxis(losses, start) {
  const [least, most] = [Math.min(...losses), Math.max(...losses)];
  if (least < 0 || !(start > 0)) {
    const [low, high] = span(losses);
    return { low, high, isLog: false, isCut: false, height: (/** @type {number} */ x) => x };
  }
  const high = roundLoss(Math.min(most, HEADROOM * start, 1e307), 1);
  const low = roundLoss(clamp(least, DEPTH * start, high / 2), -1);
  const height = (/** @type {number} */ x) => Math.log10(clamp(x, low, high));
  return { low, high, isLog: true, isCut: most > high, height };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {HTMLElement} labels
 * @param {Run[]} earlier
 * @param {Run} now
 */
export function drawCurve(canvas, labels, earlier, now) {
  const runs = [...earlier, now];
  const stepsOf = (/** @type {Run} */ { losses }) => losses.length - 1;
  // Once it has begun, the present run gets at least half of the width, however long another was.
  const longest = Math.max(...runs.map(stepsOf));
  const steps = Math.max(50, stepsOf(now) ? Math.min(longest, 2 * stepsOf(now)) : longest);
  const curves = runs.map((run) => [run.losses, run.heldLosses].map((xs) => thinned(xs, steps)));
  const losses = curves.flat(2).map(([, loss]) => loss);
  const start = Math.max(now.losses[0] || 0, now.heldLosses[0] || 0);
  const { low, high, isLog, isCut, height } = lossAxis(losses.filter(Number.isFinite), start);

  const top = `${isCut ? "≥" : ""}${written(high, 3)}`;
  const across = `${isLog ? "log scale; " : ""}step ${steps.toLocaleString("en")}`;
  const texts = [top, "loss", written(low, 3), across];
  refill(labels, ...texts.map((text) => make("span", text))); // first, since they take its room
  const chart = new Chart(canvas, [span([0, steps], 0.015), span([low, high].map(height), 0.05)]);
  if (isLog) chart.stroke(decades(low, high, steps), 1, "#8883");
  const placed = (/** @type {number[]} */ [step, loss]) => [step, height(loss)];
  runs.forEach((run, i) =>
    curves[i].forEach((points, held) => {
      chart.pen.setLineDash(held ? [3, 4] : []);
      const colour = run === now ? chart.ink : `${colourOf(run)}b3`;
      chart.stroke([points.map(placed)], run === now && !held ? 2 : 1.4, colour);
    }),
  );
  chart.pen.setLineDash([]);
  chart.spot(placed([stepsOf(now), now.losses.at(-1) ?? NaN]), 3.5, chart.ink);
}

/**
 * A level line at each power of ten.
 * @param {number} low
 * @param {number} high
 * @param {number} steps
 */
function decades(low, high, steps) {
  const [first, last] = [Math.ceil(Math.log10(low)), Math.floor(Math.log10(high))];
  return upTo(Math.max(last - first + 1, 0)).map((k) => [0, steps].map((x) => [x, first + k]));
}

/**
 * The chart's key, with the latest run first. Each has its last loss, and what set it apart.
 * @param {Run[]} earlier
 * @param {Run} now
 */
export function curveKey(earlier, now) {
  /** @param {Run} run @param {Run[]} others */
  const differences = (run, others) =>
    run.facts.filter((fact, i) => fact && others.some(({ facts }) => facts[i] !== fact)).join(", ");
  /** @param {Run} run @param {string} text @param {string} [colour] */
  const entryFor = (run, text, colour) => {
    const loss = run.losses.at(-1) ?? NaN;
    const item = keyed("line", make("data", { value: loss }, written(loss, 2)), colour);
    item.append(` ${text}`);
    item.title = text;
    item.classList.add("run");
    return item;
  };
  const hasHeld = [now, ...earlier].some(({ heldLosses }) => !Number.isNaN(heldLosses[0]));
  return [
    earlier.length > 0 && entryFor(now, `now: ${differences(now, earlier)}`.replace(/: $/, "")),
    ...earlier
      .toReversed()
      .map((run) => entryFor(run, differences(run, [now]) || "same settings", colourOf(run))),
    hasHeld && keyed("line.dashed", "held out"),
  ];
}
