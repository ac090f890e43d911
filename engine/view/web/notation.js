// The pieces that the panel's mathematics is made of.
/** @import { Edge } from "./graph.js" */
/** @import { Steps } from "./steps.js" */
/** @import { Content } from "./writing.js" */
import { counted, enoughDigits, filled, filledWithNumbers, make, written } from "./writing.js";

/** @typedef {{title: string, text: Content[], detail?: Content[]}} Speech */

const MOST_ROWS = 400;
export const MOST_EQUATIONS = 40; // in one step; the rest are met by stepping into it

export class Notation {
  /** @param {Steps} steps @param {number} digits */
  constructor(steps, digits) {
    this.steps = steps;
    this.graph = steps.graph;
    this.digits = digits;
    /** Whether answers are withheld, for Predict. */
    this.asking = false;
  }

  /** @param {number} node */
  name(node) {
    return this.graph.nodes[node].name || written(this.graph.value(node), this.digits);
  }

  /**
   * The first and the last of a column.
   * @param {{value: number}[]} cells
   */
  range(cells) {
    return [cells[0], cells[cells.length - 1]].map(({ value }) => this.name(value)).join(" to ");
  }

  /**
   * A name that can be pointed at, and pressed for its paths.
   * @param {number} node
   * @param {Content} [content]
   */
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

  /**
   * What a step works out.
   * @param {number} x
   */
  answer(x) {
    return make("b.answer", this.asking ? "?" : this.number(x));
  }

  /**
   * Numbers joined by signs, with enough digits to give `result`.
   * @param {string} template
   * @param {number[]} numbers
   * @param {number[]} slopes
   * @param {number} result
   */
  working(template, numbers, slopes, result) {
    const digits = enoughDigits(numbers, slopes, result, this.digits);
    return filledWithNumbers(
      template,
      numbers.map((x) => written(x, digits)),
    );
  }

  /** @param {number[]} terms */
  sum(terms) {
    const template = terms.map((_, i) => `{${i}}`).join(" + ");
    return this.working(
      template,
      terms,
      terms.map(() => 1),
      terms.reduce((a, b) => a + b),
    );
  }

  /** @param {number[]} factors */
  product(factors) {
    return factors.map((x, i) => (i ? this.operand(x) : written(x, this.digits))).join(" · ");
  }

  /**
   * A number that follows a sign.
   * @param {number} x
   */
  operand(x) {
    return x < 0 ? `(${written(x, this.digits)})` : written(x, this.digits);
  }

  /**
   * A result's formula, in its inputs' names.
   * @param {number} node
   */
  formula(node) {
    const { rule, inputs } = this.graph.nodes[node];
    return filledWithNumbers(
      this.graph.rules[rule].formula,
      inputs.map((input) => this.name(input)),
    );
  }

  /**
   * The same in their numbers.
   * @param {number} node
   */
  substituted(node) {
    const { graph } = this;
    const { rule, inputs } = graph.nodes[node];
    const numbers = inputs.map((input) => graph.value(input));
    const slopes = inputs.map((_, place) => graph.local({ node, place }));
    return this.working(graph.rules[rule].formula, numbers, slopes, graph.value(node));
  }

  /**
   * A local derivative's formula, or "" where it would say no more than its number.
   * @param {Edge} edge
   */
  localFormula(edge) {
    const { rule, inputs } = this.graph.nodes[edge.node];
    const template = this.graph.rules[rule].locals[edge.place];
    const names = inputs.map((input) => this.name(input));
    const text = filled(filledWithNumbers(template, names), [], this.name(edge.node));
    return text === written(this.graph.local(edge), this.digits) ? "" : text;
  }

  /**
   * " along this edge", where ∂node/∂input could be taken for more: in x * x, or at the root.
   * @param {Edge} edge
   */
  along(edge) {
    const { inputs } = this.graph.nodes[edge.node];
    const source = this.graph.source(edge);
    const twin = inputs.indexOf(source) !== inputs.lastIndexOf(source);
    return twin || (edge.node === this.graph.root && this.graph.uses[source].length > 1)
      ? " along this edge"
      : "";
  }

  /**
   * ∂top/∂bottom, set as a fraction. Either may be a node or a symbol.
   * @param {number | string} top
   * @param {number | string} bottom
   */
  derivative(top, bottom) {
    /** @param {number | string} part */
    const partial = (part) => make("span", "∂", typeof part === "string" ? part : this.link(part));
    return make("span.fraction", partial(top), make("span.unseen", "/"), partial(bottom));
  }

  /** @param {number | string} node */
  gradient(node) {
    return this.derivative(this.graph.root, node);
  }

  /**
   * The same within a line of text.
   * @param {number} node
   */
  inlineGradient(node) {
    return `∂${this.name(this.graph.root)}/∂${this.name(node)}`;
  }

  /**
   * e = a + d = 3 + 2 = 5.
   * @param {number} node
   * @param {number[]} answers  the step's other results, which the working must not give away
   */
  definition(node, answers = []) {
    const formula = this.formula(node);
    const secret =
      this.asking && this.graph.nodes[node].inputs.some((input) => answers.includes(input));
    const numbers = secret ? formula : this.substituted(node);
    const value = this.answer(this.graph.value(node));
    return equation(this.link(node), formula, numbers !== formula && numbers, value);
  }

  /**
   * w ← w − η · ∂L/∂w in numbers: written out for a few, and in columns for many.
   * @param {number[]} nodes
   * @param {number} rate
   */
  moves(nodes, rate) {
    const many = nodes.length > 4;
    return table(many ? ["", "w", this.gradient("w"), "new w"] : [], nodes, (node) => {
      const w = this.graph.value(node);
      const grad = this.graph.grads[node];
      const moved = w - rate * grad;
      if (many) return [this.link(node), this.number(w), this.number(grad), this.answer(moved)];
      const working = this.working("{0} − {1} · {2}", [w, rate, grad], [1, -grad, -rate], moved);
      return [this.link(node), `← ${working}`, equals(this.answer(moved))];
    });
  }
}

/** @param {Content[]} contents */
export function note(...contents) {
  return make("p.note", ...contents);
}

/** @param {Content} content */
export function equals(content) {
  return make("span", "= ", content);
}

/**
 * `left` = each of `rights`, one under another.
 * @param {Content} left
 * @param {Content[]} rights
 */
export function equation(left, ...rights) {
  const lines = rights
    .filter(Boolean)
    .flatMap((right) => [make("span.sign", " = "), make("span", right)]);
  return make("div.equation", make("span.left", left), ...lines);
}

/**
 * Symbols in a row, each above its number. Strings are the signs between.
 * @param {(string | Content[])[]} items
 */
export function chain(...items) {
  const parts = items.map((item) =>
    typeof item === "string"
      ? make("span.sign", ` ${item} `)
      : make("span.factor", ...item.map((line) => make("span", line))),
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
