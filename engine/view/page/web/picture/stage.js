// Builds the picture and fits it to its frame. What colour it is at each step is in paint.js.
/** @import { Cell, Column } from "../types.js" */
/** @import { Link, Spot } from "./layout.js" */
/** @import { Notation } from "../panel/notation.js" */
import { Camera } from "./camera.js";
import { arrange } from "./layout.js";
import { activationOf, nodesOf, parametersOf, unitsOf } from "../numbers/cells.js";
import { isToken, longestMark, tokenMenu } from "../text/words.js";
import { capitalised, clamp, make } from "../text/writing.js";

/**
 * One value within a cell: a neuron has two, its sum and its activation.
 * @typedef {{node: number, box: HTMLElement, value: HTMLElement, grad: HTMLElement}} Part
 * @typedef {{spot: Spot, element: HTMLElement, parts: Part[], chance: HTMLElement, bias?: HTMLElement, tile?: HTMLCanvasElement}} Drawn
 * @typedef {Link & {path: SVGPathElement, ends: number[], looks?: string}} Wire
 */

/**
 * What belongs to a whole column.
 * @typedef {object} Lane
 * @property {string} activation
 * @property {HTMLElement} head
 * @property {HTMLElement} foot
 * @property {HTMLElement} band
 * @property {number} part  the width of each part of a cell, in ems
 * @property {number} parts
 * @property {boolean} tile  whether its units show what they respond to
 */

/**
 * @typedef {object} Form
 * @property {"full" | "flat" | "dot"} shape  two lines of numbers, one, or colour alone
 * @property {boolean} named
 * @property {number} tile  in pixels: the side of a unit's picture,
 * @property {number} dot  a dot's diameter,
 * @property {number} reach  and the way from a cell's middle to where its edges end
 */

const PART = 3.5; // in ems: the width of a number in a network,
const TALL = 5.2; // the height that a full cell needs,
const FLAT = 1.9; // that of a flat one,
const TILE = 3.6; // the side of a unit's picture,
const CHANCE = 4; // the room for a probability beside its logit,
const GAP = 2.4; // and the room between two columns of boxes
const SMALLEST = 12; // pixels an em
const LARGEST_FIT = 19;
const HEADINGS = [70, 40]; // pixels that they take beside the picture, or above it
const FEET = 20; // that the numbers under a deep network take,
const BIAS = 13; // and that a bias takes under its unit
export const SVG = "http://www.w3.org/2000/svg";

/**
 * A smooth line through `points`.
 * @param {number[][]} points
 * @param {boolean} upright
 */
export function curve(points, upright) {
  const bends = points.slice(1).map(([x, y], i) => {
    const [x0, y0] = points[i];
    const [mx, my] = [(x0 + x) / 2, (y0 + y) / 2];
    return `C${upright ? [x0, my, x, my] : [mx, y0, mx, y]} ${x},${y}`;
  });
  return `M${points[0]}${bends.join("")}`;
}

export class Stage {
  /** @param {HTMLElement} frame @param {Notation} notation */
  constructor(frame, notation) {
    const { page } = notation.graph;
    this.frame = frame;
    this.notation = notation;
    /** Whether hidden units show what they respond to. */
    this.tiled = false;
    /** Whether the cells are neurons. */
    this.network = page.network;
    this.upright = page.direction === "TB" || page.direction === "BT";
    this.mirrored = page.direction === "RL" || page.direction === "BT";
    this.world = frame.appendChild(make("div.world"));
    this.camera = new Camera(frame, this);
    /** @type {Column[]} */ this.columns = [];
    /** @type {Map<number, Drawn>} by each cell's value */ this.cells = new Map();
    /** @type {Wire[]} */ this.wires = [];
    /** @type {Lane[]} */
    this.lanes = [];
    /** @type {number | undefined} the example's cross-entropy */ this.loss = undefined;
    this.tags = make("div.tags");
    this.plan = arrange([], false, [1]);
    /** In pixels: the picture from inputs to root, the picture across, and its text. */
    this.length = this.breadth = this.em = 0;
    this.onplace = () => {};
  }

  get page() {
    return this.notation.graph.page;
  }

