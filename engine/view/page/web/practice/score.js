// How the reader has done in one round of Predict.
/** @import { Step } from "../numbers/steps.js" */

export class Score {
  /** @type {Map<Step | number, boolean>} for each step or clicked node: was the first try right? */
  firstTries = new Map();
  /** Whether any answer was typed. Someone who only presses Reveal is not being marked. */
  hasTried = false;

  /**
   * Note a try, or a Reveal. Only the first at each question counts.
   * @param {Step | number} question
   * @param {"right" | "wrong" | "revealed"} outcome
   */
  note(question, outcome) {
    if (!this.firstTries.has(question)) this.firstTries.set(question, outcome === "right");
    this.hasTried ||= outcome !== "revealed";
  }

  get summary() {
    const right = [...this.firstTries.values()].filter(Boolean).length;
    return this.hasTried ? `${right} of ${this.firstTries.size} right at the first try.` : "";
  }
}
