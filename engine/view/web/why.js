// What the panel says of a chosen value: why its gradient is what it is.
/** @import { Path } from "./graph.js" */
/** @import { Cell } from "./types.js" */
/** @import { Speech, Words } from "./words.js" */
import { chain, equation, note, table } from "./notation.js";
import { counted, make } from "./writing.js";

export const MOST_PATHS = 4;

/** @param {Words} words @param {number} node @param {Cell | undefined} cell  the cell that shows it @returns {Speech} */
export function why(words, node, cell) {
  const { graph } = words, name = words.name(node), root = words.name(graph.root);
  const { count, largest } = graph.paths(node, MOST_PATHS), total = graph.grads[node];
  const products = largest.map((path) => path.product), others = count - largest.length;
  const rest = total - products.reduce((a, b) => a + b);
  const adding = count > 1 && !words.asking && words.sum(others ? [...products, rest] : products);

  const paths = largest.map((path, i) => {
    const summary = make("summary", `Path ${i + 1}${via(words, path, largest)}: `, words.answer(path.product));
    const details = make("details.path", summary, factors(words, path));
    details.dataset.path = String(i);
    details.toggleAttribute("open", i === 0 || largest.length * path.edges.length <= 10);
    return details;
  });
  const leads = `${counted(count, "path")} ${count === 1 ? "leads" : "lead"} from ${name} to ${root}.`;
  const text = [
    equation(words.gradient(node), adding, words.answer(total)),
    node !== graph.root && note(`${leads} Multiply the local derivatives along ${count === 1 ? "it" : "each, and add"}.`),
  ];
  const detail = [
    ...(node === graph.root ? [] : paths),
    others > 0 && note(`The other ${counted(others, "path").replace(/^1 /, "")} together: `, words.answer(rest)),
    ...origin(words, node, cell),
  ];
  return { title: `The gradient of ${name}`, text, detail };
}

/** Tell a path from the rest by the first value that they do not all pass. @param {Words} words @param {Path} path @param {Path[]} all */
function via(words, path, all) {
  const own = path.edges.find(({ node }) => all.some((other) => !other.edges.some((edge) => edge.node === node)));
  return own ? `, through ${words.name(own.node)}` : "";
}

/** @param {Words} words @param {Path} path */
function factors(words, { edges }) {
  const { graph } = words;
  const items = edges.map((edge) => [
    words.derivative(edge.node, graph.source(edge)),
    words.number(graph.local(edge)),
    ...(words.along(edge) ? [make("small", words.along(edge))] : []),
  ]);
  return chain(...items.flatMap((item) => ["·", item]).slice(1));
}

/** Where a result's value comes from: for a neuron, the way to its weights and bias. @param {Words} words @param {number} node @param {Cell | undefined} cell */
function origin(words, node, cell) {
  const { graph } = words;
  if (!graph.nodes[node].inputs.length) return [];
  const isUnit = cell && cell.z !== null;
  const parts = isUnit ? [...cell.weights, ...(cell.bias === null ? [] : [cell.bias])]
    : [...new Set(graph.edgesInto(node).map((edge) => graph.source(edge)))];
  const rows = table(["", "value", "gradient"], parts, (part) =>
    [words.link(part), words.number(graph.value(part)), words.answer(graph.grads[part])]);
  return [make("h4", "Its value"), words.definition(node), rows];
}
