// Builds the picture and fits it to its frame. What colour it is at each step is in paint.js.
/** @import { Cell, Column, Page } from "./types.js" */
/** @import { Link, Spot } from "./layout.js" */
/** @import { Notation } from "./notation.js" */
import { Camera } from "./camera.js";
import { arrange } from "./layout.js";
import { capitalised, clamp, make } from "./writing.js";

/**
 * One value within a cell: a neuron has two, its sum and its activation.
 * @typedef {{node: number, box: HTMLElement, value: HTMLElement, grad: HTMLElement}} Part
 * @typedef {{spot: Spot, element: HTMLElement, parts: Part[], tile?: HTMLCanvasElement, x: number, y: number, reach: number}} Drawn
 * @typedef {Link & {path: SVGPathElement, ends: number[]}} Wire
 */

// Sizes in ems. The style sheet takes those that it needs from here, by way of --part and --tile.
const PART = 3.5, TALL = 5.2, FLAT = 1.9, TILE = 3.6, GAP = 2.4;
const SMALLEST = 12, LARGEST_FIT = 19; // pixels an em
const SVG = "http://www.w3.org/2000/svg";

export class Stage {
  /** @param {HTMLElement} frame @param {Page} page @param {Notation} notation @param {boolean} tiled  whether hidden units show what they respond to */
  constructor(frame, page, notation, tiled) {
    this.frame = frame;
    this.page = page;
    this.notation = notation;
    this.tiled = tiled;
    this.upright = page.direction === "TB" || page.direction === "BT";
    this.mirrored = page.direction === "RL" || page.direction === "BT";
    this.world = frame.appendChild(make("div.world"));
    this.camera = new Camera(frame, (scale) => this.place(scale), this.world);
    /** @type {Column[]} */ this.columns = [];
    /** @type {Map<number, Drawn>} by each cell's value */ this.cells = new Map();
    /** @type {Wire[]} */ this.wires = [];
    /** @type {{head: HTMLElement, foot: HTMLElement, band: HTMLElement, part: number, parts: number, tile: boolean}[]} */
    this.lanes = [];
    this.tags = make("div.tags");
    this.plan = arrange([], false, [1]);
    /** Pixels from one cell to the next, in the fullest column. */
    this.pitch = 0;
    this.onplace = () => {};
  }

  /** Draw one example's columns. @param {Column[]} columns */
  build(columns) {
    const { page } = this, first = this.columns.length === 0;
    const lastLayer = columns.findLastIndex(({ cells }) => cells.some(({ z }) => z !== null));
    this.columns = columns;
    this.lanes = columns.map(({ heading, cells }, k) => {
      const longest = Math.max(...cells.map((cell) => this.label(cell.value).length));
      const activations = new Set(cells.map((cell) => cell.activation));
      const head = make("div.heading", make("b"), make("span", activations.size === 1 && cells[0].activation));
      head.title = capitalised(heading);
      return {
        head,
        foot: make("div.foot"),
        band: make("div.band"),
        part: page.network ? clamp(longest * 0.5, PART, 7) : clamp(longest * 0.6, 3.4 + page.digits * 0.6, 15),
        parts: cells.some(({ z, value }) => z !== null && z !== value) ? 2 : 1,
        tile: this.tiled && k < lastLayer && cells.every(({ z }) => z !== null),
      };
    });
    const depth = (/** @type {number} */ k) => (this.upright ? TALL : this.width(k)) + (page.network ? 4 : GAP);
    this.plan = arrange(columns, !page.network, columns.map((_, k) => depth(k)));

    const svg = document.createElementNS(SVG, "svg");
    this.wires = this.plan.links.map((link) =>
      ({ ...link, path: svg.appendChild(document.createElementNS(SVG, "path")), ends: [] }));
    this.cells = new Map(this.plan.spots.map((spot) => [spot.value, this.draw(spot)]));
    const lanes = page.network ? this.lanes.flatMap(({ head, foot, band }) => [band, head, foot]) : [];
    this.world.replaceChildren(...lanes, svg, ...[...this.cells.values()].map((cell) => cell.element), this.tags);
    if (!first) this.place(this.camera.scale);
  }

  /** @param {number} node */
  label(node) {
    const name = this.notation.name(node);
    if (this.page.network || !this.page.nodes[node].inputs.length) return name;
    const full = `${name} = ${this.notation.formula(node)}`;
    return full.length <= 24 ? full : name;
  }

