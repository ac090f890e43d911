// What a page adds when it has watched a function: the picture by variables, and the source.
/** @import { Column, Trace } from "../types.js" */
/** @import { Speech } from "../panel/notation.js" */
/** @import { Stepper } from "../card/stepper.js" */
import { Board } from "./board.js";
import { cellsIn, Readings } from "./grids.js";
import { Listing, pieceWith } from "./listing.js";
import { aboutStatement, changedComparison, slopesOnward, whyByVariables } from "./narration.js";
import { plainCell, statementOf } from "./statements.js";
import { moves } from "../panel/update.js";
import { make, refill } from "../text/writing.js";

const MOST_WIRES = 3000; // in a layer that is drawn unit by unit

export class Code {
  /** @type {WeakMap<Column, Column[]>} the picture of each layer that has been opened */
  layers = new WeakMap();

  /** @param {Stepper} stepper */
  constructor(stepper) {
    this.stepper = stepper;
    this.board = new Board(stepper.stage.camera);
    this.board.onplace = () => this.paintBoard();
    this.listing = new Listing(stepper.$("listing"));
  }

  /** @returns {Trace} */
  get trace() {
    return /** @type {Trace} */ (this.stepper.page.trace);
  }

  get readings() {
    return new Readings(this.stepper.painter, this.trace);
  }

  get hasSource() {
    return this.stepper.page.trace?.functions.some(({ text }) => text.length) ?? false;
  }

  /** The statement that the reader is at. In a picture of columns it goes by the step's nodes. */
  get piece() {
    const { step, byStatements } = this.stepper;
    if (byStatements) return statementOf(step)?.piece;
    const node = step.phase === "backward" ? step.edges[0]?.node : undefined;
    return pieceWith(this.trace.top, node ?? step.nodes.at(-1) ?? -1);
  }

  /** The columns of the layer that the reader has stepped into: its inputs, and its units. */
  get layer() {
    const { column } = this.stepper.step;
    if (!column || column.cells.length * column.cells[0].sources.length > MOST_WIRES) return null;
    const inputs = [...new Set(column.cells[0].sources)].map((source) => plainCell(source));
    const columns = this.layers.get(column) ?? [{ heading: "inputs", cells: inputs }, column];
    this.layers.set(column, columns);
    return columns;
  }

  /**
   * Put the level that the reader is at on the board.
   * @returns {boolean} whether it is another than before
   */
  buildBoard() {
    const level = statementOf(this.stepper.step)?.level ?? this.trace.top;
    if (level === this.board.level) return false;
    this.board.build(level, this.trace.tables, this.stepper.graph);
    return true;
  }

  paintBoard() {
    const { step, chosen } = this.stepper;
    const { piece, readings, trace } = this;
    if (chosen !== null) {
      const next = this.onward(chosen).filter(({ slope }) => slope !== 0);
      return this.board.paint(readings, undefined, [chosen, ...next.map(({ node }) => node)]);
    }
    const own = step.piece?.writes.flatMap(({ table }) => cellsIn(trace.tables[table]));
    this.board.paint(readings, piece, own ?? (step.cell ? [step.cell.value] : []));
  }

  /** Bring the statement's box into view, or between passes the first box. */
  follow() {
    const { board, piece } = this;
    if (this.stepper.chosen !== null) return;
    const { element } = board.drawings[piece?.writes.at(-1)?.box ?? 0] ?? {};
    for (const part of [element, element?.querySelector(".ringed")])
      if (part) board.camera.reveal(part);
  }

  /** Show the source, and say if it would now take another branch. */
  show() {
    const { $, page } = this.stepper;
    refill($("branch"), page.trace && changedComparison(this.readings));
    if (!this.hasSource) return;
    const { piece, trace } = this;
    const { pieces } = trace.top;
    // Between passes it shows the function that does most at the top level.
    const at = piece?.function ?? pieces[(pieces.length - 1) >> 1]?.function ?? 0;
    const longest = Math.max(...trace.functions.map(({ text }) => text.length));
    $("listing").style.setProperty("--lines", `${longest}`);
    this.listing.show(trace.functions[at].text, piece, this.readings);
  }

  /**
   * The next cells that have names at the reader's level, or outside it.
   * @param {number} start
   */
  onward(start) {
    const { graph, step } = this.stepper;
    const { depths } = this.trace;
    let depth = 0;
    for (let outer = statementOf(step)?.parent; outer; outer = outer.parent) depth++;
    const isNamed = (/** @type {number} */ node) =>
      node === graph.root || (depths[node] >= 0 && depths[node] <= depth);
    return slopesOnward(graph, start, isNamed);
  }

  /** @returns {Speech | undefined} for a chosen cell, or for a statement */
  speech() {
    const { step, chosen, say, graph, state } = this.stepper;
    if (chosen === null) {
      const { piece } = step;
      return (
        piece &&
        aboutStatement(say, step, piece, this.readings, Boolean(this.hasSource && piece.lines?.[1]))
      );
    }
    const { title, text, detail = [] } = whyByVariables(say, chosen, this.onward(chosen));
    if (graph.movable.includes(chosen) && !say.revealed.isOn)
      detail.push(make("h4", "Its update"), moves(say, state.optimizer, [chosen]));
    return { title, text, detail };
  }
}
