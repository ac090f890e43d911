// What the panel says in the forward pass.
/** @import { Cell } from "../types.js" */
/** @import { Notation, Speech } from "./notation.js" */
/** @import { Step } from "../numbers/steps.js" */
import { activationOf } from "../numbers/cells.js";
import { equation, equals, MOST_EQUATIONS, note, table } from "./notation.js";
import { softmaxForward } from "../views/softmax.js";
import { make, sum } from "../text/writing.js";

/** @param {Notation} say @param {Step} step @returns {Speech} */
export function aboutForward(say, step) {
  const { size, cell, column, nodes } = step;
  const last = nodes[nodes.length - 1];
  if (size === "example") {
    const text = [note("The same weights, on other inputs."), say.definition(last)];
    return { title: `Forward through example ${(step.example ?? 0) + 1}`, text };
  }
  const results = say.results(column?.cells ?? []);
  if (size === "column" && column && results.every(({ z }) => z !== null)) {
    return { title: `Compute ${column.heading}`, ...layerForward(say, results) };
  }
  const subject = size === "column" ? say.range(results) : say.name(last);
  if (cell && cell.z !== null && nodes.includes(cell.z)) {
    if (step.term !== undefined) return oneTerm(say, cell, step.term);
    return { title: `Compute ${subject}`, ...unitForward(say, cell, cell.z, step) };
  }
  if (step.stage) return softmaxForward(say, last, step.stage);
  const working = (/** @type {number} */ node) =>
    say.graph.nodes[node].chances ? softmaxForward(say, node).text : say.definition(node);
  const text = nodes.slice(-MOST_EQUATIONS).flatMap(working);
  return { title: `Compute ${subject}`, text };
}

/** @param {Notation} say @param {Cell[]} cells */
function layerForward(say, cells) {
  const linear = cells.every(({ z, value }) => z === value);
  const f = activationOf(cells) || "f";
  const then = linear ? "" : ", then applies its activation";
  const text = [
    note(`Each unit adds up its weighted inputs${then}.`),
    make("p.math", "z = Σ weight · input", cells.some(({ bias }) => bias !== null) && " + bias"),
    !linear && make("p.math", `h = ${f}(z)`),
  ];
  const units = table(["unit", "z", !linear && "h"], cells, ({ z, value }) => [
    say.link(value),
    say.answer(say.graph.value(z ?? value)),
    !linear && say.answer(say.graph.value(value)),
  ]);
  return { text, detail: [units] };
}

/**
 * A table of a neuron's first `count` products, and those products.
 * @param {Notation} say
 * @param {Cell} cell
 * @param {number} count  one more than it has weights takes in its bias
 * @param {number} asked  the first of the products that this step works out
 */
function products(say, { weights, sources, bias }, count, asked) {
  const pairs = weights.map((weight, i) => [weight, sources[i]]);
  const terms = [...pairs, ...(bias === null ? [] : [[bias]])].slice(0, count);
  const factors = terms.map((term) => term.map((node) => say.graph.value(node)));
  const numbers = factors.map(([w, x = 1]) => w * x);
  const rows = table([], [...terms.entries()], ([i, [w, x]]) => [
    x === undefined ? say.link(w) : make("span", say.link(w), " · ", say.link(x)),
    x !== undefined && equals(say.product(factors[i])),
    equals(i < asked || x === undefined ? say.number(numbers[i]) : say.answer(numbers[i])),
  ]);
  return { text: [note("Multiply each input by its weight."), rows], numbers };
}

/** @param {Notation} say @param {Cell} cell @param {number} term @returns {Speech} */
function oneTerm(say, cell, term) {
  const { text, numbers } = products(say, cell, term + 1, term);
  const adding = term > 0 && !say.asking && say.sum(numbers);
  const total = equation("so far", adding, say.answer(sum(numbers)));
  return { title: `Add term ${term + 1} of ${cell.weights.length}`, text, detail: [total] };
}

/** @param {Notation} say @param {Cell} cell @param {number} z @param {Step} step */
function unitForward(say, cell, z, { size, nodes }) {
  const isWhole = size === "cell"; // Otherwise each product has had a step of its own.
  const { text, numbers } = products(say, cell, Infinity, isWhole && say.asking ? 0 : Infinity);
  const adding = numbers.length > 1 && !(isWhole && say.asking) && say.sum(numbers);
  const total = equation(say.link(z), adding, say.answer(say.graph.value(z)));
  const activation = nodes.filter((node) => node !== z).map((node) => say.definition(node));
  return { text, detail: [total, ...activation] };
}
