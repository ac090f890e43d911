// Colours the picture for a moment of the pass. Hue is a number's sign; depth or width, its size.
/** @import { Cell, Column } from "../types.js" */
/** @import { Batch } from "../numbers/batch.js" */
/** @import { Edge } from "../numbers/graph.js" */
/** @import { Drawn, Stage, Wire } from "./stage.js" */
import { unitsOf } from "../numbers/cells.js";
import { gradientSize } from "../training/survey.js";
import { repeatedWeights, weightEdge } from "./sharing.js";
import { classesOf } from "../numbers/classes.js";
import { classMark, hasClassWords, wordAt } from "../text/words.js";
import { brief, clamp, largest, make, refill, setText, written } from "../text/writing.js";

/**
 * @typedef {object} Moment
 * @property {number} time  what is known by then is shown
 * @property {boolean} backward  whether edges show gradients, rather than weights
 * @property {number[]} nodes  what to point out,
 * @property {Edge[]} edges  with the edges that stay lit if there are any
 * @property {Column} [column]  a whole layer to point out instead
 * @property {number} [chosen]  a node whose paths those edges are
 * @property {Batch} [rows]  a playground's, with the gradient that training uses
 */

const MOST_RINGS = 24; // around values; more would point at nothing
const MOST_TAGS = 8; // weights that may have their numbers on them at once
const MOST_STACKED = 4; // classes or tokens that have room on a phone for a word on a line of its own

/**
 * |x| from 0 to 1. The square root keeps a tenth of the largest well in sight.
 * @param {number} x
 * @param {number} most
 */
function strength(x, most) {
  return Math.abs(x) < most ? Math.sqrt(Math.abs(x) / most) : Number(x !== 0);
}

/** @param {number} x */
export function hue(x) {
  return x > 0 ? "var(--positive)" : x < 0 ? "var(--negative)" : "var(--faint)";
}

/** @param {HTMLElement} element @param {number | null} x @param {number} most */
export function shade(element, x, most) {
  element.style.setProperty("--hue", hue(x ?? 0));
  element.style.setProperty("--depth", `${4 * Math.round(25 * strength(x ?? 0, most))}%`);
}

/**
 * Put a number in a field, unless someone is typing there. The field grows to show all of it.
 * @param {HTMLInputElement} field
 * @param {number} x
 * @param {number} digits
 */
export function fillField(field, x, digits) {
  if ("typed" in field.dataset) return;
  const text = written(x, digits).replaceAll("−", "-");
  if (field.value === text) return;
  field.value = text;
  field.style.setProperty("--length", `${field.value.length}`);
}

export class Painter {
  /** @param {Stage} stage */
  constructor(stage) {
    this.stage = stage;
    this.revealed = stage.notation.revealed;
    this.steps = stage.notation.steps;
    this.graph = this.steps.graph;
    /** @type {Moment} */
    this.moment = { time: 0, backward: false, nodes: [], edges: [] };
    /** @type {Set<number>} the weights that lie on several edges of the picture */
    this.repeated = new Set();
  }

  /** @param {number} node */
  value(node) {
    return this.steps.computed[node] <= this.moment.time ? this.graph.value(node) : null;
  }

  /** @param {number} node */
  gradient(node) {
    if (!this.moment.backward) return null;
    if (this.revealed.told.has(node)) return this.graph.grads[node];
    return this.steps.gradient(node, this.moment.time);
  }

  /**
   * The same, but only once every share has arrived.
   * @param {number} node
   */
  wholeGradient(node) {
    const isWhole = this.revealed.told.has(node) || this.steps.isComplete(node, this.moment.time);
    return isWhole ? this.gradient(node) : null;
  }

  /**
   * What one edge has passed back to its weight, or null if its turn has not come.
   * @param {Edge} edge
   */
  share(edge) {
    const { backward, time } = this.moment;
    const passed = backward && this.steps.passed[edge.node][edge.place] <= time;
    return passed ? this.graph.share(edge) : null;
  }

  /**
   * The edge whose share a line shows. There is none if the line is its weight's only one.
   * @param {Wire} wire
   */
  sharedEdge({ cell, index, weight }) {
    if (weight === undefined || !this.repeated.has(weight)) return undefined;
    return weightEdge(this.graph, cell, index);
  }