  /**
   * Draw one example's columns.
   * @param {Column[]} columns
   */
  build(columns, network = this.page.network) {
    const { page } = this;
    this.network = network;
    const first = this.columns.length === 0;
    const lastLayer = columns.findLastIndex((column) => unitsOf(column).length);
    this.loss = this.notation.graph.crossEntropyIn(columns);
    const logits = page.nodes[this.loss ?? -1]?.inputs ?? [];
    this.columns = columns;
    this.lanes = columns.map(({ heading, cells }, k) => {
      const longest = Math.max(...cells.map((cell) => this.label(cell.value).length));
      return {
        activation: activationOf(cells),
        head: make("div.heading", { title: capitalised(heading) }, make("b"), make("span")),
        foot: make("div.foot"),
        band: make("div.band"),
        part: this.network
          ? clamp(longest * 0.5, PART, 7)
          : clamp(longest * 0.6, 3.4 + page.digits * 0.6, 15),
        parts: cells.some(({ z, value }) => z !== null && z !== value) ? 2 : 1,
        tile: this.tiled && k < lastLayer && cells.every(({ z }) => z !== null),
      };
    });
    const chanceRoom = CHANCE + longestMark(page) / 2; // A letter is about half an em wide.
    const depths = columns.map(({ cells }, k) => {
      const chances = cells.some(({ value }) => logits.includes(value)) ? chanceRoom : 0;
      return (this.upright ? TALL : this.width(k)) + (this.network ? 4 : GAP) + chances;
    });
    this.plan = arrange(columns, !this.network, depths);

    const svg = document.createElementNS(SVG, "svg");
    const newPath = () => svg.appendChild(document.createElementNS(SVG, "path"));
    this.wires = this.plan.links.map((link) => ({ ...link, path: newPath(), ends: [] }));
    this.cells = new Map(this.plan.spots.map((spot) => [spot.value, this.draw(spot)]));
    const lanes = this.network ? this.lanes.flatMap((l) => [l.band, l.head, l.foot]) : [];
    const cells = [...this.cells.values()].map((cell) => cell.element);
    this.world.replaceChildren(...lanes, svg, ...cells, this.tags);
    if (!first) this.place(this.camera.scale);
  }

  /** @param {number} node */
  label(node) {
    const name = this.notation.name(node);
    if (this.network || !this.page.nodes[node].inputs.length) return name;
    const full = `${name} = ${this.notation.formula(node)}`;
    return full.length <= 24 ? full : name;
  }

  /**
   * The width of a column's cells at their fullest.
   * @param {number} k
   */
  width(k) {
    const { part, parts, tile } = this.lanes[k];
    return part * parts + (tile ? TILE : 0);
  }

  /** @param {Spot} spot @returns {Drawn} */
  draw(spot) {
    const { z, value, bias: own } = /** @type {Cell} */ (spot.cell);
    const parts = [...new Set([z ?? value, value])].map((node) => {
      const { kind, inputs } = this.page.nodes[node];
      const name = this.notation.name(node);
      const label = this.notation.link(node, this.label(node));
      label.ariaLabel = `Explain ${this.label(node)}`;
      const editable = !inputs.length && kind !== "constant" && !this.page.frozen;
      const field = { autocomplete: "off", "aria-label": name };
      let number = editable ? make("input.value.number", field) : make("data.value");
      if (isToken(this.page, node)) number = tokenMenu(this.page, name);
      const grad = make("data.grad");
      const numbers = make("div.numbers", number, grad);
      const box = make(`div.part.${kind}`, { "data-node": node }, label, numbers);
      return { node, box, value: number, grad };
    });
    const tile = this.lanes[spot.column].tile ? document.createElement("canvas") : undefined;
    if (tile) tile.dataset.node = String(value);
    const chance = make("data.chance");
    const bias = own === null ? undefined : make("data.bias", { "data-node": own }, make("span"));
    const boxes = make("div.parts", ...parts.map(({ box }) => box));
    if (bias) parts[0].box.append(bias);
    const element = make("div.cell", boxes, tile, chance);
    return { spot, element, parts, chance, bias, tile };
  }

  /** The least room, in ems, in which every cell says all that it can: along, and across. */
  get need() {
    const widest = Math.max(...this.lanes.map((_, k) => this.width(k)));
    return [this.plan.length, this.plan.tallest * (this.upright ? widest + 1 : TALL)];
  }

  /** Whether there are layers enough for a gradient to fade. */
  get deep() {
    return this.columns.filter((column) => unitsOf(column).length).length > 3;
  }

  /** The room for the cells: along, and across. */
  get room() {
    const [width, height] = this.camera.room;
    return this.upright ? [height, width] : [width, height - (this.deep ? FEET : 0)];
  }

  /** Start afresh in the frame as it is now. A network is in view whole; other graphs stay readable. */
  refit() {
    const { camera } = this;
    const { network } = this;
    camera.margins = !network ? [0, 14] : this.upright ? [HEADINGS[0], 0] : [0, HEADINGS[1]];
    const fitting = Math.min(...this.room.map((room, i) => room / this.need[i]));
    camera.fitting = clamp(fitting, 0.01, LARGEST_FIT);
    camera.fit(network || fitting > SMALLEST * 0.85 ? camera.fitting : SMALLEST);
  }

