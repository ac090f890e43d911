// One row's graph, edge by edge: what each passes back, and the paths that they form.
/** @import { Cell, Column, Page } from "../types.js" */
import { Batch } from "./batch.js";
import { nodesOf } from "./cells.js";
import { entry, Refusal, Tape, times } from "./tape.js";
import { sum } from "../text/writing.js";

/** @typedef {{node: number, place: number}} Edge  into `node`, from its input at `place` */
/** @typedef {{edges: Edge[], product: number}} Path */

export class Graph extends Batch {
  /** @param {Page} page */
  constructor(page) {
    super(page, 1, 0);
    const { nodes } = page;
    /** Each term's number. The weights in here are the only ones that the page has. */
    this.numbers = this.tape.numbers;
    this.start = this.numbers.slice();
    /** The nodes that an update moves. */
    this.movable = this.moved.filter((node) => node !== undefined);

    /** @type {Edge[][]} the edges that leave each node, in the order of the backward pass */
    this.uses = nodes.map(() => []);
    for (let node = this.root; node >= 0; node--) {
      nodes[node].inputs.forEach((input, place) => this.uses[input].push({ node, place }));
    }
    this.run();
  }

  /** @param {number} node */
  value(node) {
    return this.numbers[this.nodes[node].term];
  }

  /** @param {number[]} nodes */
  numbersOf(nodes) {
    return nodes.map((node) => this.value(node));
  }

  /** @param {number[]} nodes  leaves @param {number[]} numbers */
  setNumbers(nodes, numbers) {
    this.termsOf(nodes).forEach((term, i) => (this.numbers[term] = numbers[i]));
  }

  /** @param {number[]} nodes */
  termsOf(nodes) {
    return nodes.map((node) => this.nodes[node].term);
  }

  /**
   * A way to ask what some terms would be if the `given` ones had the numbers of each point.
   * @param {number[]} given
   * @param {number[][]} points
   */
  probe(given, points) {
    const columnsOf = this.probeColumns(given, points);
    return (/** @type {number[]} */ terms, numbers = this.numbers) => {
      const columns = columnsOf(terms, numbers);
      return points.map((_, i) => columns.map((column) => entry(column, i)));
    };
  }

  /**
   * The same, but it answers with a column for each term, which is much quicker for many terms.
   * @param {number[]} given
   * @param {number[][]} points
   */
  probeColumns(given, points) {
    const tape = new Tape(this.page, points.length, given);
    tape.strict = false;
    tape.setRows(points);
    return (/** @type {number[]} */ terms, numbers = this.numbers) => {
      tape.setShared(numbers);
      tape.run(0, Math.max(...terms));
      return terms.map((term) => tape.columns[term]);
    };
  }

  /**
   * The first cross-entropy in an example's picture.
   * @param {Column[]} columns
   */
  crossEntropyIn(columns) {
    const nodes = columns.flatMap(({ cells }) => cells.flatMap(nodesOf));
    return nodes.find((node) => this.nodes[node].chances);
  }

  /**
   * The edge from each neuron's sum to its output, if the one leads only and straight to the other.
   * @param {Cell[]} cells
   */
  activationEdges(cells) {
    return cells.flatMap(({ z, value }) => {
      const uses = z === null ? [] : this.uses[z];
      return uses.length === 1 && uses[0].node === value ? uses : [];
    });
  }

  /** @param {Edge} edge */
  source({ node, place }) {
    return this.nodes[node].inputs[place];
  }

  /** @param {Edge} edge */
  local({ node, place }) {
    return this.numbers[this.nodes[node].locals[place]];
  }

  /**
   * What the backward pass sends along an edge.
   * @param {Edge} edge
   */
  share(edge) {
    return times(this.grads[edge.node], this.local(edge));
  }

  /**
   * The edges into a node that carry a gradient: a constant needs none.
   * @param {number} node
   */
  edgesInto(node) {
    const edges = this.nodes[node].inputs.map((_, place) => ({ node, place }));
    return edges.filter((edge) => this.nodes[this.source(edge)].kind !== "constant");
  }

  /**
   * Whether a node is used more than once, so that its gradient is a sum of shares.
   * @param {number} node
   */
  isShared(node) {
    return this.uses[node].length > 1;
  }

  /** Forward and backward, from the leaves as they are now. */
  run() {
    this.forward();
    this.backward();
  }

  /**
   * Do something to the numbers, but undo it if an operation refuses them.
   * @param {() => void} change
   * @returns {string} the refusal, or ""
   */
  attempt(change) {
    const before = this.numbers.slice();
    try {
      change();
      this.run();
      return "";
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.numbers.set(before);
      this.run();
      return error.message;
    }
  }

  /**
   * Some nodes, and all that they lead to.
   * @param {number[]} starts
   * @param {(edge: Edge) => boolean} open  which edges lead on
   */
  onward(starts, open = () => true) {
    const reached = new Set(starts);
    for (const node of reached)
      for (const edge of this.uses[node]) if (open(edge)) reached.add(edge.node);
    return reached;
  }

  /**
   * Edges with a slope of 0 that between them close every path from `starts` to the root, or none
   * if a path is open. They are the first met from one end or the other, whichever are fewer.
   * @param {number[]} starts
   */
  barrier(starts) {
    const open = this.onward(starts, (edge) => this.local(edge) !== 0);
    if (open.has(this.root)) return [];

    const felt = new Set([this.root]);
    for (const node of felt)
      for (const edge of this.edgesInto(node))
        if (this.local(edge) !== 0) felt.add(this.source(edge));
    const edges = [...this.onward(starts)].flatMap((node) => this.uses[node]);
    const first = edges.filter((edge) => open.has(this.source(edge)) && !open.has(edge.node));
    const last = edges.filter((edge) => felt.has(edge.node) && !felt.has(this.source(edge)));
    return (first.length < last.length ? first : last).sort((a, b) => a.node - b.node);
  }

  /**
   * The paths from `start` to the root: their number, their edges, the `most` largest, and the
   * sum of the rest.
   * They may be countless, so each node keeps only the best few that lead on from it.
   * @param {number} start
   * @param {number} most
   */
  paths(start, most) {
    const reached = this.onward([start]);

    /** @typedef {{product: number, edge?: Edge, rest?: Trail}} Trail */
    /** @type {Trail[][]} */
    const best = [];
    const [counts, rests] = [0, 0].map(() => new Float64Array(this.nodes.length));
    best[this.root] = [{ product: 1 }];
    counts[this.root] = 1;
    for (const node of [...reached].sort((a, b) => b - a).slice(1)) {
      /** @type {Trail[]} */
      const onward = [];
      for (const edge of this.uses[node])
        for (const rest of best[edge.node])
          onward.push({ edge, rest, product: times(this.local(edge), rest.product) });
      onward.sort((a, b) => Math.abs(b.product) - Math.abs(a.product));
      best[node] = onward.slice(0, most);
      rests[node] = sum(onward.slice(most).map(({ product }) => product));
      for (const edge of this.uses[node]) {
        counts[node] += counts[edge.node];
        rests[node] += times(this.local(edge), rests[edge.node]);
      }
    }
    const edges = [...reached].flatMap((node) => this.uses[node]);
    const largest = best[start].map((trail) => {
      /** @type {Path} */
      const path = { edges: [], product: trail.product };
      for (let on = trail; on.edge && on.rest; on = on.rest) path.edges.push(on.edge);
      return path;
    });
    return { count: counts[start], edges, largest, rest: rests[start] };
  }
}