  /** @param {Moment} moment */
  paint(moment) {
    const { stage, graph } = this;
    const cells = [...stage.cells.values()];
    this.moment = moment;
    this.repeated = repeatedWeights(stage.columns);
    stage.frame.closest("#stage")?.classList.toggle("sharing", this.repeated.size > 0);
    stage.world.classList.toggle("backward", moment.backward);
    const wholeLayer = moment.backward && moment.column;
    stage.world.classList.toggle("focused", moment.edges.length > 0 && !wholeLayer);
    stage.world.style.setProperty("--lit", moment.edges.length > 30 ? "0.4" : "1");
    const nodes = cells.flatMap((cell) => cell.parts.map((part) => part.node));
    const inner = nodes.filter((node) => node !== graph.root);
    const most = {
      value: Math.max(largest(graph.numbersOf(inner)), 1),
      grad: largest((stage.network ? inner : nodes).map((node) => graph.grads[node])),
    };
    const pointed = new Set(moment.nodes);
    const passedThrough = new Set([...pointed, ...moment.edges.map((edge) => edge.node)]);
    for (const cell of cells) {
      this.paintCell(cell, pointed, most);
      cell.element.classList.toggle("on", passedThrough.has(cell.spot.value));
    }
    stage.lanes.forEach(({ band }, k) =>
      band.classList.toggle("current", stage.columns[k] === moment.column),
    );
    this.paintWires();
    this.paintChances();
  }

  /** Beside each logit, its class's probability, from the step before the loss is known. */
  paintChances() {
    const { stage, graph } = this;
    if (stage.loss === undefined) return;
    const known = this.steps.computed[stage.loss] - 1 <= this.moment.time;
    const classes = classesOf(graph, stage.loss);
    const lone = classes[0].place < 0; // then its marks say which class they mean
    for (const { k, p, place } of classes) {
      const { chance } = stage.cells.get(graph.nodes[stage.loss].inputs[place]) ?? {};
      const marks = (lone ? classes : [classes[k]]).flatMap((each) =>
        each.marks.map((mark) => make(`i.${mark}`, lone && ` ${classMark(graph.page, each.k)}`)),
      );
      const name = hasClassWords(graph.page)
        ? make(
            classes.length <= MOST_STACKED ? "span.word.above" : "span.word",
            `${classMark(graph.page, k)} `,
          )
        : make("small", `P(${k}) `);
      const parts = known ? [name, p.toFixed(2), ...marks] : [];
      if (chance) refill(chance, ...parts);
      chance?.setAttribute("value", known ? String(p) : "");
    }
  }

  /**
   * @param {Drawn} drawn
   * @param {Set<number>} pointed
   * @param {{value: number, grad: number}} most
   */
  paintCell({ spot: { cell }, parts, element, bias: mark }, pointed, most) {
    const { graph, moment } = this;
    const { page, network } = this.stage;
    const text = (/** @type {number} */ x) => (network ? brief(x) : written(x, page.digits));
    /** @param {HTMLElement} data @param {number | null} x @param {boolean} asked */
    const write = (data, x, asked) => {
      setText(data, asked ? "?" : x === null ? "" : text(x));
      data.setAttribute("value", asked || x === null ? "" : String(x));
    };
    for (const { node, box, value, grad } of parts) {
      const x = this.value(node);
      const slope = this.gradient(node);
      const asked = this.revealed.asking && pointed.has(node);
      const digits = network ? 2 + Number(Math.abs(x ?? 0) >= 0.1) : Math.max(page.digits, 6);
      if (value instanceof HTMLInputElement) fillField(value, graph.value(node), digits);
      else if (value instanceof HTMLSelectElement) this.showToken(node, value, box);
      else write(value, x, asked && !moment.backward);
      write(grad, slope, asked && moment.backward);
      if (moment.backward) shade(box, slope, most.grad);
      else shade(box, network ? x : null, most.value);
      box.classList.toggle("waiting", x === null);
      box.classList.toggle("reached", slope !== null || (asked && moment.backward));
      const ringed = pointed.has(node) && !moment.column && pointed.size <= MOST_RINGS;
      box.classList.toggle("current", ringed);
    }
    const { z = null, value = 0, bias = null, inside = [] } = cell ?? {};
    if (mark && bias !== null) this.paintBias(mark, bias);
    const hidden = [...inside.filter((node) => node !== z), ...(bias === null ? [] : [bias])];
    const alone = moment.chosen ?? (pointed.size === 1 ? moment.nodes[0] : -1);
    if (hidden.includes(alone)) parts[0].box.classList.add("current");
    const flat =
      z !== null && z !== value && graph.uses[z].every((edge) => graph.local(edge) === 0);
    // A step that fires has a slope of 0 too, but it is not switched off.
    const output = this.value(value);
    element.classList.toggle("off", flat && output === 0);
    element.classList.toggle("firing", flat && output !== null && output !== 0);
  }

