// A playground's small pictures: the loss curve, and what the network does across its inputs.
/** @import { Data } from "./types.js" */
/** @import { Graph } from "./graph.js" */
/** @import { Drawn } from "./stage.js" */
import { Refusal } from "./tape.js";
import { brief, clamp, make, written } from "./writing.js";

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
 * Clear a canvas, as sharp as the screen is.
 * @param {HTMLCanvasElement} canvas
 */
function begin(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const { color, fontFamily } = getComputedStyle(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.strokeStyle = pen.fillStyle = color;
  pen.font = `12px ${fontFamily}`;
  pen.lineJoin = pen.lineCap = "round";
  pen.lineWidth = 2;
  return { pen, width, height };
}

/**
 * The least and the greatest, drawn apart by a share of their distance.
 * @param {number[]} numbers
 * @param {number} margin
 */
function span(numbers, margin) {
  const low = numbers.reduce((a, b) => Math.min(a, b));
  const high = numbers.reduce((a, b) => Math.max(a, b));
  const extra = (high - low) * margin || Number(high === low);
  return [low - extra, high + extra];
}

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

/** @param {HTMLCanvasElement} canvas @param {number[]} losses */
export function drawCurve(canvas, losses) {
  const { pen, width, height } = begin(canvas);
  const [low, high] = span([0, ...losses], 0);
  const last = losses.length - 1;
  const stride = Math.ceil(losses.length / 997); // a prime, so that a zigzag still shows
  const steps = Math.max(last, 50);
  const [left, bottom] = [34, height - 15]; // the rest is for the axes' numbers
  /** @param {number} step @returns {[number, number]} */
  const at = (step) => [
    left + (step / steps) * (width - left - 4),
    6 + ((high - losses[step]) / (high - low)) * (bottom - 6),
  ];
  for (let step = 0; step < last; step += stride) pen.lineTo(...at(step));
  pen.lineTo(...at(last));
  pen.stroke();
  pen.beginPath();
  pen.arc(...at(last), 3.5, 0, 2 * Math.PI);
  pen.fill();
  pen.globalAlpha = 0.65;
  pen.fillRect(left, 6, 0.5, bottom - 6);
  pen.fillRect(left, bottom, width, 0.5);
  pen.textAlign = "right";
  pen.fillText(brief(high), left - 5, 11);
  pen.fillText(brief(low), left - 5, bottom + 3);
  if (bottom > 50) pen.fillText("loss", left - 5, bottom / 2 + 7);
  pen.fillText(`step ${steps.toLocaleString("en")}`, width - 1, height - 2);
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
 * The class that a model's outputs name, with a score for each class, and how sure it is.
 * @param {number[]} outputs
 * @param {number | null} threshold
 */
export function verdict(outputs, threshold) {
  const scores = outputs.length > 1 ? outputs : [threshold ? 1 - outputs[0] : 0, outputs[0]];
  const winner = scores.indexOf(Math.max(...scores));
  const lead = scores[winner] - Math.max(...scores.filter((_, k) => k !== winner));
  return { scores, winner, sureness: threshold ? Math.min(lead, 1) : Math.tanh(lead / 2) };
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
  /** @param {HTMLCanvasElement} canvas @param {Data} data @param {Graph} graph */
  constructor(canvas, data, graph) {
    this.canvas = canvas;
    this.data = data;
    this.graph = graph;
    const { rows, width, classes, threshold } = data;
    const { outputs } = graph;
    /** Where each row is drawn: with one input, that against its target. */
    this.points = rows.map((row, i) => [
      row[0],
      width === 1 && classes ? Number(classes[i] > 0) : row[1],
    ]);
    this.spans = [0, 1].map((k) =>
      span(
        this.points.map((point) => point[k]),
        rows.length < 10 ? 0.3 : 0.12,
      ),
    );
    this.targets = span(
      rows.map((row) => row[width]),
      0,
    );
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
    const upward = this.isPlane ? "x[1]" : this.data.classes ? "P(1)" : "y";
    return [...axis("x", "x[0]", this.spans[0]), ...axis("y", upward, this.spans[1])];
  }

  /**
   * Each of `terms` at each point of the grid, row by row from the top.
   * @param {number[]} terms
   */
  sample(terms) {
    const { graph } = this;
    const { width } = this.data;
    const [[left, right], [bottom, top]] = this.spans;
    const numbers = graph.numbers.slice();
    const last = Math.max(...terms);
    const samples = terms.map(() => new Float64Array(GRID ** width).fill(NaN));
    for (let point = 0; point < GRID ** width; point++) {
      numbers[0] = left + (((point % GRID) + 0.5) / GRID) * (right - left);
      if (width === 2)
        numbers[1] = top - ((Math.floor(point / GRID) + 0.5) / GRID) * (top - bottom);
      try {
        graph.tape.run(numbers, last);
      } catch (error) {
        if (error instanceof Refusal) continue;
        throw error;
      }
      for (let i = 0; i < terms.length; i++) samples[i][point] = numbers[terms[i]];
    }
    return samples;
  }

  /** @param {ArrayLike<number>} point @returns {[number, number]} */
  pixel(point) {
    const [x, y] = this.spans.map(([low, high], k) => (point[k] - low) / (high - low));
    return [x * this.canvas.clientWidth, (1 - y) * this.canvas.clientHeight];
  }

  /**
   * The row that is drawn nearest a pixel.
   * @param {number} x
   * @param {number} y
   */
  nearest(x, y) {
    const distances = this.points
      .map((point) => this.pixel(point))
      .map(([u, v]) => Math.hypot(u - x, v - y));
    return distances.indexOf(Math.min(...distances));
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

  /** @param {Drawn[]} cells */
  draw(cells) {
    if (!this.shown) return;
    const { data, graph } = this;
    const units = cells.filter(({ tile }) => tile && !tile.hidden);
    const terms = units.map(({ spot }) => graph.nodes[spot.value].term);
    const outputs = this.sample([...terms, ...graph.outputs]);
    outputs.splice(0, units.length).forEach((responses, i) => drawTile(units[i].tile, responses));
    const verdicts = Array.from(outputs[0], (_, point) => {
      const numbers = outputs.map((output) => output[point]);
      return verdict(numbers, data.threshold);
    });

    const { pen, width, height } = begin(this.canvas);
    if (!this.isPlane) {
      const chances = verdicts.map(({ winner, sureness }) => 0.5 + (winner - 0.5) * sureness);
      const heights = data.classes ? chances : outputs[0];
      heights.forEach((y, i) => pen.lineTo(((i + 0.5) / GRID) * width, this.pixel([0, y])[1]));
    } else if (data.classes) {
      this.regions(pen, verdicts, width, height);
    } else {
      const ground = fillGrid((point) => this.heat(outputs[0][point], 0.7));
      pen.drawImage(ground, 0, 0, width, height);
    }
    pen.stroke();
    this.dots(pen);
  }

  /**
   * A dot for each row, and a ring around the example that is in the network.
   * @param {CanvasRenderingContext2D} pen
   */
  dots(pen) {
    const { classes, rows } = this.data;
    const radius = rows.length < 10 ? 6 : rows.length < 100 ? 3.5 : 2.5;
    /** @param {ArrayLike<number>} point @param {number} size */
    const circle = (point, size) => {
      pen.beginPath();
      pen.arc(...this.pixel(point), size, 0, 2 * Math.PI);
    };
    /** @param {number} i */
    const colour = (i) => {
      if (classes) return [CLASSES[classes[i] % CLASSES.length], 1];
      return this.isPlane ? this.heat(rows[i][2], 1) : [POSITIVE, 1];
    };
    pen.save();
    pen.lineWidth = 1;
    if (classes || !this.isPlane) pen.strokeStyle = "white"; // a pale dot needs the ink
    this.points.forEach((point, i) => {
      pen.fillStyle = `rgba(${colour(i).flat()})`;
      circle(point, radius);
      pen.fill();
      pen.stroke();
    });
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
