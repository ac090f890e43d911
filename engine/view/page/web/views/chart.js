// A chart with two axes, and what can be drawn on one: lines, a tinted ground and borders.
// A ground or a border comes from a number at each point of a grid, row by row from the top.
import { clamp, make, refill, upTo, written } from "../text/writing.js";

/** @typedef {[number[], number]} Tint  red, green and blue, and a strength */

/**
 * The least and the greatest that are finite, drawn apart by a share of their distance.
 * @param {number[]} numbers
 */
export function span(numbers, margin = 0) {
  const finite = numbers.filter(Number.isFinite);
  const low = finite.reduce((a, b) => Math.min(a, b), finite[0] ?? 0);
  const high = finite.reduce((a, b) => Math.max(a, b), low);
  const flat = high - low <= 1e-12 * Math.abs(high);
  const extra = flat ? Math.max(1, Math.abs(high) / 10) : (high - low) * margin;
  return [low - extra, high + extra];
}

/**
 * The spans of a chart that holds these points.
 * @param {number[][]} points
 * @param {number} margin
 */
export function around(points, margin) {
  const along = (/** @type {number} */ k) => points.map((point) => point[k]);
  return [span(along(0), margin), span(along(1), margin)];
}

/**
 * The middles of a chart's squares, `side` to a side. With one dimension, just the first row.
 * @param {number[][]} spans
 * @param {number} side
 */
export function grid([[left, right], [bottom, top]], side, dimensions = 2) {
  return upTo(side ** dimensions).map((i) => [
    left + (((i % side) + 0.5) / side) * (right - left),
    top - ((Math.floor(i / side) + 0.5) / side) * (top - bottom),
  ]);
}

/**
 * Fill a canvas with a pixel for each point of a grid.
 * @param {Tint[]} tints
 */
