// What the panel says of a chosen value: why its gradient is what it is.
/** @import { Edge, Path } from "../numbers/graph.js" */
/** @import { Cell } from "../types.js" */
/** @import { Notation, Speech } from "./notation.js" */
/** @import { Optimizer } from "../numbers/optimizer.js" */
import { parametersOf } from "../numbers/cells.js";
import { chain, equation, note, table } from "./notation.js";
import { repeatedWeights } from "../picture/sharing.js";
import { moves } from "./update.js";
import { wordAt } from "../text/words.js";
import { counted, make, sum } from "../text/writing.js";

const MOST_PATHS = 4;
const MOST_FACTORS = 60;

/**
 * @param {Notation} say
 * @param {number} node
 * @param {Cell | undefined} cell  the cell that shows it
 * @param {Optimizer} optimizer
 * @returns {Speech}
 */
export function why(say, node, cell, optimizer) {
  const { graph, revealed } = say;
  const name = say.name(node);
  const root = say.name(graph.root);
  const early = !revealed.hasAllValues;
  const barrier = say.asking || early ? [] : graph.barrier([node]);
  const closed = barrier.length > 0;
  const { count, largest, rest } = graph.paths(node, closed ? 1 : MOST_PATHS);
  const total = graph.grads[node];
  const products = largest.map((path) => path.product);
  const others = closed ? 0 : count - largest.length;
  const listed = sum(products);
  const adding = products.length > 1 && !say.asking && say.sum(others ? [listed, rest] : products);
  const split = others > 0 && `the ${largest.length} largest paths + the rest`;
  const isRepeated = graph.page.examples.some((columns) => repeatedWeights(columns).has(node));
  const word = wordAt(graph, node);

  const paths = largest.map((path, i) => {
    const label = `Path ${i + 1}${via(say, path, largest)}: `;
    const summary = make("summary", label, say.answer(path.product));
    /** @param {Edge} edge  on its own, or as the last of a path, its slope is a gradient */
    const isGradient = (edge) =>
      path.edges.length === 1 ||
      (edge.node === graph.root && !revealed.hasGradient(graph.source(edge)));
    const secret = (/** @type {Edge} */ edge) => early || (say.asking && isGradient(edge));
    const details = make("details.path", { "data-path": i }, summary, factors(say, path, secret));
    details.toggleAttribute("open", i === 0 || largest.length * path.edges.length <= 10);
    return details;
  });
  const how =
    count === 1
      ? "Multiply the local derivatives along it."
      : "Multiply the local derivatives along each, and add.";
  const leads = `${counted(count, "path")} ${count === 1 ? "leads" : "lead"}`;
  const aboutPaths = node !== graph.root && note(`${leads} from ${name} to ${root}. ${how}`);
  const working = isRepeated ? [`the sum of ${graph.uses[node].length} shares`] : [split, adding];
  const text = [
    word && note(`${name} stands for “${word}”.`),
    equation(say.gradient(node), ...working, say.answer(total)),
    closed && make("p.notice", say.blame(barrier, "closes every path,")),
    !isRepeated && aboutPaths,
    early && node !== graph.root && note("Those come to light after the forward pass."),
  ];
  const moved = graph.movable.includes(node) && !revealed.isOn; // Predict asks for that later.
  const detail = [
    ...(isRepeated ? [useByUse(say, node, early), make("h4", "Its paths"), aboutPaths] : []),
    closed && say.slope(barrier[0]),
    ...(node === graph.root ? [] : paths),
    others > 0 && note(`The rest, ${counted(others, "path")}: `, say.answer(rest)),
    ...(revealed.hasValue(node) ? origin(say, node, cell) : []),
    ...(moved ? [make("h4", "Its update"), moves(say, optimizer, [node])] : []),
  ];
  return { title: `The gradient of ${name}`, text, detail };
}

/**
 * A term for each use of a weight, from the first to the last.
 * @param {Notation} say
 * @param {number} weight
 * @param {boolean} early  whether the inputs that it meets are still to be predicted
 */
function useByUse(say, weight, early) {
  const { graph } = say;
  const head = ["used in z", say.gradient("z"), say.derivative("z", weight), "share"];
  const rows = table(head, graph.uses[weight].toReversed(), (edge) => [
    say.link(edge.node),
    say.gradientIfKnown(edge.node),
    early ? "?" : say.number(graph.local(edge)),
    say.answer(graph.share(edge)),
  ]);
  rows.classList.add("uses");
  return rows;
}

/**
 * Tell a path from the rest by a value of its own for each of them.
 * @param {Notation} say
 * @param {Path} path
 * @param {Path[]} all
 */
function via(say, path, all) {
  const passed = all.map(({ edges }) => new Set(edges.map((edge) => edge.node)));
  const own = passed.map((nodes) => path.edges.find(({ node }) => !nodes.has(node)));
  const names = path.edges.filter((edge) => own.includes(edge)).map(({ node }) => say.name(node));
  return names.length ? `, through ${names.join(", ")}` : "";
}

/** @param {Notation} say @param {Path} path @param {(edge: Edge) => boolean} secret */
function factors(say, { edges }, secret) {
  const { graph } = say;
  const items = edges
    .slice(0, MOST_FACTORS)
    .map((edge) => [
      say.derivative(edge.node, graph.source(edge)),
      secret(edge)
        ? "?"
        : make(graph.local(edge) === 0 ? "b.closed" : "span", say.number(graph.local(edge))),
      ...(say.along(edge) ? [make("small", say.along(edge))] : []),
    ]);
  const more =
    edges.length > MOST_FACTORS ? [`· ${counted(edges.length - MOST_FACTORS, "more factor")}`] : [];
  return chain(...items.flatMap((item) => ["·", item]).slice(1), ...more);
}

/**
 * Where a result's value comes from: for a neuron, the way to its weights and bias.
 * @param {Notation} say
 * @param {number} node
 * @param {Cell | undefined} cell
 */
function origin(say, node, cell) {
  const { graph } = say;
  if (!graph.nodes[node].inputs.length) return [];
  const isUnit = cell && cell.z !== null;
  const parts = isUnit
    ? parametersOf(cell)
    : [...new Set(graph.edgesInto(node).map((edge) => graph.source(edge)))];
  const rows = table(["", "value", "gradient"], parts, (part) => [
    say.link(part),
    say.number(graph.value(part)),
    say.gradientIfKnown(part),
  ]);
  return [make("h4", "Its value"), say.definition(node, say.number(graph.value(node))), rows];
}
