// Rows as dots, on a ground that shows what the model answers there, and the key to their colours.
// The plane of the inputs and the hidden space are both drawn so.
/** @import { Chart, Tint } from "./chart.js" */
/** @import { Task } from "../numbers/rows.js" */
import { span } from "./chart.js";
import { scoresOf, winner } from "../numbers/rows.js";
import { classMark, classWord, hasClassWords } from "../text/words.js";
import { clamp, make, upTo, written } from "../text/writing.js";

// None is blue or orange, which stand for positive and negative.
const CLASSES = "9659d6 1fa363 d9b400 f06eb0 2cc7c0 8a5a3c 8b939e 9bcf3a b3194f 56661a".split(" ");
const CHANNELS = CLASSES.map((hex) => [0, 2, 4].map((i) => parseInt(hex.slice(i, i + 2), 16)));
const HEAT = `#${CLASSES[0]}, transparent, #${CLASSES[1]}`;
const MOST_NUMBERED = 60; // dots that have their class written above them
const LETTER_WIDTH = 7; // pixels, in that writing
const LINE_HEIGHT = 13;

/** @param {number} k  a class; past ten, the colours come round again */
function channels(k) {
  return CHANNELS[Math.max(k, 0) % 10];
}

/** @param {number} k */
export function colour(k) {
  return `rgb(${channels(k)})`;
}

/**
 * An entry of a key.
 * @param {string} shape  a class in views.css
 * @param {string | Node} text
 */
export function keyed(shape, text, color = "var(--ink)") {
  return make("span", make(`i.${shape}`, { style: `color:${color}` }), text);
}

/**
 * A scale of colours, between the numbers at its two ends.
 * @param {string} name
 * @param {number[]} ends
 * @param {string} stops
 */
export function ramp(name, ends, stops) {
  const [low, high] = ends.map((x) => make("data", { value: x }, written(x, 3)));
  return make("span", `${name} `, low, make("i.ramp", { style: `--stops:${stops}` }), high);
}

/** @param {Task} task */
function targetSpan({ rows }) {
  return span(rows.map(({ targets }) => targets[0]));
}

/**
 * A regression's number as a colour: the first two stand for the ends of its span.
 * @param {number} x
 * @param {number[]} span
 * @returns {Tint}
 */
function heat(x, [low, high], strongest = 1) {
  const signed = clamp((2 * (x - low)) / (high - low) - 1, -1, 1);
  return [channels(Number(signed > 0)), strongest * Math.abs(signed)];
}

/** @param {number} count  of classes */
function numberKey(count) {
  const label = (/** @type {number} */ k) => (count > 3 ? `${k}` : `class ${k}`);
  return [
    count > 3 && make("span", count > 10 ? "class, by its last digit" : "class"),
    ...upTo(Math.min(count, 10)).map((k) => keyed("dot", label(k), colour(k))),
  ];
}

/**
 * With more classes than colours, a colour cannot name a word, so the dots have to.
 * @param {Task} task
 */
function wordKey({ classes, page }) {
  if (classes > CLASSES.length) return [make("span", `${classes} classes share ten colours`)];
  return upTo(classes).map((k) => {
    const item = keyed("dot", classWord(page, k), colour(k));
    item.title = classWord(page, k);
    item.classList.add("word");
    return item;
  });
}

/**
 * The dots are what it should give, and a curve or the ground is what it does give.
 * @param {Task} task
 * @param {boolean} curves
 */
function regressionKey(task, curves) {
  const count = task.outputs.length;
  if (!curves) {
    const scale = ramp("", targetSpan(task), HEAT);
    const which = count > 1 ? "[0]" : "";
    return [scale, make("span", `dots: target${which}`), make("span", `ground: output${which}`)];
  }
  if (count === 1) return [keyed("dot", "target", colour(0)), keyed("line", "output")];
  const numbers = upTo(Math.min(count, 10)).map((k) => keyed("square.filled", `[${k}]`, colour(k)));
  return [keyed("dot", "target"), keyed("line", "output"), ...numbers];
}

