// Predict's place in the panel: the question, the field for its answer, and the mark.
/** @import { Step } from "../numbers/steps.js" */
/** @import { Mark } from "../practice/marking.js" */
/** @import { Stepper } from "./stepper.js" */
import { marked } from "../practice/marking.js";
import { questionAt, questionOf } from "../practice/questions.js";
import { Score } from "../practice/score.js";
import { refill, written } from "../text/writing.js";

export class Quiz {
  score = new Score();
  /** @type {Mark | undefined} how the last try at this question was marked */
  mark;
  /** The text of that try. */
  tried = "";

  /** @param {Stepper} stepper */
  constructor(stepper) {
    this.stepper = stepper;
    const { optimizer } = stepper.state;
    /** The optimizer as it was when the present question was put. */
    this.asked = { optimizer, steps: optimizer.steps, rate: optimizer.rate };
  }

  /** It is about the clicked value, or else the step. A gradient already given is not asked for. */
  get question() {
    const { say, step, chosen, state, revealed } = this.stepper;
    if (!revealed.isOn) return undefined;
    if (chosen === null) return questionAt(say, step, state.optimizer);
    return revealed.asking || revealed.told.has(chosen) ? questionOf(say, chosen) : undefined;
  }

  /** Turn to another question. */
  clear() {
    this.mark = undefined;
    this.tried = this.stepper.$("guess").value = "";
  }

  /** @param {Step} step  whose question is open again, even if it has been answered before */
  arriveAt(step) {
    const { revealed, say, state } = this.stepper;
    revealed.arrive(step, revealed.isOn && Boolean(questionAt(say, step, state.optimizer)));
    this.clear();
  }

  /** Other numbers make other questions, so the score starts anew as well. */
  askAfresh() {
    this.arriveAt(this.stepper.step);
    this.score = new Score();
  }

  /** An update or a new run changes every answer. Another η changes only that of the update. */
  followOptimizer() {
    const { state, step } = this.stepper;
    const { optimizer } = state;
    const { steps, rate } = optimizer;
    const before = this.asked;
    this.asked = { optimizer, steps, rate };
    if (before.optimizer !== optimizer || before.steps !== steps) this.askAfresh();
    else if (before.rate !== rate && step.phase === "update") this.arriveAt(step);
  }

  /** Mark what has been typed. A right answer reveals the working. */
  check() {
    const { $, revealed, step, chosen } = this.stepper;
    const { question } = this;
    if (!question || !revealed.asking) return;
    this.tried = $("guess").value;
    this.mark = marked(this.tried, question);
    if (this.mark.outcome !== "unmarked") this.score.note(chosen ?? step, this.mark.outcome);
    if (this.mark.outcome === "right") revealed.reveal();
    else $("guess").select();
  }

  /** Reveal is the nearest button, so an answer that has been typed is marked first. */
  giveUp() {
    const { $, revealed, step, chosen } = this.stepper;
    if ($("guess").value.trim() && $("guess").value !== this.tried) return this.check();
    this.score.note(chosen ?? step, "revealed");
    this.mark = undefined;
    revealed.reveal();
  }

  show() {
    const { $, revealed, steps, step, chosen, say } = this.stepper;
    const { question, mark } = this;
    const isOver = chosen === null && !revealed.asking && !steps.beside(step, 1);
    refill($("tally"), revealed.isOn && isOver && this.score.summary);
    $("question").hidden = !question;
    $("card").classList.toggle("predicting", Boolean(question));
    if (!question) return;
    const isRight = mark?.outcome === "right";
    refill($("asked"), question.asked);
    refill($("given"), question.given);
    refill($("verdict"), mark?.text);
    $("question").dataset.outcome = mark?.outcome ?? "";
    $("guess").readOnly = !revealed.asking;
    $("check").ariaDisabled = String(!revealed.asking);
    if (!revealed.asking && !isRight) $("guess").value = written(question.answer, say.digits);
  }
}
