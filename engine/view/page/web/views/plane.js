// What the model does across its inputs: with two, the plane of them; with one, its curves.
/** @import { Tint } from "./chart.js" */
/** @import { Row, Task } from "../numbers/rows.js" */
/** @import { Stage } from "../picture/stage.js" */
/** @import { Trainer } from "../training/trainer.js" */
import { around, Chart, grid, span, tinted } from "./chart.js";
import { colour, drawDots, drawGround, drawRing } from "./field.js";
import { scoresOf, taskOfTraining } from "../numbers/rows.js";
import { entry } from "../numbers/tape.js";
import { classWord } from "../text/words.js";
import { sum, upTo } from "../text/writing.js";

const GRID = 32; // points a side at which the network is tried,
const TILE_GRID = 20; // and the same for the small picture of a unit
const TILE_POINTS = upTo(TILE_GRID ** 2);
const POSITIVE = [0, 114, 178];
const NEGATIVE = [213, 94, 0];

export class InputMap {
  /** @param {Trainer} trainer */
  constructor(trainer) {
    const { model, graph, data } = trainer;
    this.model = model;
    this.graph = graph;
    this.data = data;
    const { width, classes, threshold, outputs } = model;
    const { rows, inputs } = taskOfTraining(trainer);
    const margin = rows.length < 10 ? 0.3 : 0.12;
    this.spans = around(this.points(rows), margin);
    const heights = classes ? [0, 1] : rows.flatMap(({ targets }) => targets);
    if (width === 1) this.spans[1] = span(heights, margin);
    this.grid = grid(this.spans, GRID, width > 2 ? 0 : width);
    this.sample = graph.probe(inputs, this.grid);
    this.sampleTiles = graph.probeColumns(inputs, grid(this.spans, TILE_GRID, width === 2 ? 2 : 0));

    // A lone logit for targets that are no classes has nothing to be plotted against.
    const drawable = classes > 0 || (threshold !== 0 && (width === 1 || outputs.length === 1));
    // Inputs such as a word's number have nothing between them, and refuse most of the grid.
    const answers = () => this.sample(outputs).filter(([x]) => !Number.isNaN(x)).length;
    this.shown = width <= 2 && drawable && answers() > this.grid.length / 2;
    this.isPlane = this.shown && width === 2;
  }

  /**
   * Where rows are drawn. With one input, the height is what a curve should reach there.
   * @param {Row[]} rows
   */
  points(rows, output = 0) {
    const { classes } = this.model;
    return rows.map(({ inputs: [x, y], targets }) => [x, y ?? (classes > 2 ? 1 : targets[output])]);
  }

  /**
   * Beside each hidden unit, what it responds to.
   * @param {Stage} stage
   */
  drawTiles({ cells, notation }) {
    const units = [...cells.values()].filter(({ tile }) => tile && !tile.hidden);
    const responses = this.sampleTiles(this.graph.termsOf(units.map(({ spot }) => spot.value)));
    units.forEach(({ tile, spot }, k) => {
      const most = responses[k].reduce((a, x) => Math.max(a, Math.abs(x) || 0), 1);
      /** @param {number} point @returns {Tint} */
      const tint = (point) => {
        const x = entry(responses[k], point);
        return [x > 0 ? POSITIVE : NEGATIVE, Math.abs(x) / most];
      };
      tinted(TILE_POINTS.map(tint), tile);
      tile?.classList.toggle("withheld", !notation.revealed.hasValue(spot.value));
    });
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Task} task
   * @param {number} chosen  the row that is in the network, where its inputs may have been edited
   */
  draw(canvas, task, chosen) {
    const { graph, isPlane } = this;
    const { classes, rows, outputs, inputs } = task;
    const names = inputs.map((term) => graph.nodes.find((v) => v.term === term)?.name ?? "unused");
    const height = classes > 2 ? "probability" : classes ? `P(${classWord(graph.page, 1)})` : "y";
    const chart = new Chart(canvas, this.spans, [...names, height]);
    if (isPlane) drawGround(chart, task, this.sample(outputs));
    else this.drawCurves(chart, task);
    for (const k of isPlane || classes ? [undefined] : upTo(rows[0].targets.length))
      drawDots(chart, task, this.points(rows, k), k);
    const edited = { ...rows[chosen], inputs: inputs.map((term) => graph.numbers[term]) };
    drawRing(chart, this.points([edited])[0]);
    return chart;
  }

  /**
   * A curve for each output or class. Of two classes, one curve says it all.
   * @param {Chart} chart
   * @param {Task} task
   */
  drawCurves(chart, { classes, threshold, outputs }) {
    const heights = this.sample(outputs).map((numbers) => {
      const scores = classes ? scoresOf(numbers, threshold) : numbers;
      if (!classes || threshold) return scores;
      return scores.map((own) => 1 / sum(scores.map((other) => Math.exp(other - own))));
    });
    const curves = classes === 2 ? [1] : upTo(outputs.length);
    for (const k of curves) {
      const line = this.grid.map(([x], i) => [x, heights[i][k]]);
      chart.stroke([line], 2, curves.length > 1 ? colour(k) : undefined);
    }
  }
}
