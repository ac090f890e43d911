// Training on all of the rows: gradient descent on their mean loss.
/** @import { Data } from "./types.js" */
/** @import { Graph } from "./graph.js" */
/** @import { Find } from "./main.js" */
/** @import { Stage } from "./stage.js" */
import { drawCurve, InputMap, legend, verdict } from "./charts.js";
import { Refusal } from "./tape.js";
import { written } from "./writing.js";

// Between two drawings, train for this much longer than one takes, so that controls still answer.
const WORK_MS = 10;

export class Playground {
  /** @param {Data} data @param {Graph} graph @param {Find} $ @param {() => void} changed */
  constructor(data, graph, $, changed) {
    this.data = data;
    this.graph = graph;
    this.$ = $;
    this.changed = changed;
    this.map = new InputMap($("map"), data, graph);
    this.row = data.first;
    /** The mean loss after each step so far; the last is the present one. */
    this.losses = [0];
    /** Its gradient, and how many rows get their own class. */
    this.grads = new Float64Array(graph.nodes.length);
    this.right = 0;
    this.training = 0;
    this.problem = "";
    this.measure();
    graph.run();

    const numbers = (/** @type {number[]} */ row) => row.map((x) => written(x, 3)).join(", ");
    $("row").append(
      ...data.rows.map(
        (row, i) =>
          new Option(
            `${i + 1}: (${numbers(row.slice(0, data.width))}) → ${numbers(row.slice(data.width))}`,
            String(i),
          ),
      ),
    );
    $("plot").hidden = !this.map.shown;
    $("plot").append(...this.map.axes());
    if (data.classes && this.map.shown)
      $("legend").append(...legend(Math.max(graph.outputs.length, 2)));
    $("row").oninput = () => this.choose(Number($("row").value));
    $("map").onclick = ({ offsetX, offsetY }) => this.choose(this.map.nearest(offsetX, offsetY));
  }

  /**
   * Put a row through the graph.
   * @param {number} row
   */
  choose(row) {
    this.row = row;
    this.problem = this.graph.attempt(() => this.graph.numbers.set(this.data.rows[row]));
    this.changed();
  }

  /** Run every row. That leaves the graph with its own inputs, and to be run again. */
  measure() {
    const { graph } = this;
    const { rows, threshold, classes } = this.data;
    const inputs = graph.numbers.slice(0, rows[0].length);
    const grads = new Float64Array(this.grads.length);
    let loss = 0;
    let right = 0;
    rows.forEach((row, i) => {
      graph.numbers.set(row);
      graph.run();
      loss += graph.value(graph.root);
      for (const node of graph.movable) grads[node] += graph.grads[node] / rows.length;
      right += Number(
        verdict(
          graph.outputs.map((term) => graph.numbers[term]),
          threshold,
        ).winner === classes?.[i],
      );
    });
    graph.numbers.set(inputs);
    this.grads = grads;
    this.right = right;
    this.losses[this.losses.length - 1] = loss / rows.length;
  }

  /**
   * Change the numbers as `Graph.attempt` does, and run every row again.
   * @param {() => void} change
   */
  attempt(change) {
    const problem = this.graph.attempt(() => {
      change();
      this.measure();
      if (!Number.isFinite(this.losses.at(-1)))
        throw new Refusal("that would make the loss inf or nan");
    });
    if (problem) this.graph.attempt(() => this.measure());
    return problem;
  }

  /**
   * Make a step and count it.
   * @param {() => void} move
   * @returns {string} why not, or ""
   */
  record(move) {
    this.losses.push(NaN);
    const problem = this.attempt(move);
    if (problem) this.losses.pop();
    this.problem = problem && `Training stopped: ${problem}. Try a smaller η, or Reset.`;
    return this.problem;
  }

  /** @param {number} rate */
  descend(rate) {
    this.record(() => this.graph.descend(rate, this.grads));
  }

  /** @param {number} rate */
  once(rate) {
    this.pause();
    this.descend(rate);
    this.changed();
  }

  /**
   * Start at a pace that the eye can follow, and speed up as learning slows.
   * @param {() => number} rate
   */
  train(rate) {
    let last = performance.now();
    let due = 1;
    let drawing = 0;
    const frame = () => {
      const now = performance.now();
      const pace = Math.min(70 + this.losses.length / 3, 1000);
      due = Math.min(due + ((now - last) / 1000) * pace, pace / 4);
      last = now;
      for (; due >= 1 && !this.problem && performance.now() - now < WORK_MS + drawing; due--)
        this.descend(rate());
      this.training =
        this.problem || !this.$("card").isConnected ? 0 : requestAnimationFrame(frame);
      const before = performance.now();
      this.changed();
      drawing = performance.now() - before;
    };
    this.problem = "";
    frame();
  }

  pause() {
    if (!this.training) return;
    cancelAnimationFrame(this.training);
    this.training = 0;
    this.changed();
  }

  reset() {
    this.row = this.data.first;
    this.losses = [0];
    this.problem = this.graph.attempt(() => this.measure());
  }

  /** @param {Stage} stage */
  show(stage) {
    const { $, losses } = this;
    const { rows, classes } = this.data;
    const loss = losses[losses.length - 1];
    $("train").textContent = this.training ? "Pause" : "Train";
    $("steps").textContent = (losses.length - 1).toLocaleString("en");
    $("loss").textContent = written(loss, 3);
    $("loss").setAttribute("value", String(loss));
    $("right").textContent = classes ? `${this.right} of ${rows.length} right` : "";
    $("right").classList.toggle("all", this.right === rows.length);
    $("row").value = String(this.row);
    $("edited").hidden = rows[this.row].every((x, i) => x === this.graph.numbers[i]);
    const target = rows[this.row].slice(this.data.width).map((x) => written(x, 3));
    const wanted = classes ? `class ${classes[this.row]}` : target.join(", ");
    $("edited").textContent = `Input edited. The target is still this row's: ${wanted}.`;
    drawCurve($("curve"), losses);
    this.map.draw([...stage.cells.values()]);
  }
}
