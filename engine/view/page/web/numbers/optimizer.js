// Updates a graph's weights by a rule that Python recorded. Each weight is a row of its tape.
/** @import { Method } from "../types.js" */
/** @import { Graph } from "./graph.js" */
import { Refusal, Tape } from "./tape.js";
import { pythonic, upTo } from "../text/writing.js";

/**
 * What runs again when a weight moves, and can refuse the move: a graph, or a trainer.
 * @typedef {{attempt: (change: () => void) => string}} Learner
 */

const LONGEST_TRAIL = 800;
export const RATE_RULE = "η must be a number that is not negative";

export class Optimizer {
  /** @type {Float64Array[]} the weights before each update so far, thinned out in a long run */
  trail = [];

  /** @param {Method} method @param {Graph} graph */
  constructor(method, graph, rate = method.rate, decay = 0) {
    this.method = method;
    this.graph = graph;
    this.rate = rate;
    this.decay = decay;
    this.steps = method.steps ?? 0;
    const varying = 2 + method.memories.length;
    this.tape = new Tape(method.program, graph.moved.length, upTo(varying));
    this.tape.strict = false; // `move` refuses what is not finite
    this.leaves = this.tape.columns.slice(0, varying + 3);
    this.memory = this.leaves.slice(2, varying);
    /** The new weights, and then the new memories. */
    this.results = method.results.map((term) => this.tape.columns[term]);
    method.memory?.forEach((numbers, k) => this.memory[k].set(numbers));
  }

  /** @param {number} rate @returns {string} why not, or "" */
  setRate(rate) {
    if (!(rate >= 0 && rate < Infinity)) return RATE_RULE;
    this.rate = rate;
    return "";
  }

  /** Work out the results, and move nothing yet. */
  propose(gradient = this.graph.gradient()) {
    const { graph, leaves } = this;
    graph.page.moved.forEach((term, i) => (leaves[0][i] = graph.numbers[term]));
    leaves[1].set(gradient);
    [this.steps + 1, this.rate, this.decay].forEach((x, k) => leaves.at(k - 3)?.fill(x));
    this.tape.run();
  }

  /** @param {number[]} [gradient] */
  move(gradient) {
    const { graph, results } = this;
    this.propose(gradient);
    results.forEach((column, k) => {
      const i = column.findIndex((x) => !Number.isFinite(x));
      if (i < 0) return;
      const name = graph.nodes[graph.moved[i] ?? -1]?.name ?? "a weight";
      const what = k ? `the ${this.method.memories[k - 1]} of ${name}` : name;
      throw new Refusal(`this update would make ${what} ${pythonic(column[i])}`);
    });
    graph.page.moved.forEach((term, i) => (graph.numbers[term] = results[0][i]));
  }

  /**
   * Make an update, by the graph's own gradient unless there is another way to find one.
   * @param {Learner} learner
   * @param {() => number[]} [gradient]
   * @returns {string} why not, or ""
   */
  step(learner, gradient) {
    const problem = learner.attempt(() => this.move(gradient?.()));
    if (problem) return problem;
    this.memory.forEach((column, k) => column.set(this.results[k + 1]));
    this.steps++;
    if (this.trail.push(this.leaves[0].slice()) > LONGEST_TRAIL)
      this.trail = this.trail.filter((_, i) => i < LONGEST_TRAIL / 4 || i % 3 === 0);
    return "";
  }

  /**
   * What `read` would give after an update, or why there can be none.
   * @template T
   * @param {Learner} learner
   * @param {() => T} read
   */
  preview(learner, read) {
    const before = this.graph.numbers.slice();
    const outcome = learner.attempt(() => this.move()) || read();
    learner.attempt(() => this.graph.numbers.set(before));
    return outcome;
  }
}

/**
 * A walk's state: its graph, and an optimizer whose η is lowered until it does not overshoot,
 * unless Python has stated it.
 * @param {Graph} graph
 * @param {Method} method
 */
export function walkOf(graph, method) {
  const optimizer = new Optimizer(method, graph);
  if (method.stated) return { graph, optimizer };
  const root = () => graph.value(graph.root);
  /** @param {number} rate */
  const falls = (rate) => {
    optimizer.rate = rate;
    return !graph.page.frozen && Number(optimizer.preview(graph, root)) < root();
  };
  optimizer.rate = [method.rate, 0.01, 0.001, 1e-4, 1e-5, 1e-6].find(falls) ?? method.rate;
  return { graph, optimizer };
}
