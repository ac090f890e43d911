// What the panel says in the backward pass.
/** @import { Cell } from "../types.js" */
/** @import { Edge } from "../numbers/graph.js" */
/** @import { Notation, Speech } from "./notation.js" */
/** @import { Step } from "../numbers/steps.js" */
/** @import { Content } from "../text/writing.js" */
import { parametersOf } from "../numbers/cells.js";
import { chain, equation, equals, MOST_EQUATIONS, note, table } from "./notation.js";
import { softmaxBackward } from "../views/softmax.js";
import { make } from "../text/writing.js";

const MOST_DEFINED = 4; // hidden values before a step's working; more would bury it

/** @param {Notation} say @param {Step} step @returns {Speech} */
export function aboutBackward(say, step) {
  const { size, cell, column } = step;
  if (size === "whole") return seed(say);
  if (size === "edge") return oneEdge(say, step);
  if (size === "example") return exampleBackward(say, step);
  const results = say.results(column?.cells ?? []);
  if (size === "column" && column && results.every(({ z }) => z !== null)) {
    return { title: `Back through ${column.heading}`, ...layerBackward(say, step, results) };
  }
  const title = `Back through ${cell ? say.name(cell.value) : say.range(results)}`;
  if (cell && cell.z !== null) return { title, ...unitBackward(say, step, cell, cell.z) };
  return { title, text: byFormula(say, step.edges) };
}

/** @param {Notation} say @returns {Speech} */
function seed(say) {
  const root = say.name(say.graph.root);
  const text = [
    equation(say.gradient(say.graph.root), say.answer(1)),
    note(
      `A value's gradient says how fast ${root} moves when that value does. `,
      `${root} moves exactly as fast as itself. From here the chain rule works back.`,
    ),
  ];
  return { title: `Start back from ${root}`, text };
}

/**
 * The chain rule for one edge, in symbols and in numbers.
 * @param {Notation} say
 * @param {Edge} edge
 */
function chainRule(say, edge) {
  const { graph } = say;
  const input = graph.source(edge);
  return chain(
    [graph.isShared(input) ? "this share" : say.gradient(input), say.answer(graph.share(edge))],
    "=",
    [say.gradient(edge.node), say.gradientIfKnown(edge.node)],
    "·",
    [say.derivative(edge.node, input), say.number(graph.local(edge))],
  );
}

/** @param {Notation} say @param {Step} step @returns {Speech} */
function oneEdge(say, step) {
  const { graph } = say;
  const [edge] = step.edges;
  const input = graph.source(edge);
  const name = say.name(edge.node);
  // The root's own gradient is 1, so from there the local derivative is all that there is.
  const first = edge.node === graph.root;

  const text = [say.slope(edge, first ? say.answer(graph.local(edge)) : undefined)];
  if (!first) text.push(make("p.note.aside", "By the chain rule,"), chainRule(say, edge));

  const detail = graph.isShared(input) ? addingUp(say, step, input) : [];
  return { title: `Back from ${name} to ${say.name(input)}`, text, detail };
}

/** @param {Notation} say @param {Step} step @param {number} input */
function addingUp(say, step, input) {
  const { graph, steps } = say;
  const uses = graph.uses[input].length;
  const count = steps.received(input, step.end).length;
  const before = steps.gradient(input, step.start);
  const share = graph.share(step.edges[0]);
  const adding =
    before !== null &&
    (say.asking ? `${say.sum([before])} + this share` : say.sum([before, share]));
  const used = `${say.name(input)} is used ${uses} times, and the shares add up.`;
  const left = count < uses ? "so far" : say.gradient(input);
  const total = equation(left, adding, say.answer((before ?? 0) + share));
  return [note(`${used} This is share ${count} of ${uses}.`), total];
}

/**
 * A line for what each of these edges passes back.
 * @param {Notation} say
 * @param {Edge[]} edges
 */
function shares(say, edges) {
  const { graph } = say;
  return table([], edges, (edge) => {
    const input = graph.source(edge);
    const local =
      say.asking && graph.nodes[edge.node].chances ? "?" : say.operand(graph.local(edge));
    const upstream = say.revealed.hasGradient(edge.node)
      ? say.product([graph.grads[edge.node]])
      : "?";
    const [working, numbers] =
      edge.node === graph.root ? say.localWorking(edge) : [`${upstream} · ${local}`];
    const gradient = say.link(input, say.inlineGradient(input));
    const answer = equals(say.answer(graph.share(edge)));
    const [left, first] = graph.isShared(input)
      ? [make("span", gradient, " gains"), working]
      : [gradient, working && equals(working)];
    if (!numbers) return [left, first, answer];
    return [left, make("div.lines", make("div", first), equals(numbers), " ", answer)];
  });
}

/**
 * The same, under the formula of each node that they enter. First come the values that the
 * picture does not show.
 * @param {Notation} say
 * @param {Edge[]} edges
 */