  /**
   * A bias is coloured as an edge is: by its value, and going back by its gradient.
   * @param {HTMLElement} mark
   * @param {number} bias
   */
  paintBias(mark, bias) {
    const x = this.moment.backward ? this.gradient(bias) : this.graph.value(bias);
    mark.style.setProperty("--hue", x === null ? "var(--line)" : hue(x));
    mark.setAttribute("value", String(x ?? ""));
    setText(mark.children[0], x === null ? "" : `${x < 0 ? "" : "+"}${brief(x)}`);
  }

  /**
   * A token's word is in its menu or, where the cell is too small for that, in place of its name.
   * @param {number} node
   * @param {HTMLSelectElement} menu
   * @param {HTMLElement} box
   */
  showToken(node, menu, box) {
    const { graph } = this;
    menu.value = String(graph.value(node));
    const word = box.closest(".dot") ? wordAt(graph, node) : "";
    const { name } = graph.nodes[node];
    setText(box.children[0], word || name);
    box.children[0].ariaLabel = `Explain ${name}${word && `, ${word}`}`;
    box.classList.toggle("token", (graph.page.width ?? 0) <= MOST_STACKED);
  }

  /**
   * The graph's edges that a line in the picture stands for.
   * @param {Wire} wire
   */
  edgesOf({ cell, from, weight }) {
    const within = (/** @type {Edge} */ edge) =>
      this.steps.owners.get(edge.node)?.value === cell.value;
    return [from.value, ...(weight === undefined ? [] : [weight])].flatMap((node) =>
      this.graph.uses[node].filter(within),
    );
  }

  /**
   * What a weight's line shows now: its value, its gradient so far, or the line's own share.
   * @param {Wire} wire
   * @param {number} weight
   */
  numberOn(wire, weight) {
    if (!this.moment.backward) return this.graph.value(weight);
    const edge = this.sharedEdge(wire);
    return edge ? this.share(edge) : this.gradient(weight);
  }

  /**
   * The same when the pass is over. That sets the scale, so that no line changes width later.
   * @param {Wire} wire
   */
  finalNumber(wire) {
    const { graph } = this;
    const { weight = 0 } = wire;
    if (!this.moment.backward) return graph.value(weight);
    const edge = this.sharedEdge(wire);
    return edge ? graph.share(edge) : graph.grads[weight];
  }