export function tinted(tints, canvas = document.createElement("canvas")) {
  const side = Math.sqrt(tints.length);
  const image = new ImageData(side, side);
  tints.forEach(([rgb, strength], point) => {
    for (let k = 0; k < 4; k++) image.data[4 * point + k] = k < 3 ? rgb[k] : 255 * strength;
  });
  if (canvas.width !== side) canvas.width = canvas.height = side;
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/**
 * Two round numbers that are well inside a span, each with its label.
 * @param {number[]} span
 */
export function ticks([low, high]) {
  const size = high - low;
  const power = 10 ** Math.floor(Math.log10(size / 4));
  const step = power * ([5, 2].find((k) => k * power <= size / 4) ?? 1);
  const ends = [Math.ceil((low + 0.09 * size) / step), Math.floor((high - 0.09 * size) / step)];
  // A step of 2 or 5 can give the number one digit more than the count of steps has.
  const label = (/** @type {number} */ steps) =>
    written(steps * step, `${Math.abs(steps)}`.length + 1);
  return ends.map((steps) => ({ at: steps * step, text: label(steps) }));
}

/**
 * An axis's two numbers, and its name between them.
 * @param {number[]} ends
 * @param {string} name
 */
function axis(ends, name) {
  const [first, last] = ticks(ends).map(({ at, text }, i) => {
    const inset = `${(100 * Math.abs(at - ends[i])) / (ends[1] - ends[0])}%`;
    return make("span", { style: `--inset:${inset};--length:${text.length}` }, text);
  });
  return make("div.axis", ...(name ? [first, make("i", { title: name }, name), last] : []));
}

export class Chart {
  /**
   * Clear a canvas, as sharp as the screen is, and label the axes in the element that follows it.
   * @param {HTMLCanvasElement} canvas
   * @param {number[][]} spans
   * @param {string[]} [names]  without them, the axes are the caller's to label
   */
  constructor(canvas, spans, names) {
    this.spans = spans;
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    const [width, height] = [this.width, this.height].map((x) => Math.floor(x * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.reset();
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.lineJoin = this.pen.lineCap = "round";
    this.ink = getComputedStyle(canvas).color;
    this.paper = getComputedStyle(canvas).backgroundColor;
    const labels = /** @type {HTMLElement} */ (canvas.nextElementSibling);
    if (names) refill(labels, ...spans.map((ends, k) => axis(ends, names[k])));
  }

  /** @param {number[]} point @returns {[number, number]} */
  pixel(point) {
    const [x, y] = this.spans.map(([low, high], k) => (point[k] - low) / (high - low));
    return [x * this.width, (1 - y) * this.height];
  }

  /**
   * The point under a click, rounded to about a pixel.
   * @param {MouseEvent} click
   */
  pointAt({ offsetX, offsetY }) {
    const shares = [offsetX / this.width, 1 - offsetY / this.height];
    return this.spans.map(([low, high], k) => {
      const decimals = clamp(Math.ceil(2.4 - Math.log10(high - low)), 0, 100);
      return Number((low + shares[k] * (high - low)).toFixed(decimals));
    });
  }

  /**
   * Which point is drawn nearest a click, or -1 if none is within reach.
   * @param {number[][]} points
   * @param {MouseEvent} click
   */
  nearest(points, { offsetX, offsetY }, reach = Infinity) {
    const pixels = points.map((point) => this.pixel(point));
    const distances = pixels.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
    return distances.indexOf(Math.min(...distances, reach));
  }

  /** @param {number[][][]} lines  each a list of points */
  stroke(lines, lineWidth = 2, strokeStyle = this.ink) {
    const pen = Object.assign(this.pen, { lineWidth, strokeStyle });
    pen.beginPath();
    for (const line of lines)
      line.forEach((point, i) => pen[i ? "lineTo" : "moveTo"](...this.pixel(point)));
    pen.stroke();
  }

  /**
   * A disc or a square, with a rim.
   * @param {number[]} point
   * @param {number} radius
   * @param {string} fillStyle
   */
  spot(point, radius, fillStyle, strokeStyle = this.paper, lineWidth = 1, square = false) {
    const pen = Object.assign(this.pen, { fillStyle, strokeStyle, lineWidth });
    const [x, y] = this.pixel(point);
    pen.beginPath();
    pen.roundRect(x - radius, y - radius, 2 * radius, 2 * radius, square ? 0 : radius);
    pen.fill();
    pen.stroke();
  }

  /** @param {string} text @param {number[]} point */
  write(text, point, font = "12px sans-serif", shift = 0) {
    const { pen, ink } = this;
    const [x, y] = this.pixel(point);
    Object.assign(pen, { font, fillStyle: ink, textAlign: "center", textBaseline: "middle" });
    pen.fillText(text, x, y - shift);
  }

  /** @param {Tint[]} tints */
  ground(tints) {
    this.pen.drawImage(tinted(tints), 0, 0, this.width, this.height);
  }

  /**
   * The borders between regions, in each of which one score is the greatest. A border crosses a
   * side of a square of the grid where the scores that win at that side's two ends are equal.
   * @param {number[][]} scores  at each point of the grid
   */
  borders(scores) {
    const side = Math.sqrt(scores.length);
    const points = grid(this.spans, side);
    const winners = scores.map((each) => each.indexOf(Math.max(...each)));
    /** @param {number} a @param {number} b */
    const crossing = (a, b) => {
      if (winners[a] === winners[b]) return [];
      const [here, there] = [a, b].map((i) => scores[i][winners[a]] - scores[i][winners[b]]);
      const t = here / (here - there);
      return Number.isNaN(t) ? [] : [points[a].map((x, k) => x + t * (points[b][k] - x))];
    };
    return upTo(side * (side - 1)).flatMap((i) => {
      const corners = [i, i + 1, i + side + 1, i + side];
      if (i % side === side - 1 || corners.every((j) => winners[j] === winners[i])) return [];
      const ends = corners.flatMap((corner, k) => crossing(corner, corners[(k + 1) % 4]));
      return ends.length === 4 ? [ends.slice(0, 2), ends.slice(2)] : [ends];
    });
  }
}
