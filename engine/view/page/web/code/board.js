// The picture by variables: it places a box for each, and draws the arrows between them.
/** @import { Level, Piece, Table } from "../types.js" */
/** @import { Drawing } from "./boxes.js" */
/** @import { Camera } from "../picture/camera.js" */
/** @import { Graph } from "../numbers/graph.js" */
/** @import { Readings } from "./grids.js" */
/** @import { Slot } from "./packing.js" */
import { drawBox, LETTER, paintBox, ROW_NAMES } from "./boxes.js";
import { pack } from "./packing.js";
import { curve, SVG } from "../picture/stage.js";
import { clamp, largest, make } from "../text/writing.js";

/**
 * A stretch of an arrow, from one column to the next. `to` is -1 if it passes that column by.
 * @typedef {{path: SVGPathElement, from: number, to: number, column: number}} Line
 */

// All in pixels.
const [TITLE, PADDING] = [19, 5];
const [WIDEST_CELL, TALLEST_CELL, LEAST_HEIGHT, LONE_CELL] = [48, 20, 9, 56];
const [NUMBER_WIDTH, NUMBER_HEIGHT] = [35, 13]; // the least cell that has room for its number
const [LEAST_GAP, GOOD_GAP, MOST_GAP] = [16, 30, 64];
const NARROW = 560; // In a narrower frame the picture runs from top to bottom.
const SCALES = [24, 22, 20, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5];
const FEW_ROWS = 8; // Only a taller box has its rows squashed to thin lines.
const MOST_WORDS = 8; // tokens that are written out, and not only on pointing
/** @type {Record<string, number>} */
const LEANINGS = { input: -1, parameter: 1 };

export class Board {
  /** @type {Level} */
  level = { boxes: [], arrows: [], pieces: [] };
  /** @type {Drawing[]} */
  drawings = [];
  /** @type {Line[]} */
  lines = [];
  svg = document.createElementNS(SVG, "svg");
  upright = false;
  mirrored = false;
  /** The height of a cell in a tall box, when the picture is fitted to its frame. */
  rowHeight = TALLEST_CELL;
  onplace = () => {};

  /** @param {Camera} camera */
  constructor(camera) {
    this.camera = camera;
    this.world = camera.frame.appendChild(make("div.world.board", { hidden: "" }));
  }

  /** @param {Level} level @param {Table[]} tables @param {Graph} graph */
  build(level, tables, graph) {
    this.level = level;
    const looping = new Set(level.arrows.filter(([from, to]) => from === to).map(([box]) => box));
    this.drawings = level.boxes.map((box, k) =>
      drawBox(box, tables[box.table], looping.has(k), graph),
    );
    this.world.replaceChildren(this.svg);
    for (const { element } of this.drawings) this.world.append(element);
  }

  /**
   * Start afresh in the frame as it is now, with cells as large as will fit.
   * @param {string} direction
   */
  refit(direction) {
    const { camera } = this;
    camera.margins = [0, 0];
    this.upright = ["TB", "BT"].includes(direction) || camera.frame.clientWidth < NARROW;
    this.mirrored = ["RL", "BT"].includes(direction);
    for (const drawing of this.drawings)
      drawing.least =
        drawing.title.offsetWidth + drawing.spare - (drawing.answer?.offsetWidth ?? 0);
    const [width, height] = camera.room;
    const size = (/** @type {number} */ scale) => this.extent(this.plan(scale, this.rowHeight));
    // The cells give way before the arrows do.
    const fits = (/** @type {number} */ scale) =>
      this.extent(this.plan(scale, this.rowHeight, GOOD_GAP))[0] <= width;
    const scale = SCALES.find(fits) ?? SCALES[SCALES.length - 1];
    // Rows that are too low for numbers lose little by being lower still.
    for (this.rowHeight of [TALLEST_CELL, 16, NUMBER_HEIGHT, 11, 9, 8, 7, 6, 5])
      if (size(scale)[1] <= height) break;
    const overflows = size(scale).some((need, i) => need > camera.room[i]);
    camera.fitting = overflows ? scale - 0.01 : scale; // so that a finger drags it, as when zoomed
    camera.fit(scale);
  }

  /**
   * The width and height of a box's cells.
   * @param {Drawing} drawing
   * @param {number} scale
   * @param {number} rowHeight
   */
  cellSize({ of: { rows }, worded, least }, scale, rowHeight) {
    const columns = rows[0].length;
    if (columns * rows.length <= (worded ? MOST_WORDS : 1)) return [LONE_CELL, TALLEST_CELL];
    // The cells also take up whatever room the title needs anyway.
    const wanted = Math.max((6 * scale) / columns ** 0.75, least / columns);
    const width = Math.floor(Math.min(WIDEST_CELL, wanted));
    const height = clamp(width, LEAST_HEIGHT, TALLEST_CELL);
    if (rows.length === 1) return [width, Math.max(height, NUMBER_HEIGHT)];
    return [width, clamp(rowHeight, rows.length > FEW_ROWS ? 0 : LEAST_HEIGHT, height)];
  }

  /** @param {number} scale @param {number} rowHeight */
  plan(scale, rowHeight, gap = LEAST_GAP) {
    const sizes = this.drawings.map((drawing) => {
      const { rows, rowNames } = drawing.of;
      const [width, height] = drawing.closed ? [0, 0] : this.cellSize(drawing, scale, rowHeight);
      const cells = width * rows[0].length + (rowNames.length ? ROW_NAMES : 0);
      const body = drawing.closed ? NUMBER_HEIGHT : height * rows.length;
      const size = [
        Math.max(drawing.least, cells, drawing.closed ? LETTER * drawing.of.shape.length : 0),
        TITLE + body - PADDING / 2,
      ];
      const padded = size.map((pixels) => Math.round(pixels + 2 * PADDING));
      return this.upright ? padded.reverse() : padded;
    });
    const leanings = this.drawings.map(({ of }) => LEANINGS[of.kind] ?? 0);
    return pack(this.level, sizes, leanings, gap);
  }

