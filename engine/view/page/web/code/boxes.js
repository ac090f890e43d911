// One box of the picture by variables: its title, and a tile for each cell.
/** @import { Box, Table } from "../types.js" */
/** @import { Graph } from "../numbers/graph.js" */
/** @import { Readings } from "./grids.js" */
import { cellsIn } from "./grids.js";
import { shade } from "../picture/paint.js";
import { classesOf } from "../numbers/classes.js";
import { classMark, hasClassWords, longestMark, wordAt } from "../text/words.js";
import { brief, largest, make, written } from "../text/writing.js";

/**
 * @typedef {{cell: number, element: HTMLElement, looks: string}} Tile
 * @typedef {Box & Looks} Drawing
 */

/**
 * @typedef {object} Looks
 * @property {Table} of
 * @property {HTMLElement} element
 * @property {Tile[]} tiles
 * @property {HTMLElement} title
 * @property {number} spare  the room that its title may need beyond what it says now,
 * @property {number} least  and with that the room that the title needs
 * @property {boolean} worded  whether its cells hold words
 * @property {HTMLElement} [answer]  the predicted class's word, if its cells are the logits
 */

export const LETTER = 7; // pixels that one takes,
export const ROW_NAMES = 18; // and that the numbers of a loop's passes take

/**
 * The word for the class that a playground's model finds likeliest.
 * @param {Graph} graph
 */
function prediction(graph) {
  const best = classesOf(graph, graph.root).find(({ marks }) => marks.includes("predicted"));
  return best ? ` ▲ ${classMark(graph.page, best.k)}` : "";
}

/**
 * @param {Box} box
 * @param {Table} of
 * @param {boolean} loops  whether each of its rows is made from the one before
 * @param {Graph} graph
 * @returns {Drawing}
 */
export function drawBox(box, of, loops, graph) {
  const cells = cellsIn(of);
  const { chances, inputs } = graph.nodes[graph.root];
  const hasLogits =
    chances && hasClassWords(graph.page) && cells.includes(inputs[0]) && !box.closed;
  const answer = hasLogits ? make("span") : undefined;
  const again = loops && make("span", { title: "Each pass reads the one before" }, " ↻");
  const title = make(
    "div.title",
    make("b", of.title),
    !box.closed && make("span", ` ${of.shape}`),
    again,
    answer,
  );
  const element = make(`div.box.${of.kind}`, title);
  const spare = answer ? LETTER * (longestMark(graph.page) + 2) : 0;
  const worded = cells.some((cell) => cell >= 0 && wordAt(graph, cell));
  /** @type {Tile[]} */
  const tiles = [];
  const drawing = { ...box, of, element, tiles, title, spare, least: 0, worded, answer };
  if (box.closed) {
    element.append(make("small", of.shape));
    return drawing;
  }
  const columns = `repeat(${of.rows[0].length},var(--wide))`;
  const style = `grid-template-columns:${of.rowNames.length ? `${ROW_NAMES}px ` : ""}${columns}`;
  const body = element.appendChild(make("div.cells", { style }));
  of.rows.forEach((row, j) => {
    if (of.rowNames.length) body.append(make("small", of.rowNames[j]));
    for (const cell of row) {
      if (typeof cell === "string") body.append(make("span.gap", cell));
      else {
        const tile = body.appendChild(make("data", cell >= 0 && { "data-node": cell }));
        tiles.push({ cell, element: tile, looks: "" });
      }
    }
  });
  return drawing;
}

/**
 * Show a box's values or, going back, the gradients that have reached it.
 * @param {Drawing} drawing
 * @param {Readings} readings
 * @param {number} mostGrad  the size of gradient that gets the deepest colour
 */
export function paintBox({ element, tiles, answer }, readings, mostGrad) {
  const { graph, painter } = readings;
  const { backward } = painter.moment;
  const mostValue = Math.max(1, largest(tiles.map(({ cell }) => readings.number(cell))));
  const isRoomy = element.classList.contains("roomy");
  const isReached = tiles.some(({ cell }) => cell >= 0 && painter.gradient(cell) !== null);
  for (const tile of tiles) {
    const grad = isReached ? readings.gradient(tile.cell) : null;
    const x = backward ? grad : readings.value(tile.cell);
    const word = tile.cell >= 0 && wordAt(graph, tile.cell);
    const number = x === null ? "" : tiles.length > 1 ? brief(x) : written(x, graph.page.digits);
    const text = isRoomy ? word || number : "";
    paintTile(tile, word ? null : x, backward ? mostGrad : mostValue, text);
    tile.element.classList.toggle("word", Boolean(word));
  }
  if (answer) answer.textContent = readings.value(tiles[0].cell) === null ? "" : prediction(graph);
}

/**
 * There may be thousands, so one that stays as it is is left alone.
 * @param {Tile} tile
 * @param {number | null} x
 * @param {number} most
 * @param {string} text
 */
function paintTile(tile, x, most, text) {
  const looks = `${x} ${most} ${text}`;
  if (looks === tile.looks) return;
  tile.looks = looks;
  tile.element.textContent = text;
  tile.element.setAttribute("value", x === null ? "" : String(x));
  shade(tile.element, x, most);
}
