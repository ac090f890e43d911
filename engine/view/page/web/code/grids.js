// A variable's cells, in its own shape, for the source and for the panel.
/** @import { Table, Trace } from "../types.js" */
/** @import { Painter } from "../picture/paint.js" */
import { shade } from "../picture/paint.js";
import { CodeSteps } from "./statements.js";
import { wordAt } from "../text/words.js";
import { brief, largest, make, written } from "../text/writing.js";

/** @typedef {(cell: number) => number | null} Reading  null for a number that is not known yet */

const MOST_WRITTEN = 8; // columns of a matrix whose numbers are written, and not only coloured
const MOST_IN_FULL = 4; // columns of one whose numbers have all of their digits

/** The numbers of cells at the painter's moment. A cell is a node or, below 0, an extra. */
export class Readings {
  /** @param {Painter} painter @param {Trace} trace */
  constructor(painter, trace) {
    this.painter = painter;
    this.graph = painter.graph;
    this.trace = trace;
  }

  /** @param {number} cell */
  name(cell) {
    const { name } = cell < 0 ? this.trace.extras[-1 - cell] : this.graph.nodes[cell];
    return name || written(this.number(cell), this.graph.page.digits);
  }

  /**
   * What it holds once the forward pass is over.
   * @param {number} cell
   */
  number(cell) {
    const { graph, trace } = this;
    return cell < 0 ? graph.numbers[trace.extras[-1 - cell].term] : graph.value(cell);
  }

  /** @type {Reading} */
  value = (cell) => {
    const { steps, moment } = this.painter;
    if (cell >= 0) return this.painter.value(cell);
    const when = steps instanceof CodeSteps ? steps.extrasComputed[-1 - cell] : 0;
    return when <= moment.time ? this.number(cell) : null;
  };

  /** @type {Reading} an extra does not lead to the root, so its gradient is 0 */
  gradient = (cell) => (cell < 0 ? 0 : this.painter.gradient(cell));
}

/** @param {Table} table */
export function cellsIn(table) {
  return table.rows.flat().filter((cell) => typeof cell === "number");
}

/**
 * A table under its name.
 * @param {Table} table
 * @param {string} caption
 * @param {Readings} readings
 * @param {Reading} read
 * @param {number} least  the smallest size that may get the deepest colour
 */
export function numberGrid(table, caption, readings, read, least = 0) {
  const { digits } = readings.painter.stage.notation;
  const columns = table.rows[0].length;
  const isRow = table.rows.length === 1;
  const isWritten = isRow || columns <= MOST_WRITTEN;
  const numbers = new Map(cellsIn(table).map((cell) => [cell, read(cell)]));
  const most = Math.max(least, largest([...numbers.values()].map((x) => x ?? 0)));
  const cells = table.rows.flat().map((cell) => {
    if (typeof cell === "string") return make("span", isWritten && cell);
    const x = numbers.get(cell) ?? null;
    const word = cell >= 0 && read === readings.value && wordAt(readings.graph, cell);
    const full = word || (x === null ? "?" : written(x, digits));
    const text = word || x === null || columns <= MOST_IN_FULL ? full : brief(x);
    const about = { value: x ?? "", title: `${readings.name(cell)}: ${full}` };
    const element = make("data", about, cell >= 0 && { "data-node": cell }, isWritten && text);
    shade(element, word ? null : x, most);
    return element;
  });
  const kind = isRow ? "row" : isWritten ? "written" : "squares";
  const heading = make("figcaption", make("b", caption), ` ${table.shape}`);
  const body = make(`div.${kind}`, { style: `--columns:${columns}` }, ...cells);
  return make("figure.grid", { "aria-label": caption }, heading, body);
}
