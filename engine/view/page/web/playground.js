// The training panel: it keeps the pace, and shows the score, the rows and the charts.
/** @import { Find } from "./main.js" */
/** @import { Stage } from "./stage.js" */
/** @import { State } from "./state.js" */
import { curveKey, drawCurve } from "./curve.js";
import { findings } from "./findings.js";
import { InputMap, legend } from "./plane.js";
import { showSetup, wireSetup } from "./setup.js";
import { classOf } from "./trainer.js";
import { make, refill, written } from "./writing.js";

// Between two drawings, train for this much longer than one takes, so that controls still answer.
const WORK_MS = 10;
const REACH = 14; // pixels from its dot within which a click removes a row

export class Playground {
  /**
   * @param {State} state
   * @param {Find} $
   * @param {(refusal?: string) => void} changed  draws everything, and says why a change failed
   */
  constructor(state, $, changed) {
    this.state = state;
    this.$ = $;
    this.changed = changed;
    /** @type {InputMap | undefined} */
    this.map = undefined;
    /** @type {number[][]} the rows that the menu of examples has */
    this.listed = [];
    this.training = 0;
    /** Hears of each change of the settings. */
    this.onset = () => {};
    $("row").oninput = () => this.changed(state.choose(Number($("row").value)));
    $("map").onclick = ({ offsetX, offsetY }) => this.changed(this.click(offsetX, offsetY));
    wireSetup(this);
  }

  get trainer() {
    return this.state.trainer;
  }

  /** @param {Record<string, string>} changes */
  set(changes) {
    const { trainer } = this;
    const refusal = this.state.set(changes);
    if (trainer !== this.trainer) this.pause();
    this.changed(refusal);
    this.onset();
    return refusal;
  }

  /** The map of the present model and data. Its axes stay still while rows come and go. */
  currentMap() {
    const { $, trainer } = this;
    if (this.map?.graph === trainer.graph && this.map.data === trainer.data) return this.map;
    const map = new InputMap($("map"), trainer);
    $("plot").hidden = !map.shown;
    $("plot").replaceChildren($("map"), ...map.axes());
    const held = trainer.data.held.length > 0 && make("span", make("i.held"), "held out");
    refill($("legend"), ...(map.shown ? [...legend(trainer.model.classes), held] : []));
    return (this.map = map);
  }

  /**
   * Choose, add or remove the row at a pixel of the map.
   * @param {number} x
   * @param {number} y
   */
  click(x, y) {
    const { state, $ } = this;
    const { rows, held } = state.data;
    const map = this.currentMap();
    const tool = $("tool").value;
    if (!tool) return state.choose(map.nearest(rows, x, y));
    if (tool === "remove") {
      const at = map.nearest([...rows, ...held], x, y, REACH);
      if (at >= rows.length) return state.setRows(rows, held.toSpliced(at - rows.length, 1));
      return at < 0 ? "" : state.setRows(rows.toSpliced(at, 1));
    }
    const wanted = tool === "add" ? $("target").valueAsNumber : Number(tool);
    if (!Number.isFinite(wanted)) return "A new row needs a number as its target.";
    const target = rows[0].slice(2).map((_, k, all) => (all.length > 1 ? +(k === wanted) : wanted));
    return state.setRows([...rows, [...map.inputsAt(x, y), ...target]]);
  }

  once() {
    this.pause();
    this.changed(this.trainer.step());
  }

  /** Start at a pace that the eye can follow, and speed up as learning slows. */
  train() {
    const { trainer } = this;
    let last = performance.now();
    let due = 1;
    let drawing = 0;
    const frame = () => {
      const now = performance.now();
      const pace = Math.min(70 + trainer.steps / 3, 1000);
      due = Math.min(due + ((now - last) / 1000) * pace, pace / 4);
      last = now;
      for (; due >= 1 && !trainer.problem && performance.now() - now < WORK_MS + drawing; due--)
        trainer.step();
      const goesOn = !trainer.problem && this.$("card").isConnected;
      this.training = goesOn ? requestAnimationFrame(frame) : 0;
      const before = performance.now();
      this.changed();
      drawing = performance.now() - before;
    };
    trainer.problem = "";
    frame();
  }

  pause() {
    if (!this.training) return;
    cancelAnimationFrame(this.training);
    this.training = 0;
    this.changed();
  }

  /** @param {Stage} stage */
  show(stage) {
    const { $, state, trainer } = this;
    $("train").textContent = this.training ? "Pause" : "Train";
    $("steps").textContent = trainer.steps.toLocaleString("en");
    $("held").hidden = !state.data.held.length;
    this.showScore("rows", trainer.loss, $("loss"), $("right"));
    this.showScore("held", trainer.heldLosses[trainer.steps], $("held-loss"), $("held-right"));
    this.showExample();
    showSetup(this);
    // On a phone the panel, which says why training stopped, is far below.
    const stopped = $("card").dataset.layout === "narrow" && trainer.problem;
    refill($("seen"), stopped || findings(trainer));
    $("seen").classList.toggle("lone", trainer.lone === trainer.steps);
    const { earlier, run } = state;
    refill($("runs"), ...curveKey(earlier, run));
    drawCurve($("curve"), earlier, run);
    this.currentMap().draw(stage);
  }

  /**
   * @param {"rows" | "held"} part
   * @param {number} loss
   * @param {HTMLElement} number  where the loss goes,
   * @param {HTMLElement} count  and how many rows are right
   */
  showScore(part, loss, number, count) {
    const { length } = this.state.data[part];
    const right = length && this.state.model.classes ? this.trainer.right(part) : null;
    number.textContent = written(loss, 3);
    number.setAttribute("value", String(loss));
    count.textContent = right === null ? "" : `${right} of ${length} right`;
    count.classList.toggle("all", right === length);
  }

  showExample() {
    const { $ } = this;
    const { data, model, graph, row } = this.state;
    const numbers = (/** @type {number[]} */ xs) => xs.map((x) => written(x, 3)).join(", ");
    /** @param {number[]} xs @param {number} i */
    const option = (xs, i) => {
      const [inputs, target] = [xs.slice(0, model.width), xs.slice(model.width)].map(numbers);
      return new Option(`${i + 1}: (${inputs}) → ${target}`, String(i));
    };
    if (this.listed !== data.rows) $("row").replaceChildren(...data.rows.map(option));
    this.listed = data.rows;
    $("row").value = String(row);
    const example = data.rows[row];
    const wanted = model.classes
      ? `class ${classOf(example, model.width)}`
      : numbers(example.slice(model.width));
    $("edited").hidden = example.every((x, i) => x === graph.numbers[i]);
    $("edited").textContent = `Input edited. The target is still this row's: ${wanted}.`;
  }
}