/**
 * @param {Task} task
 * @param {boolean} curves  whether a regression's colours tell its outputs apart
 */
export function legend(task, curves) {
  const { classes, rows, page } = task;
  const ofClasses = () => (hasClassWords(page) ? wordKey(task) : numberKey(classes));
  return [
    ...(classes ? ofClasses() : regressionKey(task, curves)),
    rows.some(({ held }) => held) && keyed("square", "held out"),
    classes > 0 && make("span", make("b", "× "), "wrong"),
  ];
}

/**
 * Tint the ground by the model's outputs at each point of a grid, and trace the boundary.
 * @param {Chart} chart
 * @param {Task} task
 * @param {number[][]} outputs
 */
export function drawGround(chart, task, outputs) {
  const { classes, threshold } = task;
  const ends = targetSpan(task);
  if (!classes) return chart.ground(outputs.map(([x]) => heat(x, ends, 0.7)));
  const scores = outputs.map((numbers) => scoresOf(numbers, threshold));
  /** @param {number[]} each @returns {Tint} */
  const tint = (each) => {
    const [best, second] = each.toSorted((a, b) => b - a);
    const sureness = threshold ? Math.min(best - second, 1) : Math.tanh((best - second) / 2);
    return [channels(winner(each)), 0.08 + 0.32 * sureness];
  };
  chart.ground(scores.map(tint));
  chart.stroke(chart.borders(scores));
}

/**
 * A dot for each row: a square if it is held out, and crossed if it is wrong.
 * @param {Chart} chart
 * @param {Task} task
 * @param {number[][]} points
 * @param {number} [output]  which of a regression's curves these belong to
 */
export function drawDots(chart, task, points, output) {
  const { rows, classes } = task;
  const { width, paper, ink } = chart;
  const radius = clamp(width / 5 / Math.sqrt(rows.length), 1.8, width > 300 ? 8 : 6);
  const ends = targetSpan(task);
  rows.forEach(({ targets: [target], held }, i) => {
    const k = classes ? target : output;
    const own = k === undefined ? `rgba(${heat(target, ends)})` : colour(k);
    if (held) chart.spot(points[i], radius * 0.8, "transparent", own, radius / 3, true);
    else chart.spot(points[i], radius, own, k === undefined ? ink : paper, radius / 5);
  });
  if (classes > 3 && width > 240) labelDots(chart, task, points, radius + 12);
  const cross = `bold ${3.2 * radius}px sans-serif`;
  rows.forEach(({ wrong }, i) => wrong && chart.write("×", points[i], cross));
}

/**
 * Write each row's class above its dot. A word is left out where it would cover another.
 * @param {Chart} chart
 * @param {Task} task
 * @param {number[][]} points
 * @param {number} rise  pixels from a dot to its text
 */
function labelDots(chart, { rows, classes, page }, points, rise) {
  const worded = hasClassWords(page);
  const keyIsEnough = !worded || classes <= CLASSES.length;
  if (rows.length > MOST_NUMBERED && keyIsEnough) return;
  /** @type {{x: number, y: number, half: number}[]} */
  const taken = [];
  for (const [i, { targets }] of rows.entries()) {
    const text = classMark(page, targets[0]);
    const [x, y] = chart.pixel(points[i]);
    const half = (LETTER_WIDTH * text.length) / 2;
    const covers = taken.some(
      (other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < LINE_HEIGHT,
    );
    if (worded && covers) continue;
    taken.push({ x, y, half });
    chart.write(text, points[i], undefined, rise);
  }
}

/**
 * A ring around the example that is in the network, with a halo that parts it from any crowd.
 * @param {Chart} chart
 * @param {number[]} point
 */
export function drawRing(chart, point) {
  const { width, paper, ink } = chart;
  const radius = clamp(width / 22, 8, 13);
  chart.spot(point, radius, "transparent", paper, 7);
  chart.spot(point, radius, "transparent", ink, 2.5);
}
