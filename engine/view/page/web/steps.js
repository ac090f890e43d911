// The steps of a pass, as a tree: an example holds layers, a layer units, and a unit edges.
/** @import { Cell, Column } from "./types.js" */
/** @import { Edge, Graph } from "./graph.js" */
import { nodesOf, valuesOf } from "./cells.js";
import { fullest } from "./rows.js";
import { sum } from "./writing.js";

/**
 * Time counts the smallest steps, and a step lasts from `start` until `end`.
 * @typedef {object} Step
 * @property {"start" | "forward" | "backward" | "update"} phase
 * @property {"whole" | "example" | "column" | "cell" | "node" | "term" | "edge"} size
 * @property {number} [example]
 * @property {Column} [column]
 * @property {Cell} [cell]
 * @property {number} [term]  which of a neuron's products it adds
 * @property {number} [stage]  which stage of a cross-entropy it is; softmax.js numbers them
 * @property {number[]} nodes  the nodes whose value or gradient it works out,
 * @property {Edge[]} edges  and the edges that it uses
 * @property {Step[]} parts
 * @property {Step} [parent]
 * @property {number} start
 * @property {number} end
 */

/** @param {Partial<Step>} fields @returns {Step} */
function newStep(fields) {
  const none = { nodes: [], edges: [], parts: [], start: 0, end: 0 };
  return { phase: "forward", size: "whole", ...none, ...fields };
}

/**
 * One step over `parts`. A lone part needs no wrapping.
 * @param {Step[]} parts
 * @param {Partial<Step>} fields
 */
function grouped(parts, fields) {
  if (parts.length < 2) return parts;
  const nodes = [...new Set(parts.flatMap((part) => part.nodes))];
  const edges = [...new Set(parts.flatMap((part) => part.edges))];
  return [newStep({ ...fields, parts, nodes, edges })];
}

export class Steps {
  /** @param {Graph} graph @param {number} [lead]  the example that goes first, layer by layer */
  constructor(graph, lead) {
    const { page } = graph;
    const inputs = page.examples.map(([{ cells }]) => graph.numbersOf(valuesOf(cells)));
    this.graph = graph;
    this.lead = lead ?? fullest(inputs);
    this.order = [...new Set([this.lead, ...page.examples.keys()])];
    this.columns = this.order.flatMap((example) => page.examples[example]);
    /**
     * Each result belongs to the first cell that stands for it.
     * @type {Map<number, Cell>}
     */
    this.owners = new Map();
    for (const cell of this.columns.flatMap((column) => column.cells)) {
      for (const node of nodesOf(cell)) {
        const isResult = graph.nodes[node].inputs.length > 0;
        if (isResult && !this.owners.has(node)) this.owners.set(node, cell);
      }
    }
    const results = [...this.owners.keys()].sort((a, b) => a - b);
    const forward = page.network
      ? this.throughNetwork(page.examples, "forward")
      : results.flatMap((node) => grouped(this.computing(node, {}), { size: "cell" }));
    const backward = page.network
      ? this.throughNetwork(page.examples, "backward")
      : results.reverse().flatMap((node) => this.passingBack(node, {}));
    const seeded = graph.nodes[graph.root].kind !== "constant";
    this.top = [
      newStep({ phase: "start" }),
      ...forward,
      ...(seeded ? [newStep({ phase: "backward", nodes: [graph.root] })] : []),
      ...backward,
      ...(graph.movable.length ? [newStep({ phase: "update" })] : []),
    ];

    /** When each value is known, and when each edge has been passed back along. */
    this.computed = graph.nodes.map(() => 0);
    this.passed = graph.nodes.map((node) => node.inputs.map(() => 0));
    this.seeded = 0;
    this.schedule(this.top, 0);
    // A node that is out of the picture passes its gradient on as soon as it has it.
    for (let node = graph.root; node >= 0; node--) {
      if (this.owners.has(node)) continue;
      const times = graph.uses[node].map((edge) => this.passed[edge.node][edge.place]);
      this.passed[node].fill(times.reduce((a, b) => Math.max(a, b), 0));
    }
  }

