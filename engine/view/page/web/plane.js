// The rows, and what the model does across its inputs.
/** @import { Stage } from "./stage.js" */
/** @import { Trainer } from "./trainer.js" */
import { begin, span } from "./canvas.js";
import { entry, Tape } from "./tape.js";
import { classOf, verdict } from "./trainer.js";
import { clamp, make, written } from "./writing.js";

const GRID = 32; // points a side at which the network is tried
const POSITIVE = [0, 114, 178];
const NEGATIVE = [213, 94, 0];
const CLASSES = [
  POSITIVE,
  NEGATIVE,
  [0, 158, 115],
  [204, 121, 167],
  [230, 159, 0],
  [86, 180, 233],
  [110, 119, 129],
  [240, 228, 66],
];

/**
 * Two round numbers that are well inside a span, and its name between them.
 * @param {"x" | "y"} kind
 * @param {string} name
 * @param {number[]} span
 */
function axis(kind, name, [low, high]) {
  const size = high - low;
  const power = 10 ** Math.floor(Math.log10(size / 4));
  const step = power * ([5, 2].find((k) => k * power <= size / 4) ?? 1);
  const first = step * Math.ceil((low + 0.09 * size) / step);
  const last = step * Math.floor((high - 0.09 * size) / step);
  return [first, (first + last) / 2, last].map((x, i) => {
    const label = i === 1 ? make(`i.${kind}`, name) : make(`span.${kind}`, written(x, 6));
    label.style.setProperty("--at", `${(100 * (x - low)) / size}%`);
    return label;
  });
}

/**
 * Fill a canvas with a pixel for each point of the grid.
 * @param {(point: number) => [number[], number]} colour  red, green and blue, and a strength
 */