  /**
   * Lay everything out at `scale` pixels an em.
   * @param {number} scale
   * @returns {[number, number]} its width and height
   */
  place(scale) {
    const { need } = this;
    const { network } = this;
    const zoom = scale / this.camera.fitting;
    // The picture fills its room, but a small one does not sprawl.
    const sprawl = [network ? 2 : 1.45, 1.45];
    [this.length, this.breadth] = this.room.map((room, i) =>
      Math.max(need[i] * scale, Math.min(room * zoom, need[i] * Math.max(scale, 16) * sprawl[i])),
    );
    this.em = Math.max(scale, network && this.frame.clientWidth > 700 ? 13 : SMALLEST);
    this.world.style.fontSize = `${this.em}px`;

    const forms = this.lanes.map((_, k) => this.formOf(k));
    forms.forEach((form, k) => this.placeLane(k, form));
    for (const drawn of this.cells.values()) this.placeCell(drawn, forms[drawn.spot.column]);
    for (const wire of this.wires) this.placeWire(wire, forms);
    this.onplace();
    const feet = this.deep ? FEET : 0;
    return this.upright ? [this.breadth, this.length] : [this.length, this.breadth + feet];
  }

  /**
   * A place in the plan, in pixels.
   * @param {number} along
   * @param {number} across
   */
  point(along, across) {
    const pair = [(this.mirrored ? 1 - along : along) * this.length, across * this.breadth];
    return this.upright ? pair.reverse() : pair;
  }

  /** Pixels from one cell to the next, where they are closest. */
  get pitch() {
    return Math.min(this.breadth / this.plan.tallest, this.length / this.lanes.length);
  }

  /**
   * As much as a column's cells have room to say.
   * @param {number} k
   * @returns {Form}
   */
  formOf(k) {
    const { em, upright, plan } = this;
    const lane = this.lanes[k];
    const slot = plan.shares[k] * this.length;
    const pitch = plan.pitches[k] * this.breadth;
    // The edges come first, and the steep ones between tall layers need the most room.
    const gap = (!this.network ? 1 : plan.tallest > 10 ? 5 : 1.7) * em;
    const [wide, high] = upright ? [pitch - 6, slot - 14] : [slot - gap, pitch];

    const side = Math.min(high - 3, wide * 0.55, TILE * em);
    const tile = lane.tile && side >= 14 ? side : 0;
    const numbers = lane.part * lane.parts * em;
    const shape =
      wide < numbers + tile || high < FLAT * em
        ? "dot"
        : high < (TALL - 0.4) * em
          ? "flat"
          : "full";
    // An input's name may be a column's, which is worth a smaller dot.
    const fits =
      lane.parts === 1 &&
      wide + em >= numbers * 0.8 &&
      high >= (k || shape !== "dot" ? 3.3 : 2.2) * em;
    const named = shape === "full" || fits;
    const widest = Math.min(high - (fits ? 1.3 * em : 3), (upright ? wide : slot * 0.6) - tile);
    const dot = clamp(widest, 3, 2.6 * em);
    const height = { dot, flat: FLAT * em, full: (TALL - 1.4) * em }[shape];
    const reach = (upright ? height : (shape === "dot" ? dot : numbers) + tile) / 2;
    return { shape, named, tile, dot, reach };
  }

  /** @param {Drawn} drawn @param {Form} form */
  placeCell({ spot, element, tile }, form) {
    const [x, y] = this.point(spot.along, spot.across);
    const { part } = this.lanes[spot.column];
    const { alongs, pitches } = this.plan;
    // What is free beside it, and between it and its neighbours, for a probability.
    const beside = (alongs[spot.column + 1] - spot.along) * this.length - 2 * form.reach;
    const apart = pitches[spot.column] * this.breadth;
    const wordy = beside >= 66 && apart >= 50;
    element.dataset.room = beside < 40 ? "none" : apart < 15 ? "few" : wordy ? "words" : "signs";
    // A bias's number needs a line of its own under the unit, and else just its colour shows.
    const height = 1.6 * this.em + BIAS + Math.max(BIAS, form.named ? 1.25 * this.em : 0);
    const hasLine = form.shape !== "dot" && (this.upright || apart >= height);
    element.dataset.bias = hasLine ? "number" : "colour";
    element.className = `cell ${form.shape}${form.named ? " named" : ""}`;
    const sizes = `--part:${part}em;--tile:${form.tile}px;--dot:${form.dot}px`;
    element.style.cssText = `left:${x}px;top:${y}px;${sizes}`;
    if (tile) tile.hidden = !form.tile;
  }

