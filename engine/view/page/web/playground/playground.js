// The training panel: it keeps the pace, and shows the score, the rows and the charts.
/** @import { Chart } from "../views/chart.js" */
/** @import { Find } from "../main.js" */
/** @import { Stage } from "../picture/stage.js" */
/** @import { State } from "../training/state.js" */
import { curveKey, drawCurve } from "./curve.js";
import { numberIn, objectionTo } from "../text/reading.js";
import { Adviser } from "../training/adviser.js";
import { hasSettled } from "../training/history.js";
import { legend } from "../views/field.js";
import { InputMap } from "../views/plane.js";
import { taskOfTraining } from "../numbers/rows.js";
import { Pace } from "./pace.js";
import { showSetup, wireSetup } from "./setup.js";
import { classWord, hasClassWords, hasTokenWords, tokenWord } from "../text/words.js";
import { make, refill, setText, upTo, written } from "../text/writing.js";

const REACH = 14; // pixels from its dot within which a click removes a row
const WRONG = "× "; // before a row in the list

/** @param {number[]} numbers */
function commaList(numbers) {
  return numbers.map((x) => written(x, 3)).join(", ");
}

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
    this.task = taskOfTraining(state.trainer);
    this.training = 0;
    this.adviser = new Adviser();
    /** @type {{trainer: unknown, steps: number} | undefined} where training paused by itself */
    this.settledAt = undefined;
    wireSetup(this);
  }

  get trainer() {
    return this.state.trainer;
  }

  /** @param {Record<string, string>} changes @param {boolean} [goesOn]  as for `State.set` */
  set(changes, goesOn) {
    const { trainer } = this;
    const refusal = this.state.set(changes, goesOn);
    if (trainer !== this.trainer) this.pause();
    this.changed(refusal);
    return refusal;
  }

  /** Whether training has paused by itself, and nothing has happened since. */
  get isSettled() {
    return this.settledAt?.trainer === this.trainer && this.settledAt.steps === this.trainer.steps;
  }

  /** The map of the present model and data. Its axes stay still while rows come and go. */
  currentMap() {
    const { trainer, map } = this;
    if (map?.graph === trainer.graph && map.data === trainer.data) return map;
    return (this.map = new InputMap(trainer));
  }

  /** @param {HTMLCanvasElement} canvas  the small one, or the large one */
  drawMap(canvas) {
    const chart = this.currentMap().draw(canvas, this.task, this.state.row);
    canvas.onclick = (click) => this.changed(this.click(chart, click));
  }

  /**
   * Choose, add or remove a row.
   * @param {Chart} chart
   * @param {MouseEvent} click
   */
  click(chart, click) {
    const { state, $ } = this;
    const { rows, held } = state.data;
    const points = this.currentMap().points(this.task.rows);
    const tool = $("tool").value;
    if (!tool) return state.choose(chart.nearest(points.slice(0, rows.length), click));
    if (tool === "remove") {
      const at = chart.nearest(points, click, REACH);
      if (at >= rows.length) return state.setRows(rows, held.toSpliced(at - rows.length, 1));
      return at < 0 ? "" : state.setRows(rows.toSpliced(at, 1));
    }
    const typed = tool === "add" ? $("target").value : tool;
    if (objectionTo(typed)) return `A new row needs a number as its target. ${objectionTo(typed)}`;
    const wanted = numberIn(typed);
    const target = rows[0].slice(2).map((_, k, all) => (all.length > 1 ? +(k === wanted) : wanted));
    return state.setRows([...rows, [...chart.pointAt(click), ...target]]);
  }

  once() {
    this.pause();
    this.changed(this.trainer.step());
  }

  /** Take steps until Pause, or until nothing more is changing. */
  train() {
    const { trainer } = this;
    const [pace, since] = [new Pace(), trainer.steps];
    const frame = () => {
      pace.train(trainer);
      if (hasSettled(trainer, since)) this.settledAt = { trainer, steps: trainer.steps };
      const goesOn = !trainer.problem && !this.isSettled && this.$("card").isConnected;
      this.training = goesOn ? requestAnimationFrame(frame) : 0;
      if (goesOn) pace.draw(this.changed, () => this.showProgress());
      else this.changed();
    };
    cancelAnimationFrame(this.training);
    this.settledAt = undefined;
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
    const { $, state } = this;
    const map = this.currentMap();
    this.task = taskOfTraining(this.trainer);
    $("plot").hidden = $("legend").hidden = !map.shown;
    refill($("legend"), ...legend(this.task, !map.isPlane));
    setText($("train"), this.training ? "Pause" : "Train");
    $("held").hidden = !state.data.held.length;
    $("clear").hidden = !state.rivals.length;
    this.showExample();
    showSetup(this);
    this.showAdvice();
    this.showProgress();
    map.drawTiles(stage);
  }

  /** The score, the loss chart and the small map. */
  showProgress() {
    const { $, state, trainer } = this;
    this.task = taskOfTraining(trainer);
    setText($("steps"), trainer.steps.toLocaleString("en"));
    this.showScore("rows", trainer.loss, $("loss"), $("right"));
    this.showScore("held", trainer.heldLosses[trainer.steps], $("held-loss"), $("held-right"));
    const { rivals, run } = state;
    refill($("runs"), ...curveKey(rivals, run));
    drawCurve($("losses"), $("loss-axes"), rivals, run);
    if (this.currentMap().shown) this.drawMap($("map"));
  }

  showAdvice() {
    const { $, state, trainer, adviser } = this;
    const now = performance.now();
    const advice = this.training ? adviser.steadily(state, now) : adviser.afresh(state, now);
    const buttons = advice?.cures.map(({ label }, i) => make("button", { value: i }, label));
    refill($("seen"), advice?.text);
    refill($("cures"), ...(buttons ?? []));
    $("advice").classList.toggle("lone", trainer.lone === trainer.steps);
  }

  /**
   * Apply one of the cures that are on offer.
   * @param {number} i
   */
  cure(i) {
    const cure = this.adviser.advice?.cures[i];
    this.pause();
    if (cure) this.set(cure.changes, Boolean(cure.goesOn));
  }

  /**
   * @param {"rows" | "held"} part
   * @param {number} loss
   * @param {HTMLElement} number  where the loss goes,
   * @param {HTMLElement} count  and how many rows are right
   */
  showScore(part, loss, number, count) {
    const rows = this.task.rows.filter(({ held }) => held === (part === "held"));
    const right = rows.filter(({ wrong }) => !wrong).length;
    setText(number, written(loss, 3));
    number.setAttribute("value", String(loss));
    setText(count, this.task.classes && rows.length ? `${right} of ${rows.length} right` : "");
    count.classList.toggle("all", right === rows.length);
  }

  /**
   * A row's inputs, as in "(0, 1)" or "the cat".
   * @param {number} i
   */
  inputsOf(i) {
    const { model } = this.state;
    const { inputs } = this.task.rows[i];
    if (!hasTokenWords(model)) return `(${commaList(inputs)})`;
    return inputs.map((token) => tokenWord(model, token)).join(" ");
  }

  /**
   * A row's target, as in "1", "0, 1" or "sat".
   * @param {number} i
   */
  targetOf(i) {
    const { model, data } = this.state;
    if (hasClassWords(model)) return classWord(model, this.task.rows[i].targets[0]);
    return commaList(data.rows[i].slice(model.width));
  }

  showExample() {
    const { $ } = this;
    const { data, model, graph, row } = this.state;
    const { rows } = this.task;
    /** @param {number} i */
    const option = (i) => new Option(`${i + 1}: ${this.inputsOf(i)} → ${this.targetOf(i)}`, `${i}`);
    if (this.listed !== data.rows) $("row").replaceChildren(...upTo(data.rows.length).map(option));
    this.listed = data.rows;
    for (const [i, item] of [...$("row").options].entries())
      if (item.text.startsWith(WRONG) !== rows[i].wrong)
        item.text = rows[i].wrong ? WRONG + item.text : item.text.replace(WRONG, "");
    $("row").value = String(row);
    const { targets } = rows[row];
    const wanted = model.classes ? `class ${classWord(model, targets[0])}` : commaList(targets);
    $("edited").hidden = data.rows[row].every((x, i) => x === graph.numbers[i]);
    setText($("edited"), `Input edited. The target is still this row's: ${wanted}.`);
  }
}
