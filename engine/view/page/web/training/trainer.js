// One run of training, step for step as `fit` does it.
/** @import { Data, Model } from "../types.js" */
/** @import { Optimizer } from "../numbers/optimizer.js" */
import { Batch } from "../numbers/batch.js";
import { Refusal } from "../numbers/tape.js";

const PRIME = 2 ** 31 - 1;

/**
 * Numbers between 0 and 1, from the generator that `fit` shuffles with.
 * @param {number} state
 */
export function generator(state) {
  return () => (state = (state * 48271) % PRIME) / 2 ** 31;
}

export class Trainer {
  /**
   * @param {Model} model
   * @param {Optimizer} optimizer  its graph holds the weights
   * @param {Data} data
   * @param {number} size  of a batch
   * @param {number} seed
   */
  constructor(model, optimizer, data, size, seed) {
    this.model = model;
    this.optimizer = optimizer;
    this.graph = optimizer.graph;
    this.data = data;
    this.size = size;
    this.random = generator(seed);
    /** The rows as this epoch has shuffled them, and how many of those it has used. */
    this.order = [...data.rows];
    this.used = 0;
    /** @type {Map<string, Batch>} kept from step to step, by their purpose and size */
    this.batches = new Map();

    /** The mean loss after each step so far; the last is the present one. */
    this.losses = [NaN];
    this.heldLosses = [NaN];
    /** @type {number[]} each η that has been used */
    this.rates = [];
    /** The step after which the last of them came into use. */
    this.rateSet = 0;
    /** The last step at which the reader changed something, and the last from their example. */
    this.touched = 0;
    this.lone = -1;
    /** @type {Float64Array | undefined} the starting numbers, if the reader has set a weight there */
    this.edited = undefined;
    /** @type {string[]} the kind of each finding that it had before any step */
    this.firstFaults = [];
    this.firstWeights = this.weights;
    this.problem = this.attempt(() => {});
  }

  /** The present numbers of the weights that it moves. */
  get weights() {
    return this.model.moved.map((term) => this.graph.numbers[term]);
  }

  get steps() {
    return this.losses.length - 1;
  }

  get loss() {
    return this.losses[this.steps];
  }

  /** Whether each step learns from all of the rows. */
  get isWhole() {
    return this.size >= this.data.rows.length;
  }

  get largestRate() {
    return Math.max(...this.rates);
  }

  /** The step since which the reader has changed nothing, not even η. */
  get steady() {
    const isNewRate = this.rates.at(-1) !== this.optimizer.rate;
    return Math.max(this.touched, isNewRate ? this.steps : this.rateSet);
  }

  /**
   * The batch that is kept for a purpose. Those of "rows" and "held" are always up to date.
   * @param {"rows" | "held" | "step"} purpose
   */
  batch(purpose, count = purpose === "step" ? this.size : this.data[purpose].length) {
    let batch = this.batches.get(purpose + count);
    batch ??= new Batch(this.model, count, this.data.rows[0].length);
    this.batches.set(purpose + count, batch);
    return batch;
  }

  /** @param {"rows" | "held" | "step"} purpose @param {number[][]} rows */
  meanLoss(purpose, rows) {
    const batch = this.batch(purpose, rows.length);
    batch.tape.setRows(rows);
    batch.tape.setShared(this.graph.numbers);
    return batch.forward();
  }

  measure() {
    const { rows, held } = this.data;
    this.losses[this.steps] = this.meanLoss("rows", rows);
    this.heldLosses[this.steps] = held.length ? this.meanLoss("held", held) : NaN;
    if (!Number.isFinite(this.loss)) throw new Refusal("that would make the loss inf or nan");
  }

  /** All of the rows, with the gradient of their mean loss, unless a derivative refuses them. */
  overAllRows() {
    const batch = this.batch("rows");
    return this.graph.attempt(() => batch.backward()) ? undefined : batch;
  }

  /**
   * Change the numbers as `Graph.attempt` does, and run every row again.
   * @param {() => void} change
   */
  attempt(change) {
    const problem = this.graph.attempt(() => {
      change();
      this.measure();
    });
    if (problem) this.graph.attempt(() => this.measure());
    return problem;
  }

  /**
   * Set weights, or inputs of the example.
   * @param {number[]} nodes
   * @param {number[]} numbers
   */
  edit(nodes, numbers) {
    const problem = this.attempt(() => this.graph.setNumbers(nodes, numbers));
    const areInputs = this.graph.termsOf(nodes).every((term) => term < this.model.width);
    if (problem || areInputs) return problem;
    this.touched = this.steps;
    if (!this.steps) this.edited = this.graph.numbers.slice();
    return "";
  }

  /**
   * Go on with other rows.
   * @param {number[][]} rows
   * @param {number[][]} held
   */
  setRows(rows, held) {
    const before = { ...this.data };
    this.batches.clear();
    const problem = this.attempt(() => Object.assign(this.data, { rows, held }));
    if (problem) this.attempt(() => Object.assign(this.data, before));
    else [this.order, this.used, this.touched] = [[...rows], 0, this.steps];
    return problem;
  }

  /** The next batch of rows. Each epoch shuffles them anew, as Fisher and Yates do. */
  deal() {
    const { order } = this;
    if (this.used >= order.length) this.used = 0;
    for (let i = this.used ? 0 : order.length - 1; i > 0; i--) {
      const j = Math.floor(this.random() * (i + 1));
      [order[i], order[j]] = [order[j], order[i]];
    }
    return order.slice(this.used, (this.used += this.size));
  }

  /** Learn from the next batch. */
  step() {
    return this.learn(() => {
      const rows = this.size < this.order.length ? this.deal() : null;
      if (rows) this.meanLoss("step", rows); // for all of the rows, `measure` has gone forward
      const batch = rows ? this.batch("step", rows.length) : this.batch("rows");
      batch.backward();
      return batch.gradient();
    });
  }

  /**
   * Make a step and count it.
   * @param {() => number[]} [gradient]  without one, it learns from the example in the graph
   * @returns {string} why not, or ""
   */
  learn(gradient) {
    const { optimizer, losses, heldLosses, rates } = this;
    if (rates.at(-1) !== optimizer.rate) {
      rates.push(optimizer.rate);
      this.rateSet = this.steps;
    }
    losses.push(NaN);
    const problem = optimizer.step(this, gradient);
    if (problem) heldLosses.length = --losses.length;
    else if (!gradient) this.touched = this.lone = this.steps;
    return (this.problem = problem && `Training stopped: ${problem}.`);
  }
}
