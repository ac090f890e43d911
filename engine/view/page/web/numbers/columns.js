// A pass through a picture of columns: layer by layer in a network, and else value by value.
/** @import { Column } from "../types.js" */
/** @import { Graph } from "./graph.js" */
/** @import { Step } from "./steps.js" */
import { nodesOf, valuesOf } from "./cells.js";
import { fullest } from "./rows.js";
import { grouped, newStep, Steps } from "./steps.js";

/** Its time counts the smallest steps. */
export class ColumnSteps extends Steps {
  /** @param {Graph} graph @param {number} [lead]  the example that goes first, layer by layer */
  constructor(graph, lead) {
    super(graph);
    const { page } = graph;
    const inputs = page.examples.map(([{ cells }]) => graph.numbersOf(valuesOf(cells)));
    this.lead = lead ?? fullest(inputs);
    this.order = [...new Set([this.lead, ...page.examples.keys()])];
    this.columns = this.order.flatMap((example) => page.examples[example]);
    // Each result belongs to the first cell that stands for it.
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
    const seed = seeded ? [newStep({ phase: "backward", nodes: [graph.root] })] : [];
    this.top = this.round([...forward, ...seed, ...backward]);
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

  /** @param {Step[]} steps @param {number} time @param {Step} [parent] @returns {number} */
  schedule(steps, time, parent) {
    for (const step of steps) {
      step.parent = parent;
      step.start = time;
      time = step.end = step.parts.length ? this.schedule(step.parts, time, step) : time + 1;
      this.finish(step);
      if (step.size === "whole" && step.phase === "backward") this.seeded = time;
    }
    return time;
  }
}
