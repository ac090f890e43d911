// What Predict has revealed. Every picture, view and panel asks here before it shows a number.
/** @import { Step, Steps } from "../numbers/steps.js" */

export class Revealed {
  /** Whether Predict is on. While it is off, nothing is secret. */
  isOn = false;
  /** @type {number | null} the node whose gradient is being explained, in place of the step */
  chosen = null;
  /** Whether the answers of the step have been given. */
  stepIsGiven = true;
  /** @type {Set<number>} the clicked nodes whose gradients have been given out of turn */
  told = new Set();

  /** @param {Steps} steps */
  constructor(steps) {
    this.steps = steps;
    this.step = steps.top[0];
  }

  /**
   * Come to a step. What is revealed is then all that came before it, however one got here.
   * @param {Step} step
   * @param {boolean} hasQuestion
   */
  arrive(step, hasQuestion) {
    this.step = step;
    this.stepIsGiven = !hasQuestion;
    this.told.clear();
  }

  /** Give the answer that is being asked for, and no other. */
  reveal() {
    if (this.chosen === null) this.stepIsGiven = true;
    else this.told.add(this.chosen);
  }

  /** Whether a question is open. */
  get asking() {
    if (this.chosen !== null) return !this.hasGradient(this.chosen);
    return this.isOn && !this.stepIsGiven;
  }

  /** How far the pass has come. */
  get time() {
    return this.isOn && !this.stepIsGiven ? this.step.start : this.step.end;
  }

  /** @param {number} node */
  hasValue(node) {
    return !this.isOn || this.steps.computed[node] <= this.time;
  }

  /** Whether the forward pass is over. Before that, a local derivative could give a value away. */
  get hasAllValues() {
    return this.hasValue(this.steps.graph.root);
  }

  /** @param {number} node  all of whose gradient, and not just some shares */
  hasGradient(node) {
    const { steps, time } = this;
    if (!this.isOn || this.told.has(node)) return true;
    return time >= steps.seeded && steps.isComplete(node, time);
  }
}