  /**
   * An input that stands in a column of neurons is narrower than they are.
   * @param {Spot} spot
   * @param {Form} form
   */
  reachOf({ cell, column, value }, { shape, reach }) {
    if (!cell || this.upright || shape === "dot") return reach;
    const { part, parts } = this.lanes[column];
    return reach - ((parts - (this.cells.get(value)?.parts.length ?? parts)) * part * this.em) / 2;
  }

  /** @param {Wire} wire @param {Form[]} forms */
  placeWire(wire, forms) {
    /**
     * Where the edge leaves (1) or enters (-1) a column.
     * @param {Spot} spot
     * @param {number} side
     */
    const at = (spot, side, shift = 0) => {
      const along = (side * this.reachOf(spot, forms[spot.column])) / this.length;
      return this.point(spot.along + along, spot.across + shift / this.breadth);
    };
    const apart =
      (wire.nth - (wire.twins - 1) / 2) * Math.min(this.em, forms[wire.to.column].dot / 3);
    const between = wire.through.flatMap((spot) => [at(spot, -1), at(spot, 1)]);
    const points = [at(wire.from, 1, apart), ...between, at(wire.to, -1, apart)];
    wire.ends = points.slice(-2).flat();
    const straight = this.network && !between.length;
    wire.path.setAttribute("d", straight ? `M${points.join("L")}` : curve(points, this.upright));
  }

  /**
   * A column's heading, or as much of it as fits; its foot; and the band behind it.
   * @param {number} k
   * @param {Form} form
   */
  placeLane(k, form) {
    const { em, upright } = this;
    const { alongs } = this.plan;
    const { head, foot, band, activation, parts } = this.lanes[k];
    const gap = (/** @type {number} */ i) =>
      this.length * Math.min(...[i - 1, i + 1].map((j) => Math.abs(alongs[j] - alongs[i]) || 1));
    const spacing = gap(k);
    // Layers of a kind get headings of a kind, so the one with the least room decides.
    const alike = [...this.lanes.keys()].filter(
      (i) => i === k || (activation && this.lanes[i].activation === activation),
    );
    const room = upright ? HEADINGS[0] : Math.min(...alike.map(gap));
    const longest = Math.max(...alike.map((i) => this.lanes[i].head.title.length));
    const [title, subtitle] = head.children;
    title.textContent = longest * 7.5 < room ? head.title : (head.title.match(/\d+$/)?.[0] ?? "");
    // Where the halves of a unit have no names of their own, the heading tells them apart.
    const halves = parts === 2 && !form.named ? [`z → ${activation || "f"} → h`] : [];
    subtitle.textContent = [...halves, activation].find((text) => text.length * 7 < room) ?? "";
    foot.classList.toggle("unseen", upright || (room < 40 && k % 2 === 0));
    [head, band, foot].forEach((element, i) => {
      const [x, y] = this.point(alongs[k], i / 2);
      element.style.cssText = `left:${x}px;top:${y}px`;
    });
    const thickness = Math.min(2 * form.reach + 1.6 * em, spacing);
    const [width, height] = upright ? [this.breadth, thickness + em] : [thickness, this.breadth];
    band.style.cssText += `;width:${width}px;height:${height}px`;
  }

  /**
   * The weight whose edge passes nearest a point in the window, if any is near.
   * @param {number} clientX
   * @param {number} clientY
   * @param {number} within
   */
  wireAt(clientX, clientY, within) {
    if (this.world.hidden) return undefined;
    const corner = this.world.getBoundingClientRect();
    const x = clientX - corner.x;
    const y = clientY - corner.y;
    let nearest;
    for (const wire of this.wires) {
      const [x0, y0, x1, y1] = wire.ends;
      const dx = x1 - x0;
      const dy = y1 - y0;
      const t = clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy), 0, 1);
      const distance = Math.hypot(x0 + t * dx - x, y0 + t * dy - y);
      if (wire.weight !== undefined && distance < within) [nearest, within] = [wire, distance];
    }
    return nearest;
  }

  /**
   * The cell that shows a node, holds it inside, or has it as a weight.
   * @param {number} node
   */
  home(node) {
    const holds = (/** @type {Drawn} */ { spot: { cell } }) =>
      cell && [...nodesOf(cell), ...parametersOf(cell)].includes(node);
    return this.cells.get(node) ?? [...this.cells.values()].find(holds);
  }
}