  paintWires() {
    const { stage, moment, steps } = this;
    const { backward, chosen } = moment;
    const weighted = stage.wires.filter(({ weight }) => weight !== undefined);
    // A chosen weight's edges are measured against one another.
    const compared = weighted.filter(({ weight }) => chosen === undefined || weight === chosen);
    const most = largest(compared.map((wire) => this.finalNumber(wire)));
    const widest = clamp(stage.pitch / 12, 1.5, 6);
    const lit = new Set(moment.edges.map(({ node, place }) => `${node} ${place}`));
    const few = weighted.length <= MOST_TAGS && stage.plan.tallest < 3;
    /** @type {[Wire, number][]} */
    const numbered = [];
    for (const wire of stage.wires) {
      const { path, weight } = wire;
      const edges = lit.size || backward ? this.edgesOf(wire) : [];
      const own = stage.network ? edges : edges.slice(wire.nth, wire.nth + 1); // x * x has two
      const isLit = own.some(({ node, place }) => lit.has(`${node} ${place}`));
      const passed =
        chosen === undefined &&
        own.some(({ node, place }) => steps.passed[node][place] <= moment.time);
      const plain = weight === undefined || (chosen ?? weight) !== weight;
      const x = plain ? null : this.numberOn(wire, weight);
      const standsAlone = weight === chosen && !this.sharedEdge(wire);
      const size = x === null ? 0 : standsAlone ? 0.7 : strength(x, most);
      const states = { plain: x === null, zero: x === 0, lit: isLit, passed };
      for (const [state, on] of Object.entries(states)) path.classList.toggle(state, on);
      // Rounded to what an eye can see, most edges stay as they are from one frame to the next.
      const width = (0.6 + widest * size ** (backward ? 1 : 2)).toFixed(1);
      const opacity = (0.3 + Math.round(12 * size) / 20).toFixed(2);
      const looks =
        x === null ? "" : `stroke:${hue(x)};stroke-width:${width};--strength:${opacity}`;
      if (looks !== wire.looks) path.style.cssText = wire.looks = looks;
      if (x !== null && (isLit || (few && !lit.size))) numbered.push([wire, x]);
    }
    // A whole layer's edges cross, which leaves room for fewer.
    this.tag(numbered.length <= MOST_TAGS / (moment.column ? 2 : 1) ? numbered : []);
    this.foot();
  }

  /**
   * Write numbers on edges, wherever there is a free place.
   * @param {[Wire, number][]} numbered
   */
  tag(numbered) {
    const { tags, em, upright } = this.stage;
    const size = Math.max(em * 0.85, 12);
    const [width, height] = [size * 3.4, size * 1.45];
    /** @type {number[][]} */
    const taken = [];
    /** @param {number[]} place */
    const isFree = ([x, y]) =>
      taken.every(([u, v]) => Math.abs(u - x) > width || Math.abs(v - y) > height);
    const made = [];
    for (const [{ ends, weight }, number] of numbered) {
      const [x0, y0, x1, y1] = ends;
      const shares = numbered.length > 1 ? [0.3, 0.7, 0.5] : [0.5];
      const place = shares
        .filter((t) => upright || Math.min(t, 1 - t) * Math.abs(x1 - x0) > width / 2)
        .map((t) => [x0 + t * (x1 - x0), y0 + t * (y1 - y0)])
        .find(isFree);
      if (!place) return tags.replaceChildren(); // some numbers without the rest would mislead
      taken.push(place);
      const style = `left:${place[0]}px;top:${place[1]}px;color:${hue(number)}`;
      made.push(make("span", { "data-node": weight ?? 0, style }, brief(number)));
    }
    refill(tags, ...made);
  }

  /** Under each layer of a deep network, a number for its gradient: too small to see is not yet 0. */
  foot() {
    const { columns, lanes, deep, frame } = this.stage;
    const { rows } = this.moment;
    frame.closest("#stage")?.classList.toggle("deep", deep);
    columns.forEach((column, k) => {
      const units = deep ? unitsOf(column) : [];
      const size = rows ? this.sizeOverRows(rows, units) : this.largestInto(units);
      setText(lanes[k].foot, size === null ? "" : brief(size));
    });
  }

  /**
   * In a playground it is the size that the findings, and `diagnose`, go by.
   * @param {Batch} rows
   * @param {Cell[]} units
   */
  sizeOverRows(rows, units) {
    const sums = units.map(({ z, value }) => z ?? value);
    const isKnown = sums.length > 0 && sums.every((z) => this.revealed.hasGradient(z));
    return isKnown ? gradientSize(rows, sums, units.length) : null;
  }

  /**
   * In a walk it is the most that has reached one of the units' weights so far.
   * @param {Cell[]} units
   */
  largestInto(units) {
    const grads = units.flatMap((cell) =>
      cell.weights.map((weight, i) =>
        this.repeated.has(weight)
          ? this.share(weightEdge(this.graph, cell, i))
          : this.gradient(weight),
      ),
    );
    const known = grads.filter((grad) => grad !== null);
    return known.length ? largest(known) : null;
  }
}