function byFormula(say, edges) {
  const nodes = [...new Set(edges.map((edge) => edge.node))].slice(0, MOST_EQUATIONS);
  const hidden = nodes.filter((node) => say.steps.owners.get(node)?.value !== node);
  const definitions = hidden.slice(0, MOST_DEFINED).map((node) => {
    const sides = [...new Set([say.formula(node), say.substituted(node)])].join(" = ");
    return note(say.link(node), ` = ${sides} = `, say.number(say.graph.value(node)));
  });
  const passes = nodes.flatMap((node) => {
    const into = edges.filter((edge) => edge.node === node);
    if (say.graph.nodes[node].chances) {
      const chained =
        node !== say.graph.root || into.some((e) => say.graph.isShared(say.graph.source(e)));
      return [...softmaxBackward(say, node), chained && shares(say, into)];
    }
    // A look-up has an edge from every row of its table, and all but one are closed.
    const open = into.filter((edge) => say.graph.local(edge) !== 0);
    const closed = into.length - open.length;
    const rest = closed >= 3 && note(`Along its other ${closed} edges the slope is 0.`);
    return [note(say.since(node)), shares(say, rest ? open : into), rest];
  });
  return [...definitions.reverse(), ...passes];
}

/** @param {Notation} say @param {Step} step @param {Cell} cell @param {number} z */
function unitBackward(say, step, cell, z) {
  const activation = cell.value !== say.graph.root && say.graph.activationEdges([cell])[0];
  const others = step.edges.filter((edge) => edge.node !== z);
  const text = activation ? [chainRule(say, activation)] : byFormula(say, others);
  if (cell.value === z) text.push(equation(say.gradient(z), say.number(say.graph.grads[z])));
  const upstream = say.inlineGradient(z);
  const how = note(
    `A weight gets ${upstream} times its input, and an input gets it times its weight.`,
  );
  return { text, detail: [how, shares(say, say.graph.edgesInto(z))] };
}

/**
 * Where a layer's gradient is stopped: before it arrives, or at some of its own units.
 * @param {Notation} say
 * @param {Cell[]} cells
 */
function stoppage(say, cells) {
  const { graph } = say;
  const earlier = graph.barrier(cells.map(({ value }) => value));
  const closed = graph.activationEdges(cells).filter((edge) => graph.local(edge) === 0);
  const here = closed.filter((edge) => graph.grads[edge.node] !== 0);
  const [opening, edges] = earlier.length ? ["Only zeros arrive here. ", earlier] : ["", here];
  return edges.length > 0 && make("p.notice", opening, say.blame(edges, "stops the gradient"));
}

/** @param {Notation} say @param {Step} step @param {Cell[]} cells */
function layerBackward(say, step, cells) {
  const { graph, steps } = say;
  const linear = cells.every(({ z, value }) => z === value);
  const slopes = graph.activationEdges(cells).map((edge) => graph.local(edge));
  const shared = cells.flatMap(parametersOf).some((weight) => graph.isShared(weight));

  /** @param {Content} left @param {string} from @param {Content} factor */
  const rule = (left, from, factor) =>
    make("p.math", left, " = ", say.gradient(from), " · ", factor);
  const throughActivation = !linear && rule(say.gradient("z"), "h", say.derivative("h", "z"));
  const toWeight = rule(shared ? "w's share" : say.gradient("w"), "z", "input");
  const text = [
    make("div.rules", throughActivation, toWeight),
    note(
      "Each weight w gets its unit's gradient times its own input. ",
      "Each input gets the same times w, summed over the units.",
    ),
    !say.asking && stoppage(say, cells),
  ];

  const direct = slopes.length === cells.length;
  const head = ["unit", ...(direct ? [say.gradient("h"), say.derivative("h", "z")] : [])];
  const units = table([...head, say.gradient("z")], [...cells.entries()], ([i, { z, value }]) => {
    const given = direct ? [say.gradientIfKnown(value), say.number(slopes[i])] : [];
    const grad = graph.grads[z ?? value];
    return [say.link(value), ...given, linear ? say.gradientIfKnown(value) : say.answer(grad)];
  });
  const sources = new Set(cells.flatMap((cell) => cell.sources));
  const reached = step.nodes.filter((node) => sources.has(node));
  const inputs = table(["input", say.gradient("input")], reached, (node) => {
    const grad = say.answer(steps.gradient(node, step.end) ?? 0);
    return [say.link(node), make("span", grad, !steps.isComplete(node, step.end) && " so far")];
  });
  return { text, detail: [make("div.rules", units, reached.length > 0 && inputs)] };
}

/** @param {Notation} say @param {Step} step @returns {Speech} */
function exampleBackward(say, step) {
  const weights = step.nodes.filter((node) => say.graph.nodes[node].kind === "parameter");
  const sums = table(["", "before + this example", "so far"], weights, (node) => {
    const before = say.steps.gradient(node, step.start) ?? 0;
    const after = say.steps.gradient(node, step.end) ?? 0;
    return [
      say.link(node),
      say.asking ? `${say.sum([before])} + ?` : say.sum([before, after - before]),
      say.answer(after),
    ];
  });
  const text = [note("Every example uses the same weights, so their gradients add up.")];
  return { title: `Back through example ${(step.example ?? 0) + 1}`, text, detail: [sums] };
}
