// A layer as a matrix: h = g(Wx + b) going forward, and δ, δxᵀ and Wᵀδ going back.
// Every entry is read from the graph, and waits for its moment in the pass as the picture does.
/** @import { Cell, Column } from "../types.js" */
/** @import { Painter } from "../picture/paint.js" */
import { activationOf, unitsOf, valuesOf } from "../numbers/cells.js";
import { hue } from "../picture/paint.js";
import { capitalised, make, sum, written } from "../text/writing.js";

/**
 * A number if it is known, whose it is, and whether it belongs to the unit that is stepped into.
 * @typedef {{x: number | null, node: number | null, isMarked?: boolean}} Entry
 */

/** @param {string} name @param {Entry[][]} rows */
function matrix(name, rows) {
  const entries = rows.flat().map(({ x, node, isMarked }) => {
    const looks = { value: x ?? "", style: `color:${x ? hue(x) : "inherit"}` };
    const text = x === null ? "?" : written(x, 3);
    const kind = isMarked ? "data.marked" : "data";
    return make(kind, looks, node !== null && { "data-node": node }, text);
  });
  const caption = make("figcaption", make("b", name), ` ${rows.length}×${rows[0].length}`);
  const numbers = make("div", { style: `--columns:${rows[0].length}` }, ...entries);
  return make("figure.matrix", { "aria-label": name }, caption, numbers);
}

/** @param {Entry[][]} rows */
function transposed(rows) {
  return rows[0].map((_, i) => rows.map((row) => row[i]));
}

/** @param {string} title @param {(Node | string)[]} parts */
function sheetLine(title, ...parts) {
  return make("section", make("h4", title), make("div", ...parts));
}

export class LayerSheet {
  /**
   * @param {Painter} painter
   * @param {Column} column
   * @param {Cell} [marked]  the unit that the reader has stepped into
   */
  constructor(painter, column, marked) {
    this.painter = painter;
    this.graph = painter.graph;
    this.heading = capitalised(column.heading);
    const units = (this.units = unitsOf(column));
    this.markedRow = units.findIndex((unit) => unit.value === marked?.value);
    this.sources = [...new Set(units.flatMap((unit) => unit.sources))];
    this.zs = units.map(({ z }) => z ?? 0);
    this.hs = valuesOf(units);
    this.biases = units.map(({ bias }) => bias);
    this.weights = units.map((u) =>
      this.sources.map((x) => u.weights[u.sources.indexOf(x)] ?? null),
    );
    this.names = {
      W: this.nameOf(this.weights.flat(), "W"),
      x: this.nameOf(this.sources, "x"),
      b: this.nameOf(this.biases, "b"),
      z: this.nameOf(this.zs, "z"),
      h: this.nameOf(this.hs, "h"),
      g: activationOf(units) || "g",
    };
  }

  /**
   * What the picture calls some nodes, without their indexes: "h1" for h1[0], h1[1], ...
   * @param {(number | null)[]} nodes
   * @param {string} otherwise  for nodes that have no name in common
   */
  nameOf(nodes, otherwise) {
    const names = nodes.flatMap((node) => (node === null ? [] : this.graph.nodes[node].name));
    const stems = new Set(names.map((name) => name.replace(/(\[\d+\])+(?=[⁽⁾⁰¹²³⁴-⁹]*$)/, "")));
    return (stems.size === 1 && [...stems][0]) || otherwise;
  }

  /** @param {number | null} node @returns {Entry} a missing weight or bias is a 0 */
  valueOf = (node) => ({ x: node === null ? 0 : this.painter.value(node), node });

  /** @param {number} node @returns {Entry} its gradient, once every share has arrived */
  gradientOf = (node) => ({ x: this.painter.wholeGradient(node), node });

  /**
   * What some of the layer's sums have passed back to a node.
   * @param {number | null} node
   * @param {number[]} sums
   * @returns {Entry}
   */
  passedTo(node, sums) {
    if (node === null) return { x: 0, node };
    const { graph, steps, moment } = this.painter;
    const edges = graph.uses[node].filter((edge) => sums.includes(edge.node));
    const isKnown = edges.every((edge) => steps.passed[edge.node][edge.place] <= moment.time);
    return { x: isKnown ? sum(edges.map((edge) => graph.share(edge))) : null, node };
  }