  /** The width of a column's cells at their fullest. @param {number} k */
  width(k) {
    const { part, parts, tile } = this.lanes[k];
    return part * parts + (tile ? TILE : 0);
  }

  /** @param {Spot} spot @returns {Drawn} */
  draw(spot) {
    const { z, value } = /** @type {Cell} */ (spot.cell);
    const parts = [...new Set([z ?? value, value])].map((node) => {
      const { kind, inputs } = this.page.nodes[node], name = this.notation.name(node);
      const label = this.notation.link(node, this.label(node));
      label.ariaLabel = `Explain ${name}`;
      const editable = !inputs.length && kind !== "constant" && !this.page.frozen;
      const number = editable ? Object.assign(make("input"), { type: "number", step: "any", ariaLabel: name }) : make("data");
      const grad = make("data.grad");
      number.classList.add("value");
      const box = make(`div.part.${kind}`, label, make("div.numbers", number, grad));
      box.dataset.node = String(node);
      return { node, box, value: number, grad };
    });
    const tile = this.lanes[spot.column].tile ? document.createElement("canvas") : undefined;
    if (tile) tile.dataset.node = String(value);
    const element = make("div.cell", make("div.parts", ...parts.map((part) => part.box)), tile);
    return { spot, element, parts, tile, x: 0, y: 0, reach: 0 };
  }

  /** The least room, in ems, in which every cell says all that it can: along, and across. */
  get need() {
    const widest = Math.max(...this.lanes.map((_, k) => this.width(k)));
    return [this.plan.length, this.plan.tallest * (this.upright ? widest + 1 : TALL)];
  }

  /** Whether there are layers enough for a gradient to fade. */
  get deep() {
    return this.columns.filter(({ cells }) => cells.some(({ z }) => z !== null)).length > 3;
  }

  /** The camera's room: along, and across. */
  get room() {
    return this.upright ? this.camera.room.reverse() : this.camera.room;
  }

  /** Start afresh in the frame as it is now. A network is in view whole; other graphs stay readable. */
  refit() {
    const { camera, page: { network } } = this;
    camera.margins = !network ? [0, 14] : this.upright ? [70, 0] : [0, 40];
    const fitting = Math.min(...this.room.map((room, i) => room / this.need[i]));
    camera.fitting = clamp(fitting, 0.01, LARGEST_FIT);
    camera.fit(network || fitting > SMALLEST * 0.85 ? camera.fitting : SMALLEST);
  }

