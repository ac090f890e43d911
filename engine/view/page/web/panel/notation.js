// The pieces that the panel's mathematics is made of.
/** @import { Edge } from "../numbers/graph.js" */
/** @import { Cell } from "../types.js" */
/** @import { Revealed } from "../practice/revealed.js" */
/** @import { Content } from "../text/writing.js" */
import { WORKING_DIGITS } from "../practice/marking.js";
import { classWord, isToken, wordAt } from "../text/words.js";
import {
  abridged,
  capitalised,
  clamp,
  counted,
  enoughDigits,
  filledWithNumbers,
} from "../text/writing.js";
import { make, shortList, sum, written } from "../text/writing.js";

/** @typedef {{title: string, text: Content[], detail?: Content[]}} Speech */

const MOST_ROWS = 400;
const MOST_NAMED = 4; // of the constants in a formula
const LONGEST_RECALLED = 9; // inputs of a formula that is written out again in full
export const MOST_EQUATIONS = 40; // in one step; the rest are met by stepping into it

export class Notation {
  /** @param {Revealed} revealed @param {number} digits */
  constructor(revealed, digits) {
    this.revealed = revealed;
    this.steps = revealed.steps;
    this.graph = this.steps.graph;
    this.statedDigits = digits;
  }

  get digits() {
    return this.revealed.isOn ? Math.max(this.statedDigits, WORKING_DIGITS) : this.statedDigits;
  }

  /** Whether the answers to the present question are withheld. */
  get asking() {
    return this.revealed.asking;
  }

  /** @param {number} node */
  name(node) {
    return this.graph.nodes[node].name || written(this.graph.value(node), this.digits);
  }

  /**
   * Those of a column's cells that are worked out. Inputs and constants may stand among them.
   * @param {Cell[]} cells
   */
  results(cells) {
    return cells.filter(({ value }) => this.graph.nodes[value].inputs.length > 0);
  }

  /**
   * What a column works out: "h[0] to h[5]" if those are of one kind, or else a list.
   * @param {Cell[]} cells
   */
  range(cells) {
    const names = this.results(cells).map(({ value }) => this.name(value));
    const kinds = new Set(names.map((name) => name.replace(/[\d⁰¹²³⁴-⁹]+/g, "")));
    if (names.length > 2 && kinds.size === 1) return `${names[0]} to ${names[names.length - 1]}`;
    return names.length === 2 ? names.join(" and ") : shortList(names);
  }

  /**
   * A name that can be pointed at, and pressed for its paths.
   * @param {number} node
   * @param {Content} [content]
   */
  link(node, content = this.name(node)) {
    return make("button.link", { "data-node": node }, content);
  }

  /** @param {number} x */
  number(x, digits = this.digits) {
    return make("data", { value: x }, written(x, digits));
  }

  /**
   * What a step works out.
   * @param {number} x
   */
  answer(x, digits = this.digits) {
    return make("b.answer", this.asking ? "?" : this.number(x, digits));
  }

  /**
   * A node's gradient, which may be the answer to a question that is still to come.
   * @param {number} node
   */
  gradientIfKnown(node) {
    return this.revealed.hasGradient(node) ? this.number(this.graph.grads[node]) : "?";
  }

  /**
   * A number of the next round, in which Predict will ask for it.
   * @param {number} x
   */
  foreseen(x, digits = this.digits) {
    return this.revealed.isOn ? "?" : this.number(x, digits);
  }

  /**
   * The digits that show a change from `before` to `after`.
   * @param {number} before
   * @param {number} after
   */
  digitsApart(before, after) {
    for (let digits = this.digits; digits <= 17; digits++)
      if (written(before, digits) !== written(after, digits)) return digits;
    return this.digits;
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
    const texts = numbers.map((x) => written(x, digits));
    return filledWithNumbers(template, texts);
  }

