// A pass through a watched function, statement by statement.
/** @import { Cell, Column, Group, Level, Piece, Trace } from "../types.js" */
/** @import { Graph } from "../numbers/graph.js" */
/** @import { Step } from "../numbers/steps.js" */
import { nodesOf } from "../numbers/cells.js";
import { grouped, newStep, Steps } from "../numbers/steps.js";

/** @typedef {"forward" | "backward"} Way */

/**
 * A cell that is no neuron.
 * @param {number} value
 * @param {number[]} inside
 * @returns {Cell}
 */
export function plainCell(value, inside = []) {
  return { value, inside, sources: [], z: null, weights: [], bias: null, activation: "" };
}

/**
 * The statement that a step is, or is a part of.
 * @param {Step | undefined} step
 * @returns {Step | undefined}
 */
export function statementOf(step) {
  return !step || step.piece ? step : statementOf(step.parent);
}

/**
 * Each step at the top lasts for a time of 1, and the parts of a step share its time.
 * A function may be long, so a statement gets its parts only when it is stepped into.
 */
export class CodeSteps extends Steps {
  /** @param {Graph} graph @param {Trace} trace */
  constructor(graph, trace) {
    super(graph);
    this.trace = trace;
    this.groups = new Map(trace.groups.map((group) => [group.first, group]));
    /** When each of the trace's extras is known. */
    this.extrasComputed = trace.extras.map(() => 0);
    const forward = this.overLevel(trace.top, "forward");
    this.top = this.round([...forward, ...this.overLevel(trace.top, "backward")]);
    this.seeded = 1 + forward.length;
    this.share(this.top, 0, this.top.length);
  }

  /** @param {Level} level @param {Way} phase */
  overLevel(level, phase) {
    const pieces = level.pieces.filter(({ writes }) => writes.length);
    const steps = pieces.map((piece) => newStep({ phase, size: "statement", level, piece }));
    return phase === "forward" ? steps : steps.reverse();
  }

  /** @param {Step} step */
  partsOf(step) {
    const { piece } = step;
    if (piece && !step.parts.length) {
      const phase = step.phase === "forward" ? "forward" : "backward";
      step.parts = piece.inner ? this.overLevel(piece.inner, phase) : this.within(piece, phase);
      this.share(step.parts, step.start, step.end, step);
    }
    return step.parts;
  }

  /**
   * The parts of a statement that calls none of the user's functions.
   * @param {Piece} piece
   * @param {Way} phase
   */
  within(piece, phase) {
    const parts = this.stretches(piece).flatMap(({ cells, column }) => {
      for (const cell of cells)
        for (const node of nodesOf(cell))
          if (this.graph.nodes[node].inputs.length) this.owners.set(node, cell);
      const units = cells.flatMap((cell) => this.overCell(cell, { phase, column, cell }));
      return grouped(units, { phase, column, size: "column" });
    });
    // A lone part would only say again what the statement has said, unless it is a layer.
    const [first] = parts;
    if (parts.length === 1 && first.parts.length && !first.column) return first.parts;
    return phase === "forward" ? parts : parts.reverse();
  }

  /**
   * A piece's results in stretches: a layer, a softmax, or the work up to a value that is kept.
   * @param {Piece} piece
   */
  stretches({ first, end }) {
    const { nodes, uses } = this.graph;
    /** @type {{cells: Cell[], column?: Column}[]} */
    const stretches = [];
    /** @type {number[]} */
    let pending = [];
    const close = () => {
      if (pending.length)
        stretches.push({ cells: [plainCell(pending[pending.length - 1], pending.slice(0, -1))] });
      pending = [];
    };
    for (let node = first; node < end; node++) {
      /** @type {Group | undefined} */
      const group = this.groups.get(node);
      if (group && group.end <= end) {
        close();
        if (group.column) stretches.push({ cells: group.column.cells, column: group.column });
        else pending = this.resultsIn(group);
        close();
        node = group.end - 1;
      } else if (nodes[node].inputs.length) {
        pending.push(node);
        if (this.trace.depths[node] >= 0 || uses[node].some((edge) => edge.node >= end)) close();
      }
    }
    close();
    return stretches;
  }

  /** @param {{first: number, end: number}} span */
  resultsIn({ first, end }) {
    const results = [];
    for (let node = first; node < end; node++)
      if (this.graph.nodes[node].inputs.length) results.push(node);
    return results;
  }

  /**
   * Divide a stretch of time between some steps.
   * @param {Step[]} steps
   * @param {number} start
   * @param {number} end
   * @param {Step} [parent]
   */
  share(steps, start, end, parent) {
    const at = (/** @type {number} */ i) =>
      i === steps.length ? end : start + (i * (end - start)) / steps.length;
    steps.forEach((step, i) => {
      [step.parent, step.start, step.end] = [parent, at(i), at(i + 1)];
      if (step.piece) this.finishStatement(step, step.piece);
      else if (step.parts.length) this.share(step.parts, step.start, step.end, step);
      else this.finish(step);
    });
  }

  /** @param {Step} step @param {Piece} piece */
  finishStatement({ phase, end }, piece) {
    for (const node of this.resultsIn(piece)) {
      if (phase === "forward") this.computed[node] = end;
      else this.passed[node].fill(end);
    }
    if (phase !== "forward") return;
    for (const { table } of piece.writes)
      for (const cell of this.trace.tables[table].rows.flat())
        if (typeof cell === "number" && cell < 0) this.extrasComputed[-1 - cell] = end;
  }
}