  /** Lay everything out at `scale` pixels an em, with as many numbers as there is room for. @param {number} scale @returns {[number, number]} */
  place(scale) {
    const { plan, need, upright, page: { network } } = this, zoom = scale / this.camera.fitting;
    const em = Math.max(scale, network && this.frame.clientWidth > 700 ? 13 : SMALLEST);
    const [length, breadth] = this.room.map((room, i) =>
      Math.max(need[i] * scale, Math.min((room - (network && i && this.deep ? 20 : 0)) * zoom, need[i] * Math.max(scale, 16) * (network && !i ? 2 : 1.45))));
    /** @param {number} along @param {number} across */
    const point = (along, across) => {
      const pair = [(this.mirrored ? 1 - along : along) * length, across * breadth];
      return upright ? pair.reverse() : pair;
    };
    this.world.style.fontSize = `${em}px`;

    const forms = this.lanes.map((lane, k) => {
      const next = Math.min(...[k - 1, k + 1].map((j) => Math.abs(plan.alongs[j] - plan.alongs[k]) || 1));
      const slot = plan.shares[k] * length, pitch = plan.pitches[k] * breadth;
      const [wide, high] = upright ? [pitch - 6, slot - 14] : [slot - (network ? 2.2 : 1) * em, pitch];
      const tile = lane.tile ? clamp(Math.min(high - 3, wide * 0.55), 8, TILE * em) : 0;
      const numbered = wide >= lane.part * lane.parts * em + tile && high >= FLAT * em;
      const dot = clamp(Math.min(high - 3, (upright ? wide : slot * 0.6) - tile), 3, 2.6 * em);
      const form = !numbered ? "dot" : high >= (TALL - 0.4) * em ? "full" : "flat";
      const named = form === "full" || (lane.parts === 1 && wide + em >= lane.part * em * 0.8 && high >= 4 * em);
      const reach = upright ? (form === "dot" ? dot : (form === "full" ? TALL - 1.4 : FLAT) * em) / 2
        : ((numbered ? lane.part * lane.parts * em : dot) + tile) / 2;
      this.head(k, upright ? 70 : next * length, point(plan.alongs[k], 0), point(plan.alongs[k], 1));
      const [x, y] = point(plan.alongs[k], 0.5), thickness = Math.min(2 * reach + 1.6 * em, next * length);
      const [width, height] = upright ? [breadth, thickness + em] : [thickness, breadth];
      lane.band.style.cssText = `left:${x}px;top:${y}px;width:${width}px;height:${height}px`;
      return { form, named, tile, dot, reach };
    });
    for (const drawn of this.cells.values()) {
      const { column, along, across } = drawn.spot, { form, named, tile, dot, reach } = forms[column];
      [drawn.x, drawn.y] = point(along, across);
      drawn.reach = reach;
      drawn.element.className = `cell ${form}${named ? " named" : ""}`;
      drawn.element.style.cssText =
        `left:${drawn.x}px;top:${drawn.y}px;--part:${this.lanes[column].part}em;--tile:${tile}px;--dot:${dot}px`;
    }
    for (const wire of this.wires) {
      /** Where the edge leaves (1) or enters (-1) a column. @param {Spot} spot @param {number} side */
      const at = (spot, side, shift = 0) =>
        point(spot.along + (side * forms[spot.column].reach) / length, spot.across + shift / breadth);
      const shift = (wire.nth - (wire.twins - 1) / 2) * Math.min(em, forms[wire.to.column].dot / 3);
      const points = [at(wire.from, 1, shift), ...wire.through.flatMap((spot) => [at(spot, -1), at(spot, 1)]), at(wire.to, -1, shift)];
      wire.ends = points.slice(-2).flat();
      wire.path.setAttribute("d", network ? `M${points.join("L")}` : this.curve(points));
    }
    this.pitch = breadth / plan.tallest;
    this.onplace();
    return upright ? [breadth, length] : [length, breadth];
  }

  /** Write a column's heading, or as much of it as fits. @param {number} k @param {number} room @param {number[]} start @param {number[]} end */
  head(k, room, start, end) {
    const { head, foot } = this.lanes[k], [title, activation] = head.children;
    const short = head.title.match(/\d+$/)?.[0] ?? "";
    title.textContent = head.title.length * 7.5 < room ? head.title : short;
    activation.classList.toggle("unseen", (activation.textContent ?? "").length * 6.5 > room);
    foot.classList.toggle("unseen", this.upright || (room < 40 && k % 2 === 0));
    head.style.cssText = `left:${start[0]}px;top:${start[1]}px`;
    foot.style.cssText = `left:${end[0]}px;top:${end[1]}px`;
  }

  /** A smooth line through `points`. @param {number[][]} points */
  curve(points) {
    const bends = points.slice(1).map(([x, y], i) => {
      const [x0, y0] = points[i], [mx, my] = [(x0 + x) / 2, (y0 + y) / 2];
      return this.upright ? `C${x0},${my} ${x},${my} ${x},${y}` : `C${mx},${y0} ${mx},${y} ${x},${y}`;
    });
    return `M${points[0]}${bends.join("")}`;
  }

  /** The weight whose edge passes nearest a point in the window, if any is near. @param {number} clientX @param {number} clientY @param {number} within */
  wireAt(clientX, clientY, within) {
    const corner = this.world.getBoundingClientRect(), x = clientX - corner.x, y = clientY - corner.y;
    let nearest;
    for (const wire of this.wires) {
      const [x0, y0, x1, y1] = wire.ends, dx = x1 - x0, dy = y1 - y0;
      const t = clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy), 0, 1);
      const distance = Math.hypot(x0 + t * dx - x, y0 + t * dy - y);
      if (wire.weight !== undefined && distance < within) [nearest, within] = [wire, distance];
    }
    return nearest;
  }

  /** The cell that shows a node, holds it inside, or has it as a weight. @param {number} node */
  home(node) {
    return this.cells.get(node) ?? [...this.cells.values()].find(({ spot: { cell } }) =>
      cell && (cell.inside.includes(node) || cell.weights.includes(node) || cell.bias === node));
  }
}
