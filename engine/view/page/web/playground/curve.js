// The loss chart: the present run, and earlier ones behind it.
/** @import { Run } from "../training/state.js" */
import { Chart, span } from "../views/chart.js";
import { keyed } from "../views/field.js";
import { brief, clamp, make, refill } from "../text/writing.js";

const HEADROOM = 3; // the chart ends at this many times the first loss, so a spike flattens nothing
const FAINT = ["#9a6fd0", "#2a9d8f", "#c49a1c", "#d66a9c", "#7d8ba1"];

/** @param {Run} run */
function colourOf({ number }) {
  return FAINT[number % FAINT.length];
}

/**
 * The steps to draw, and their losses: at most about a thousand, an odd number apart so that a zigzag shows.
 * @param {number[]} losses
 */
function thinned(losses) {
  const last = losses.length - 1;
  const gap = last < 1000 ? 1 : 2 * Math.ceil(last / 2000) + 1;
  const steps = Array.from({ length: Math.ceil(last / gap) }, (_, i) => i * gap);
  return [...steps, last].map((step) => [step, losses[step]]).filter(([, x]) => !Number.isNaN(x));
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {HTMLElement} labels
 * @param {Run[]} earlier
 * @param {Run} now
 */
export function drawCurve(canvas, labels, earlier, now) {
  const runs = [...earlier, now];
  const curves = runs.map((run) => [run.losses, run.heldLosses].map(thinned));
  const all = [0, ...curves.flat(2).map(([, loss]) => loss)];
  const [low, most] = span(all);
  const start = Math.max(now.losses[0] || 0, now.heldLosses[0] || 0);
  const high = start > 0 ? Math.min(most, HEADROOM * start) : most;
  const steps = Math.max(50, ...runs.map(({ losses }) => losses.length - 1));
  const top = `${high < most ? "≥" : ""}${brief(high)}`;
  const texts = [top, "loss", brief(low), `step ${steps.toLocaleString("en")}`];
  refill(labels, ...texts.map((text) => make("span", text))); // first, since they take its room
  const air = (high - low) / 20; // so that no line is cut by the edge
  const chart = new Chart(canvas, [span([0, steps], 0.015), [low - air, high + air]]);
  const capped = (/** @type {number[]} */ [step, loss]) => [step, clamp(loss, low, high)];
  runs.forEach((run, i) =>
    curves[i].forEach((points, held) => {
      chart.pen.setLineDash(held ? [3, 4] : []);
      const colour = run === now ? chart.ink : `${colourOf(run)}b3`;
      chart.stroke([points.map(capped)], run === now && !held ? 2 : 1.4, colour);
    }),
  );
  chart.pen.setLineDash([]);
  chart.spot(capped([now.losses.length - 1, now.losses.at(-1) ?? NaN]), 3.5, chart.ink);
}

/**
 * The chart's key. Each earlier run is labelled with what was different from the present one.
 * @param {Run[]} earlier
 * @param {Run} now
 */
export function curveKey(earlier, now) {
  /** @param {Run} run @param {Run[]} others */
  const differences = (run, others) =>
    run.facts.filter((fact, i) => fact && others.some(({ facts }) => facts[i] !== fact)).join(", ");
  return [
    ...earlier.map((run) =>
      keyed("line", differences(run, [now]) || "same settings", colourOf(run)),
    ),
    earlier.length > 0 && keyed("line", `now: ${differences(now, earlier)}`.replace(/: $/, "")),
    [now, ...earlier].some(({ heldLosses }) => !Number.isNaN(heldLosses[0])) &&
      keyed("line.dashed", "held out"),
  ];
}