  /**
   * A matrix that has a row for each unit.
   * @param {(j: number) => Entry[]} row
   */
  byUnit(row) {
    return this.units.map((_, j) => row(j).map((e) => ({ ...e, isMarked: j === this.markedRow })));
  }

  /** @param {string} name @param {(j: number) => Entry} read  the entry of each unit */
  vector(name, read) {
    const rows = this.byUnit((j) => [read(j)]);
    return matrix(name, rows);
  }

  get W() {
    return this.byUnit((j) => this.weights[j].map(this.valueOf));
  }

  get x() {
    return this.sources.map((node) => [this.valueOf(node)]);
  }

  get hasBias() {
    return this.biases.some((bias) => bias !== null);
  }

  forward() {
    const { W, x, b, z, h, g } = this.names;
    /** @param {string} name @param {(number | null)[]} nodes */
    const values = (name, nodes) => this.vector(name, (j) => this.valueOf(nodes[j]));
    const isLinear = `${this.zs}` === `${this.hs}`;
    const weighted = `${W} ${x}${this.hasBias ? ` + ${b}` : ""}`;
    const formula = isLinear ? `${z} = ${weighted}` : `${h} = ${g}(${weighted})`;
    const parts = [
      ...[matrix(W, this.W), matrix(x, this.x)],
      ...(this.hasBias ? ["+", values(b, this.biases)] : []),
      ...["=", values(z, this.zs)],
      ...(isLinear ? [] : [`→ ${g} →`, values(h, this.hs)]),
    ];
    return [sheetLine(`${this.heading}: ${formula}`, ...parts)];
  }

  /** The weights' gradient is what training is after, so it comes before that of the inputs. */
  backward() {
    const { graph, zs, units } = this;
    const { W, x, b, z, h, g } = this.names;
    const by = (/** @type {string} */ name) => `∂${graph.nodes[graph.root].name}/∂${name}`;
    const delta = () => this.vector("δ", (j) => this.gradientOf(zs[j]));

    const edges = graph.activationEdges(units);
    const chain = [delta()];
    if (edges.length === units.length) {
      const isKnown = (/** @type {number} */ j) => this.painter.value(this.hs[j]) !== null;
      const slope = (/** @type {number} */ j) => (isKnown(j) ? graph.local(edges[j]) : null);
      const upstream = this.vector(by(h), (j) => this.gradientOf(this.hs[j]));
      const local = this.vector(`${g}′(${z})`, (j) => ({ x: slope(j), node: edges[j].node }));
      chain.push(make("span", "="), upstream, make("span", "⊙"), local);
    }

    const outer = this.byUnit((j) => this.weights[j].map((w) => this.passedTo(w, [zs[j]])));
    const toWeights = [matrix(by(W), outer), "=", delta(), matrix(`${x}ᵀ`, transposed(this.x))];
    const toBiases = this.vector(by(b), (j) => this.passedTo(this.biases[j], [zs[j]]));
    const back = this.sources.map((node) => [this.passedTo(node, zs)]);
    const toInputs = [matrix(by(x), back), "=", matrix(`${W}ᵀ`, transposed(this.W)), delta()];
    const [ofWeights, ofInputs] = [this.shareOf(this.weights.flat()), this.shareOf(this.sources)];
    return [
      sheetLine(`${this.heading}: δ = ${by(z)}`, ...chain),
      this.hasBias && sheetLine(`${this.shareOf(this.biases)}${by(b)} = δ`, toBiases),
      sheetLine(`${ofWeights}${by(W)} = δ ${x}ᵀ`, ...toWeights),
      sheetLine(`${ofInputs}${by(x)} = ${W}ᵀ δ`, ...toInputs),
    ];
  }

  /**
   * Words to say that this layer gives some nodes only a part of their gradient, or "".
   * @param {(number | null)[]} nodes
   */
  shareOf(nodes) {
    const { uses, page } = this.graph;
    const edges = nodes.flatMap((node) => (node === null ? [] : uses[node]));
    if (edges.every((edge) => this.zs.includes(edge.node))) return "";
    return `This ${page.examples.length > 1 ? "example" : "layer"}'s share of `;
  }
}
