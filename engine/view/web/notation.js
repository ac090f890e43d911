// The pieces that the panel's mathematics is made of.
/** @import { Edge, Graph } from "./graph.js" */
/** @import { Content } from "./writing.js" */
import { counted, enoughDigits, filled, filledWithNumbers, make, written } from "./writing.js";

const MOST_ROWS = 400;

export class Notation {
  /** @param {Graph} graph @param {number} digits */
  constructor(graph, digits) {
    this.graph = graph;
    this.digits = digits;
    /** Whether answers are withheld, for Predict. */
    this.asking = false;
  }

  /** @param {number} node */
  name(node) {
    return this.graph.nodes[node].name || written(this.graph.value(node), this.digits);
  }

  /** A name that can be pointed at, and pressed for its paths. @param {number} node @param {Content} [content] */
  link(node, content = this.name(node)) {
    const link = make("button.link", content);
    link.dataset.node = String(node);
    return link;
  }

  /** @param {number} x */
  number(x, digits = this.digits) {
    const element = make("data", written(x, digits));
    element.setAttribute("value", String(x));
    return element;
  }

  /** What a step works out. @param {number} x */
  answer(x) {
    return make("b.answer", this.asking ? "?" : this.number(x));
  }

  /** Numbers joined by signs, with enough digits to give `result`. @param {string} template @param {number[]} numbers @param {number[]} slopes @param {number} result */
  working(template, numbers, slopes, result) {
    const digits = enoughDigits(numbers, slopes, result, this.digits);
    return filledWithNumbers(template, numbers.map((x) => written(x, digits)));
  }

  /** @param {number[]} terms */
  sum(terms) {
    const template = terms.map((_, i) => `{${i}}`).join(" + ");
    return this.working(template, terms, terms.map(() => 1), terms.reduce((a, b) => a + b));
  }

  /** @param {number[]} factors */
  product(factors) {
    const template = factors.map((_, i) => `{${i}}`).join(" · ");
    return filledWithNumbers(template, factors.map((x) => written(x, this.digits)));
  }

  /** A result's formula, in its inputs' names. @param {number} node */
  formula(node) {
    const { rule, inputs } = this.graph.nodes[node];
    return filledWithNumbers(this.graph.rules[rule].formula, inputs.map((input) => this.name(input)));
  }

  /** The same in their numbers. @param {number} node */
  substituted(node) {
    const { graph } = this, { rule, inputs } = graph.nodes[node];
    const numbers = inputs.map((input) => graph.value(input));
    const slopes = inputs.map((_, place) => graph.local({ node, place }));
    return this.working(graph.rules[rule].formula, numbers, slopes, graph.value(node));
  }

  /** A local derivative's formula, or "" where it would say no more than its number. @param {Edge} edge */
  localFormula(edge) {
    const { rule, inputs } = this.graph.nodes[edge.node];
    const template = this.graph.rules[rule].locals[edge.place];
    const names = inputs.map((input) => this.name(input));
    const text = filled(filledWithNumbers(template, names), [], this.name(edge.node));
    return text === written(this.graph.local(edge), this.digits) ? "" : text;
  }

  /** " along this edge", where ∂node/∂input could be taken for more: in x * x, or at the root. @param {Edge} edge */
  along(edge) {
    const { inputs } = this.graph.nodes[edge.node], source = this.graph.source(edge);
    const twin = inputs.indexOf(source) !== inputs.lastIndexOf(source);
    return twin || (edge.node === this.graph.root && this.graph.uses[source].length > 1) ? " along this edge" : "";
  }

  /** ∂top/∂bottom, set as a fraction. Either may be a node or a symbol. @param {number | string} top @param {number | string} bottom */
  derivative(top, bottom) {
    /** @param {number | string} part */
    const partial = (part) => make("span", "∂", typeof part === "string" ? part : this.link(part));
    return make("span.fraction", partial(top), make("span.unseen", "/"), partial(bottom));
  }

  /** @param {number | string} node */
  gradient(node) {
    return this.derivative(this.graph.root, node);
  }

  /** The same within a line of text. @param {number} node */
  inlineGradient(node) {
    return `∂${this.name(this.graph.root)}/∂${this.name(node)}`;
  }
}

/** @param {Content[]} contents */
export function note(...contents) {
  return make("p.note", ...contents);
}

/** `left` = each of `rights`, one under another. @param {Content} left @param {Content[]} rights */
export function equation(left, ...rights) {
  const lines = rights.filter(Boolean).flatMap((right) => [make("span.sign", " = "), make("span", right)]);
  return make("div.equation", make("span.left", left), ...lines);
}

/** Symbols in a row, each above its number. Strings are the signs between. @param {(string | Content[])[]} items */
export function chain(...items) {
  const parts = items.map((item) =>
    typeof item === "string" ? make("span.sign", ` ${item} `) : make("span.factor", ...item.map((line) => make("span", line))),
  );
  return make("div.chain", ...parts);
}

/** @template T @param {Content[]} head @param {T[]} items @param {(item: T) => Content[]} row */
export function table(head, items, row) {
  const line = (/** @type {string} */ tag, /** @type {Content[]} */ cells) =>
    make("tr", ...cells.map((cell) => make(tag, cell)));
  const left = items.length - MOST_ROWS;
  const rows = items.slice(0, MOST_ROWS).map((item) => line("td", row(item)));
  const grid = make("table", head.length > 0 && line("th", head), ...rows);
  return make("div.table", grid, left > 0 && note(`And ${counted(left, "more row")}.`));
}