  /** @param {number[]} terms */
  sum(terms) {
    const template = terms.map((_, i) => `{${i}}`).join(" + ");
    return this.working(template, terms, Array(terms.length).fill(1), sum(terms));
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
   * "E[1][0] (the entry for “cat”)" if a node looks a token up, or else "".
   * Its own formula would list an entry for every word of the vocabulary.
   * @param {number} node
   */
  lookUp(node) {
    const { graph } = this;
    const { rule, inputs, chances } = graph.nodes[node];
    const last = inputs.length - 1;
    const isSubscript = graph.rules[rule].formula.endsWith(`)[{${last}}]`) && !chances;
    if (!isSubscript || !isToken(graph.page, inputs[last])) return "";
    const picked = inputs[graph.value(inputs[last])];
    return `${this.name(picked)} (the entry for “${wordAt(graph, inputs[last])}”)`;
  }

  /**
   * A result's formula, in its inputs' names.
   * @param {number} node
   * @param {number} [place]  the input that matters, if a long formula may be cut short
   */
  formula(node, place) {
    const lookUp = this.lookUp(node);
    if (lookUp) return lookUp;
    const { rule, inputs } = this.graph.nodes[node];
    const { formula } = this.graph.rules[rule];
    const long = place !== undefined && inputs.length > LONGEST_RECALLED;
    const names = inputs.map((input) => this.name(input));
    return filledWithNumbers(long ? abridged(formula, place) : formula, names);
  }

  /**
   * "L = c · e, so", with what any constant in it stands for.
   * @param {number} node
   * @param {number} [place]
   */
  since(node, place) {
    const { nodes } = this.graph;
    const named = nodes[node].inputs.filter((i) => nodes[i].kind === "constant" && nodes[i].name);
    /** @param {number} input */
    const value = (input) =>
      wordAt(this.graph, input) || written(this.graph.value(input), this.digits);
    const given = named.map((input) => `${this.name(input)}\u00a0=\u00a0${value(input)}`);
    const where = given.length && given.length <= MOST_NAMED ? ` with ${given.join(", ")}` : "";
    return `${this.name(node)} = ${this.formula(node, place)}${where}, so`;
  }

  /**
   * A formula in its inputs' numbers.
   * @param {number} node
   */
  substituted(node) {
    const lookUp = this.lookUp(node);
    if (lookUp) return lookUp;
    const { graph } = this;
    const { rule, inputs } = graph.nodes[node];
    const slopes = inputs.map((_, place) => graph.local({ node, place }));
    const { formula } = graph.rules[rule];
    return this.working(formula, graph.numbersOf(inputs), slopes, graph.value(node));
  }

  /**
   * A local derivative's formula in names and then in numbers, where they say more than its value.
   * @param {Edge} edge
   */
  localWorking(edge) {
    const { graph } = this;
    const { rule, inputs, chances } = graph.nodes[edge.node];
    const template = graph.rules[rule].locals[edge.place];
    const local = graph.local(edge);
    if (chances && edge.place < inputs.length - 1) {
      const k = edge.place + Number(inputs.length === 2); // a lone logit is class 1's
      const p = graph.numbers[chances[k]];
      const symbols = `P(${classWord(graph.page, k)}) − truth`;
      return [symbols, this.working("{0} − {1}", [p, p - local], [1, -1], local)];
    }
    const slots = template.replaceAll("{out}", `{${inputs.length}}`);
    /** @param {(node: number) => string} write */
    const using = (write) => filledWithNumbers(slots, [...inputs, edge.node].map(write));

    // A small slope may be the difference of two large numbers, as in 1 − 0.99997².
    const lost = local ? clamp(Math.floor(-Math.log10(Math.abs(local))), 0, 17 - this.digits) : 0;
    const numbers = using((node) => written(graph.value(node), this.digits + lost));
    const names = using((node) => this.name(node));
    const lines = new Set([names, /^\{\d+\}$/.test(slots) ? "" : numbers]);
    return [...lines].filter((line) => line && line !== written(local, this.digits));
  }

  /**
   * L = c · e, so ∂L/∂c = e = 5.
   * @param {Edge} edge
   * @param {Content} value
   */
  slope(edge, value = this.number(this.graph.local(edge))) {
    const working = this.localWorking(edge).map((line) => ` = ${line}`);
    const derivative = this.derivative(edge.node, this.graph.source(edge));
    const math = make("span.math", derivative, ...working, " = ", value);
    return note(`${this.since(edge.node, edge.place)}${this.along(edge)} `, math);
  }

  /**
   * What a barrier is made of. Where a slope is another value, such as a weight, that is named.
   * @param {Edge[]} barrier
   * @param {string} effect  such as "stops the gradient"
   */
  blame(barrier, effect) {
    const { nodes } = this.graph;
    const factors = barrier.map(({ node, place }) => {
      const { inputs, locals } = nodes[node];
      return inputs.map((i) => nodes[i]).find((v) => v.name && v.term === locals[place]);
    });
    const zeros = [...new Set(factors.flatMap((factor) => factor ?? []))];
    const flat = barrier.filter((_, i) => !factors[i]);
    const kind = zeros.every((v) => v.kind === "parameter") ? "weight" : "factor";
    const causes = [
      zeros.length && `a ${kind} of 0 ${effect} at ${shortList(zeros.map(({ name }) => name))}`,
      flat.length && `a slope of 0 ${effect} at ${this.places(flat)}`,
    ];
    return `${capitalised(causes.filter(Boolean).join(", and "))}.`;
  }

  /**
   * Where a barrier is: "h2[0], h2[1]".
   * @param {Edge[]} barrier
   */
  places(barrier) {
    const nodes = [...new Set(barrier.map((edge) => edge.node))];
    const whole = this.steps.columns.find(
      ({ cells }) => cells.length > 1 && cells.every(({ value }) => nodes.includes(value)),
    );
    if (whole?.heading && whole.cells.length === nodes.length)
      return `every unit of ${whole.heading}`;
    return shortList(nodes.map((node) => this.name(node)));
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
   * @param {Content} value
   */
  definition(node, value = this.answer(this.graph.value(node))) {
    const formula = this.formula(node);
    const isKnown = this.graph.nodes[node].inputs.every((input) => this.revealed.hasValue(input));
    const numbers = isKnown ? this.substituted(node) : formula;
    return equation(this.link(node), formula, numbers !== formula && numbers, value);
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
