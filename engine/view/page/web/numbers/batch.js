// A graph's forward and backward pass, on any number of rows at once.
/** @import { Page } from "../types.js" */
import { addProducts, divided, entry, Refusal, stride, Tape, times } from "./tape.js";
import { filled, pythonic, sum, upTo } from "../text/writing.js";

/**
 * The chain rule along one edge: grad += upstream · local, for each row.
 * A weight has one gradient for all of the rows, so their shares add up in it.
 * @param {Float64Array} grad
 * @param {Float64Array} upstream
 * @param {Float64Array} local
 */
function passBack(grad, upstream, local) {
  const [n, dg, dl] = [upstream.length, stride(grad), stride(local)];
  // A plain product is quicker than `times`, and differs from it only where 0 meets inf or nan.
  if (dg && !dl && local[0] && Number.isFinite(local[0])) return addProducts(grad, local, upstream);
  let total = dg ? NaN : 0;
  if (!dg) for (let i = 0; i < n; i++) total += upstream[i] * local[i * dl];
  if (!Number.isNaN(total)) grad[0] += total;
  else for (let i = 0; i < n; i++) grad[i * dg] += times(upstream[i], local[i * dl]);
}

export class Batch {
  /**
   * @param {Page} page
   * @param {number} count  of rows
   * @param {number} width  the numbers in a row
   */
  constructor(page, count, width) {
    const { nodes } = page;
    this.page = page;
    this.nodes = nodes;
    this.rules = page.rules;
    this.root = nodes.length - 1;
    this.tape = new Tape(page, count, upTo(width));
    /** The values come first on the tape, and after this term only local derivatives. */
    this.lastValue = [...nodes, ...(page.trace?.extras ?? [])]
      .map(({ term }) => term)
      .concat(page.outputs)
      .reduce((a, b) => Math.max(a, b));
    const lengths = nodes.map((_, node) => this.values(node).length);
    /** With one row, `grads[node]` is that node's gradient. */
    this.grads = new Float64Array(sum(lengths));
    this.gradColumns = divided(this.grads, lengths);
    const leaves = new Map(
      nodes.map(({ term, inputs }, node) => [inputs.length ? -1 : term, node]),
    );
    /** The node of each term that an update moves. A weight that the root never uses has none. */
    this.moved = page.moved.map((term) => leaves.get(term));
  }

  /** @param {number} node */
  values(node) {
    return this.tape.columns[this.nodes[node].term];
  }

  /** @returns {number} the mean of the root over the rows */
  forward() {
    this.runTape(0, this.lastValue);
    const losses = this.values(this.root);
    return losses.reduce((a, b) => a + b) / losses.length;
  }

  /** Find the gradient of that mean, after `forward`. */
  backward() {
    const { nodes, gradColumns, root } = this;
    this.runTape(this.lastValue + 1, Infinity);
    this.grads.fill(0);
    gradColumns[root].fill(1 / gradColumns[root].length);
    for (let node = root; node >= 0; node--) {
      const { inputs, locals } = nodes[node];
      for (let place = 0; place < inputs.length; place++)
        passBack(gradColumns[inputs[place]], gradColumns[node], this.tape.columns[locals[place]]);
    }
  }

  /** What `backward` found for each term that an update moves. */
  gradient() {
    return this.moved.map((node) => (node === undefined ? 0 : this.gradColumns[node][0]));
  }

  /**
   * A refusal names the operation that the refused term is a part of, as in Python.
   * @param {number} first
   * @param {number} last
   */
  runTape(first, last) {
    try {
      this.tape.run(first, last);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { term, row, message } = error;
      const { rule, inputs } =
        this.nodes.find((v) => v.inputs.length && v.term >= term) ?? this.nodes[this.root];
      const given = inputs.map((input) => pythonic(entry(this.values(input), row)));
      throw new Refusal(filled(this.rules[rule].refusal, given, message), term, row);
    }
  }
}