function fillGrid(colour, canvas = document.createElement("canvas")) {
  const image = new ImageData(GRID, GRID);
  for (let point = 0; point < GRID * GRID; point++) {
    const [rgb, alpha] = colour(point);
    for (let channel = 0; channel < 3; channel++) image.data[4 * point + channel] = rgb[channel];
    image.data[4 * point + 3] = 255 * alpha;
  }
  if (canvas.width !== GRID) canvas.width = canvas.height = GRID;
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/** @param {HTMLCanvasElement | undefined} tile @param {Float64Array} responses */
function drawTile(tile, responses) {
  const most = responses.reduce((a, b) => Math.max(a, Math.abs(b) || 0), 1);
  const hueAt = (/** @type {number} */ point) => (responses[point] > 0 ? POSITIVE : NEGATIVE);
  fillGrid((point) => [hueAt(point), Math.abs(responses[point]) / most], tile);
}

/**
 * The key to the first few classes.
 * @param {number} count
 */
export function legend(count) {
  return CLASSES.slice(0, count).map((rgb, k) => {
    const dot = make("i");
    dot.style.background = `rgb(${rgb})`;
    return make("span", dot, `class ${k}`);
  });
}

/** With two inputs, the plane of them; with one, the graph of the output. */
export class InputMap {
  /** @param {HTMLCanvasElement} canvas @param {Trainer} trainer */
  constructor(canvas, { model, graph, data }) {
    this.canvas = canvas;
    this.model = model;
    this.graph = graph;
    this.data = data;
    const { width, classes, threshold, outputs } = model;
    const rows = [...data.rows, ...data.held];
    const points = rows.map((row) => this.point(row));
    const margin = rows.length < 10 ? 0.3 : 0.12;
    /** @param {number[][]} table @param {number} k */
    const column = (table, k) => table.map((row) => row[k]);
    this.spans = [0, 1].map((k) => span(column(points, k), margin));
    this.targets = span(column(rows, width), 0);

    const [[left, right], [bottom, top]] = this.spans;
    const grid = Array.from({ length: width > 2 ? 1 : GRID ** width }, (_, i) => [
      left + (((i % GRID) + 0.5) / GRID) * (right - left),
      top - ((Math.floor(i / GRID) + 0.5) / GRID) * (top - bottom),
    ]);
    this.tape = new Tape(model, grid.length, width);
    this.tape.strict = false;
    this.tape.setRows(grid);

    // A lone logit for targets that are no classes has nothing to be plotted against.
    const drawable = classes
      ? width === 2 || outputs.length <= 2
      : outputs.length === 1 && threshold !== 0;
    // Inputs such as a word's number have nothing between them, and refuse most of the grid.
    const answers = () => this.sample(outputs)[0].filter((x) => !Number.isNaN(x)).length;
    this.shown = width <= 2 && drawable && answers() > GRID ** width / 2;
    this.isPlane = this.shown && width === 2;
  }

  /** The labels that go around it. */
  axes() {
    const upward = this.isPlane ? "x[1]" : this.model.classes ? "P(1)" : "y";
    return [...axis("x", "x[0]", this.spans[0]), ...axis("y", upward, this.spans[1])];
  }

  /**
   * Each of `terms` at each point of the grid, row by row from the top.
   * @param {number[]} terms
   */
  sample(terms) {
    const { tape } = this;
    tape.setShared(this.graph.numbers);
    tape.run(0, Math.max(...terms));
    return terms.map((term) => tape.columns[0].map((_, i) => entry(tape.columns[term], i)));
  }

  /**
   * Where a row is drawn: with one input, that against its target.
   * @param {number[]} row
   */
  point(row) {
    const { width, classes } = this.model;
    return [row[0], width === 1 && classes ? Number(classOf(row, width) > 0) : row[1]];
  }

  /**
   * The inputs at a pixel, rounded to about that pixel.
   * @param {number} x
   * @param {number} y
   */
  inputsAt(x, y) {
    const shares = [x / this.canvas.clientWidth, 1 - y / this.canvas.clientHeight];
    return this.spans.map(([low, high], k) => {
      const decimals = clamp(Math.ceil(2.4 - Math.log10(high - low)), 0, 100);
      return Number((low + shares[k] * (high - low)).toFixed(decimals));
    });
  }

  /** @param {ArrayLike<number>} point @returns {[number, number]} */
  pixel(point) {
    const [x, y] = this.spans.map(([low, high], k) => (point[k] - low) / (high - low));
    return [x * this.canvas.clientWidth, (1 - y) * this.canvas.clientHeight];
  }

  /**
   * Which of some rows is drawn nearest a pixel, or -1 if none is within reach.
   * @param {number[][]} rows
   * @param {number} x
   * @param {number} y
   */
  nearest(rows, x, y, reach = Infinity) {
    const distances = rows
      .map((row) => this.pixel(this.point(row)))
      .map(([u, v]) => Math.hypot(u - x, v - y));
    return distances.indexOf(Math.min(...distances, reach));
  }

  /**
   * A regression's output or target as a colour.
   * @param {number} x
   * @param {number} strongest
   * @returns {[number[], number]}
   */
  heat(x, strongest) {
    const [low, high] = this.targets;
    const signed = clamp((2 * (x - low)) / (high - low) - 1, -1, 1);
    return [signed > 0 ? POSITIVE : NEGATIVE, strongest * Math.abs(signed)];
  }

  /** @param {Stage} stage */
  draw({ cells }) {
    if (!this.shown) return;
    const { model, graph } = this;
    const units = [...cells.values()].filter(({ tile }) => tile && !tile.hidden);
    const terms = units.map(({ spot }) => graph.nodes[spot.value].term);
    const outputs = this.sample([...terms, ...model.outputs]);
    outputs.splice(0, units.length).forEach((responses, i) => drawTile(units[i].tile, responses));
    const verdicts = Array.from(outputs[0], (_, point) => {
      const numbers = outputs.map((output) => output[point]);
      return verdict(numbers, model.threshold);
    });

    const { pen, width, height } = begin(this.canvas);
    if (!this.isPlane) {
      const chances = verdicts.map(({ winner, sureness }) => 0.5 + (winner - 0.5) * sureness);
      const heights = model.classes ? chances : outputs[0];
      heights.forEach((y, i) => pen.lineTo(((i + 0.5) / GRID) * width, this.pixel([0, y])[1]));
    } else if (model.classes) {
      this.regions(pen, verdicts, width, height);
    } else {
      const ground = fillGrid((point) => this.heat(outputs[0][point], 0.7));
      pen.drawImage(ground, 0, 0, width, height);
    }
    pen.stroke();
    this.dots(pen);
  }

  /**
   * A dot for each row, a square if it is held out, and a ring around the example in the network.
   * @param {CanvasRenderingContext2D} pen
   */
  dots(pen) {
    const { classes, width } = this.model;
    const { rows, held } = this.data;
    const radius = rows.length < 10 ? 6 : rows.length < 100 ? 3.5 : 2.5;
    const half = held.length < 10 ? 4 : this.canvas.clientWidth / 110; // of a square's side
    /** @param {ArrayLike<number>} point @param {number} size */
    const circle = (point, size) => {
      pen.beginPath();
      pen.arc(...this.pixel(point), size, 0, 2 * Math.PI);
    };
    /** @param {number[]} row */
    const colour = (row) => {
      if (classes) return `rgb(${CLASSES[classOf(row, width) % CLASSES.length]})`;
      return `rgba(${(this.isPlane ? this.heat(row[2], 1) : [POSITIVE, 1]).flat()})`;
    };
    pen.save();
    pen.lineWidth = 1;
    for (const row of held) {
      pen.strokeStyle = colour(row);
      const [x, y] = this.pixel(this.point(row));
      pen.strokeRect(x - half, y - half, 2 * half, 2 * half);
    }
    pen.strokeStyle = classes || !this.isPlane ? "white" : pen.fillStyle; // a pale dot needs the ink
    for (const row of rows) {
      pen.fillStyle = colour(row);
      circle(this.point(row), radius);
      pen.fill();
      pen.stroke();
    }
    pen.restore();
    circle(this.graph.numbers, radius + 4);
    pen.stroke();
  }

  /**
   * Shade each point by its class, and trace the boundary: it crosses a side of a square of the
   * grid where the classes of that side's two ends are equally likely.
   * @param {CanvasRenderingContext2D} pen
   * @param {ReturnType<typeof verdict>[]} verdicts
   * @param {number} width
   * @param {number} height
   */
  regions(pen, verdicts, width, height) {
    const winners = verdicts.map(({ winner }) => Math.max(winner, 0));
    const ground = fillGrid((point) => [
      CLASSES[winners[point] % CLASSES.length],
      0.08 + 0.37 * verdicts[point].sureness,
    ]);
    pen.drawImage(ground, 0, 0, width, height);

    /** @param {number} a @param {number} b @returns {[number, number][]} */
    const crossing = (a, b) => {
      if (winners[a] === winners[b]) return [];
      const lead = (/** @type {number} */ point) =>
        verdicts[point].scores[winners[a]] - verdicts[point].scores[winners[b]];
      const t = lead(a) / (lead(a) - lead(b));
      const x = (a % GRID) + t * ((b % GRID) - (a % GRID));
      const y = Math.floor(a / GRID) + t * (Math.floor(b / GRID) - Math.floor(a / GRID));
      return [[((x + 0.5) / GRID) * width, ((y + 0.5) / GRID) * height]];
    };
    for (let point = 0; point < GRID * (GRID - 1); point++) {
      if (point % GRID === GRID - 1) continue;
      const corners = [point, point + 1, point + GRID + 1, point + GRID];
      const crossings = corners.flatMap((corner, i) => crossing(corner, corners[(i + 1) % 4]));
      crossings.forEach((at, i) =>
        i % 2 || (i === 2 && crossings.length === 3) ? pen.lineTo(...at) : pen.moveTo(...at),
      );
    }
  }
}
