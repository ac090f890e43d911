// The source of the function that is running, with its statement marked and its numbers beside it.
/** @import { Level, Piece } from "../types.js" */
/** @import { Readings } from "./grids.js" */
import { numberGrid } from "./grids.js";
import { make } from "../text/writing.js";

/**
 * The innermost statement that made a node.
 * @param {Level} level
 * @param {number} node
 * @returns {Piece | undefined}
 */
export function pieceWith({ pieces }, node) {
  const piece = pieces.find(({ first, end }) => first <= node && node < end);
  return (piece?.inner && pieceWith(piece.inner, node)) ?? piece;
}

/**
 * What a statement leaves in its variables and, going back, the gradients of those.
 * @param {Piece} piece
 * @param {Readings} readings
 */
export function numbersOf(piece, readings) {
  const { graph, painter, trace } = readings;
  return piece.writes.flatMap(({ table: at }) => {
    const table = trace.tables[at];
    const values = numberGrid(table, table.title, readings, readings.value, 1);
    if (!painter.moment.backward) return [values];
    const gradient = `∂${readings.name(graph.root)}/∂${table.title}`;
    return [values, numberGrid(table, gradient, readings, readings.gradient)];
  });
}

export class Listing {
  /** @type {string[]} */
  text = [];
  /** @type {HTMLElement[]} */
  rows = [];
  numbers = make("div.beside");

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
  }

  /**
   * @param {string[]} text  a function's lines
   * @param {Piece | undefined} piece  its statement that is running
   * @param {Readings} readings
   */
  show(text, piece, readings) {
    const { element, numbers } = this;
    if (text !== this.text) {
      this.text = text;
      this.rows = text.map((line) => make("div", make("code", line)));
      element.replaceChildren(...this.rows);
    }
    const [first, end] = piece?.lines ?? [0, 0];
    this.rows.forEach((row, k) => row.classList.toggle("marked", first <= k && k < end));
    const [top, bottom] = [this.rows[first], this.rows[end - 1]];
    if (!piece || !bottom) return numbers.remove();
    numbers.replaceChildren(...numbersOf(piece, readings));
    bottom.append(numbers);
    // It scrolls as little as will show the statement, and never moves the page around it.
    const lowest = bottom.offsetTop + bottom.offsetHeight - element.clientHeight + 24;
    element.scrollTop = Math.min(Math.max(element.scrollTop, lowest), top.offsetTop - 4);
  }
}
