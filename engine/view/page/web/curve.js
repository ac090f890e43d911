// The loss chart: the present run, and earlier ones behind it.
/** @import { Run } from "./state.js" */
import { begin, span } from "./chart.js";
import { keyed } from "./field.js";
import { brief, clamp } from "./writing.js";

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

/** @param {HTMLCanvasElement} canvas @param {Run[]} earlier @param {Run} now */
export function drawCurve(canvas, earlier, now) {
  const { pen, width, height } = begin(canvas);
  const runs = [...earlier, now];
  const curves = runs.map((run) => [run.losses, run.heldLosses].map(thinned));
  const all = [0, ...curves.flat(2).map(([, loss]) => loss)];
  const [low, most] = span(all);
  const start = Math.max(now.losses[0] || 0, now.heldLosses[0] || 0);
  const high = start > 0 ? Math.min(most, HEADROOM * start) : most;
  const steps = Math.max(50, ...runs.map(({ losses }) => losses.length - 1));
  const labels = [`${high < most ? "≥" : ""}${brief(high)}`, brief(low)];
  const left = 6 + Math.max(30, ...labels.map((text) => pen.measureText(text).width));
  const bottom = height - 15; // the rest is for the axes' numbers
  /** @param {number[]} point @returns {[number, number]} */
  const at = ([step, loss]) => [
    left + (step / steps) * (width - left - 4),
    6 + clamp((high - loss) / (high - low), 0, 1) * (bottom - 6),
  ];
  runs.forEach((run, i) =>
    curves[i].forEach((points, held) => {
      pen.save();
      if (run !== now) Object.assign(pen, { strokeStyle: colourOf(run), globalAlpha: 0.7 });
      pen.lineWidth = run === now && !held ? 2 : 1.4;
      pen.setLineDash(held ? [3, 4] : []);
      pen.beginPath();
      for (const point of points) pen.lineTo(...at(point));
      pen.stroke();
      pen.restore();
    }),
  );
  pen.beginPath();
  pen.arc(...at([now.losses.length - 1, now.losses[now.losses.length - 1]]), 3.5, 0, 2 * Math.PI);
  pen.fill();
  pen.globalAlpha = 0.65;
  pen.fillRect(left, 6, 0.5, bottom - 6);
  pen.fillRect(left, bottom, width, 0.5);
  pen.textAlign = "right";
  labels.forEach((text, i) => pen.fillText(text, left - 4, i ? bottom + 3 : 11));
  if (bottom > 50) pen.fillText("loss", left - 4, bottom / 2 + 7);
  pen.fillText(`step ${steps.toLocaleString("en")}`, width - 1, height - 2);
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
