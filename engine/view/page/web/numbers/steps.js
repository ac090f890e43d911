// The steps of a pass, as a tree: an example or a statement holds layers, a layer units, and a
// unit edges.
/** @import { Cell, Column, Level, Piece } from "../types.js" */
/** @import { Edge, Graph } from "./graph.js" */
import { nodesOf } from "./cells.js";
import { sum } from "../text/writing.js";

/**
 * A step lasts from `start` until `end`.
 * @typedef {object} Step
 * @property {"start" | "forward" | "backward" | "update"} phase
 * @property {"whole" | "statement" | "example" | "column" | "cell" | "node" | "term" | "edge"} size
 * @property {number} [example]
 * @property {Piece} [piece]  a statement's,
 * @property {Level} [level]  and the level that it is in
 * @property {Column} [column]
 * @property {Cell} [cell]
 * @property {number} [term]  which of a neuron's products it adds
 * @property {number} [stage]  which stage of a cross-entropy it is; classes.js numbers them
 * @property {number[]} nodes  the nodes whose value or gradient it works out,
 * @property {Edge[]} edges  and the edges that it uses
 * @property {Step[]} parts
 * @property {Step} [parent]
 * @property {number} start
 * @property {number} end
 */

/** @param {Partial<Step>} fields @returns {Step} */
export function newStep(fields) {
  const none = { nodes: [], edges: [], parts: [], start: 0, end: 0 };
  return { phase: "forward", size: "whole", ...none, ...fields };
}

/**
 * One step over `parts`. A lone part needs no wrapping.
 * @param {Step[]} parts
 * @param {Partial<Step>} fields
 */
export function grouped(parts, fields) {
  if (parts.length < 2) return parts;
  const nodes = [...new Set(parts.flatMap((part) => part.nodes))];
  const edges = [...new Set(parts.flatMap((part) => part.edges))];
  return [newStep({ ...fields, parts, nodes, edges })];
}

/** What any pass has. columns.js and statements.js each fill `top` in their own way. */
export class Steps {
  /** @type {Step[]} */
  top = [];
  /** The example that goes first. */
  lead = 0;
  /** @type {Column[]} those of the picture */
  columns = [];
  /** @type {Map<number, Cell>} the cell that each result belongs to */
  owners = new Map();
  /** When the root gets its gradient of 1. */
  seeded = 0;

  /** @param {Graph} graph */
  constructor(graph) {
    this.graph = graph;
    /** When each value is known, and when each edge has been passed back along. */
    this.computed = graph.nodes.map(() => 0);
    this.passed = graph.nodes.map((node) => node.inputs.map(() => 0));
  }

  /**
   * The steps of a whole round.
   * @param {Step[]} steps  those of its forward and backward pass
   */
  round(steps) {
    const update = this.graph.movable.length ? [newStep({ phase: "update" })] : [];
    return [newStep({ phase: "start" }), ...steps, ...update];
  }

  /**
   * Whether a step has parts.
   * @param {Step} step
   */
  opens({ parts, piece }) {
    return parts.length > 0 || Boolean(piece && piece.first < piece.end);
  }

  /** @param {Step} step */
  partsOf(step) {
    return step.parts;
  }

  /**
   * Note that what one of the smallest steps works out is known once it ends.
   * @param {Step} step
   */
  finish({ size, nodes, edges, end }) {
    if (size === "node") this.computed[nodes[0]] = end;
    if (size === "edge") this.passed[edges[0].node][edges[0].place] = end;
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
   * The reverse of `route`.
   * @param {number[]} route
   * @returns {Step | undefined}
   */
  atRoute([first, ...inner]) {
    let step = this.top[first];
    for (const place of inner) step &&= this.partsOf(step)[place];
    return step;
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