  /** @param {{length: number, breadth: number}} plan @returns {[number, number]} */
  extent({ length, breadth }) {
    return this.upright ? [breadth, length] : [length, breadth];
  }

  /**
   * Lay everything out at a scale.
   * @param {number} scale
   */
  place(scale) {
    const rowHeight = Math.floor((this.rowHeight * scale) / this.camera.fitting);
    const tight = this.plan(scale, rowHeight);
    const spare = this.camera.room[this.upright ? 1 : 0] - tight.length;
    const gap = clamp(LEAST_GAP + spare / tight.columns.length, LEAST_GAP, MOST_GAP);
    const plan = this.plan(scale, rowHeight, gap);
    /** @param {number} along @param {number} across */
    const point = (along, across) => {
      const pair = [this.mirrored ? plan.length - along : along, across];
      return this.upright ? pair.reverse() : pair;
    };
    this.drawings.forEach((drawing, k) => {
      const { along, across, size } = plan.slots[k];
      const [x, y] = point(along, across);
      const [width, height] = this.upright ? [size[1], size[0]] : size;
      const [cellWidth, cellHeight] = this.cellSize(drawing, scale, rowHeight);
      const corner = `left:${Math.round(x - width / 2)}px;top:${Math.round(y - height / 2)}px`;
      const sizes = `width:${width}px;height:${height}px;--wide:${cellWidth}px;--high:${cellHeight}px`;
      drawing.element.style.cssText = `${corner};${sizes}`;
      drawing.element.classList.toggle(
        "roomy",
        cellWidth >= NUMBER_WIDTH && cellHeight >= NUMBER_HEIGHT,
      );
      drawing.element.classList.toggle("fine", cellWidth < LEAST_HEIGHT);
      drawing.element.classList.toggle("squashed", cellHeight < NUMBER_HEIGHT);
    });
    this.placeLines(plan, point);
    this.onplace();
    return this.extent(plan);
  }

  /**
   * @param {ReturnType<typeof pack>} plan
   * @param {(along: number, across: number) => number[]} point
   */
  placeLines({ slots, columns, widths }, point) {
    this.svg.replaceChildren();
    this.lines = [];
    /** @param {string} d @param {number} from @param {number} to @param {number} column */
    const add = (d, from, to, column) => {
      const path = this.svg.appendChild(document.createElementNS(SVG, "path"));
      path.setAttribute("d", d);
      path.classList.add(this.drawings[from].of.kind, to < 0 ? "passing" : "arriving");
      path.classList.toggle("leaving", this.level.boxes[from].column === column);
      this.lines.push({ path, from, to, column });
      return path;
    };
    /** @param {Slot} slot @param {number} reach */
    const beside = ({ along, across }, reach) => point(along + reach / 2, across);
    // A line runs straight through a column, and bends only between two.
    columns.forEach((stack, k) => {
      for (const slot of stack) {
        for (const next of slot.onward) {
          const start = [beside(slot, slot.size[0]), beside(slot, widths[k])];
          const end = [beside(next, -widths[k + 1]), beside(next, -next.size[0])];
          const corners = [...start, ...end].filter((at, i, all) => `${at}` !== `${all[i - 1]}`);
          add(curve(corners, this.upright), slot.box, next.passing ? -1 : next.box, k);
        }
      }
    });
    // An arrow to the next pass of a loop runs the other way, a little to one side.
    for (const [from, to] of this.level.arrows) {
      if (from <= to) continue;
      const ends = [slots[from], slots[to]].map(({ along, across, size }, i) =>
        point(along + (i - 0.5) * size[0], across - size[1] / 4),
      );
      add(curve(ends, this.upright), from, to, this.level.boxes[from].column).classList.add("back");
    }
  }

  /**
   * Colour the cells for the painter's moment.
   * @param {Readings} readings
   * @param {Piece | undefined} piece  the statement to point out,
   * @param {number[]} cells  and the cells
   */
  paint(readings, piece, cells) {
    const { graph, painter } = readings;
    const { backward } = painter.moment;
    const inner = this.drawings.flatMap(({ tiles }) => tiles.map(({ cell }) => cell));
    const grads = inner.map((cell) => (cell < 0 || cell === graph.root ? 0 : graph.grads[cell]));
    const mostGrad = largest(grads);
    const [writes, reads] = [piece?.writes, piece?.reads].map((all) => all?.map(({ box }) => box));
    const pointed = new Set(cells);
    this.world.classList.toggle("backward", backward);
    this.drawings.forEach((drawing, k) => {
      const isWriting = Boolean(writes?.includes(k));
      paintBox(drawing, readings, mostGrad);
      drawing.element.classList.toggle("writing", isWriting);
      // A box that is marked whole needs no rings. In a rolled-up one only a row is meant.
      const isWhole = isWriting && drawing.tiles.every(({ cell }) => pointed.has(cell));
      for (const { cell, element } of drawing.tiles)
        element.classList.toggle("ringed", pointed.has(cell) && !isWhole);
    });
    const lastColumn = Math.max(...(writes ?? []).map((box) => this.level.boxes[box].column));
    for (const { path, from, to, column } of this.lines) {
      const leadsThere = to < 0 ? column + 1 < lastColumn : writes?.includes(to);
      const isOwn = reads?.includes(from) || (to >= 0 && writes?.includes(from));
      path.classList.toggle("lit", Boolean(isOwn && leadsThere));
    }
  }
}