  /** @param {Column[][]} examples @param {"forward" | "backward"} phase */
  throughNetwork(examples, phase) {
    /** @type {<T>(items: T[]) => T[]} */
    const ordered = (items) => (phase === "forward" ? items : [...items].reverse());
    /** @param {Column} column @param {number} [example] */
    const overColumn = (column, example) => {
      const where = { phase, example, column };
      const parts = column.cells.flatMap((cell) => this.overCell(cell, { ...where, cell }));
      return grouped(parts, { ...where, size: "column" });
    };
    // The examples meet in the last column. The first goes layer by layer, the rest at a stroke.
    const each = this.order.flatMap((example, i) => {
      const parts = ordered(examples[example].slice(0, -1)).flatMap((c) => overColumn(c, example));
      return i ? grouped(parts, { phase, example, size: "example" }) : parts;
    });
    const meeting = overColumn(examples[this.lead][examples[this.lead].length - 1]);
    return ordered([each, meeting]).flat();
  }

  /** @param {Cell} cell @param {Partial<Step>} where */
  overCell(cell, where) {
    const results = nodesOf(cell).filter((node) => this.owners.get(node) === cell);
    if (where.phase === "backward") {
      const parts = results.reverse().flatMap((node) => this.passingBack(node, where));
      return grouped(parts, { ...where, size: "cell" });
    }
    const parts = results.flatMap((node) => {
      const terms = (node === cell.z ? cell.weights : []).map((weight, term) => {
        const edges = this.graph.uses[weight].filter((edge) => edge.node === node);
        return newStep({ ...where, size: "term", term, nodes: [node], edges });
      });
      return [...terms, ...this.computing(node, where)];
    });
    return grouped(parts, { ...where, size: "cell" });
  }

  /**
   * The steps that work a value out: one, or the four stages of a cross-entropy.
   * @param {number} node
   * @param {Partial<Step>} where
   */
  computing(node, where) {
    const whole = { ...where, nodes: [node], edges: this.graph.edgesInto(node) };
    if (!this.graph.nodes[node].chances) return [newStep({ ...whole, size: "node" })];
    return [1, 2, 3, 4].map((stage) =>
      newStep({ ...whole, stage, size: stage < 4 ? "term" : "node" }),
    );
  }

  /** @param {number} node @param {Partial<Step>} where */
  passingBack(node, where) {
    return this.graph.edgesInto(node).map((edge) => {
      const nodes = [this.graph.source(edge)];
      return newStep({ ...where, phase: "backward", size: "edge", nodes, edges: [edge] });
    });
  }

  /** @param {Step[]} steps @param {number} time @param {Step} [parent] @returns {number} */
  schedule(steps, time, parent) {
    for (const step of steps) {
      step.parent = parent;
      step.start = time;
      time = step.end = step.parts.length ? this.schedule(step.parts, time, step) : time + 1;
      if (step.size === "node") this.computed[step.nodes[0]] = time;
      if (step.size === "edge") this.passed[step.edges[0].node][step.edges[0].place] = time;
      if (step.size === "whole" && step.phase === "backward") this.seeded = time;
    }
    return time;
  }

  /**
   * The place of a step among its siblings, after those of the steps that hold it.
   * @param {Step} step
   * @returns {number[]}
   */
  route(step) {
    const { parent } = step;
    return parent ? [...this.route(parent), parent.parts.indexOf(step)] : [this.top.indexOf(step)];
  }

  /**
   * The step after (1) or before (-1), leaving the parent at either end.
   * @param {Step} step
   * @param {number} way
   * @returns {Step | undefined}
   */
  beside(step, way) {
    const siblings = step.parent?.parts ?? this.top;
    return siblings[siblings.indexOf(step) + way] ?? (step.parent && this.beside(step.parent, way));
  }

  /**
   * The edges along which a node has had a share by `time`.
   * @param {number} node
   * @param {number} time
   */
  received(node, time) {
    return this.graph.uses[node].filter((edge) => this.passed[edge.node][edge.place] <= time);
  }

  /** @param {number} node @param {number} time */
  isComplete(node, time) {
    return this.received(node, time).length === this.graph.uses[node].length;
  }

  /**
   * A node's gradient so far, or null before any has reached it.
   * @param {number} node
   * @param {number} time
   */
  gradient(node, time) {
    if (time < this.seeded || this.graph.nodes[node].kind === "constant") return null;
    if (node === this.graph.root) return 1;
    const edges = this.received(node, time);
    return edges.length ? sum(edges.map((edge) => this.graph.share(edge))) : null;
  }
}
