// A layer as a matrix: h = g(Wx + b) going forward, and δ, Wᵀδ and δxᵀ going back.
// Every entry is read from the graph, and waits for its moment in the pass as the picture does.
/** @import { Column } from "../types.js" */
/** @import { Painter } from "../picture/paint.js" */
import { hue } from "../picture/paint.js";
import { activationOf, unitsOf, valuesOf } from "../numbers/cells.js";
import { capitalised, make, sum, written } from "../text/writing.js";

/** @typedef {{x: number | null, node: number | null}} Entry  a number if it is known, and whose it is */

/** @param {string} name @param {Entry[][]} rows */
function matrix(name, rows) {
  const entries = rows.flat().map(({ x, node }) => {
    const looks = { value: x ?? "", style: `color:${x ? hue(x) : "inherit"}` };
    return make(
      "data",
      looks,
      node !== null && { "data-node": node },
      x === null ? "?" : written(x, 3),
    );
  });
  const caption = make("figcaption", make("b", name), ` ${rows.length}×${rows[0].length}`);
  const numbers = make("div", { style: `--columns:${rows[0].length}` }, ...entries);
  return make("figure.matrix", { "aria-label": name }, caption, numbers);
}

/** @param {Entry[][]} rows */
function transposed(rows) {
  return rows[0].map((_, i) => rows.map((row) => row[i]));
}

/** @param {Painter} painter @param {Column} column */
export function asMatrices(painter, column) {
  const { graph, steps } = painter;
  const { time, backward } = painter.moment;
  const units = unitsOf(column);
  const sources = [...new Set(units.flatMap((unit) => unit.sources))];
  const [zs, hs] = [units.map(({ z }) => z ?? 0), valuesOf(units)];
  const linear = `${zs}` === `${hs}`;
  const g = activationOf(units) || "g";
  /** @param {number | null} node @returns {Entry} a missing weight or bias is a 0 */
  const valueOf = (node) => ({ x: node === null ? 0 : painter.value(node), node });
  /** @param {(number | null)[]} nodes */
  const vector = (nodes, read = valueOf) => nodes.map((node) => [read(node)]);
  const weights = units.map((u) => sources.map((x) => u.weights[u.sources.indexOf(x)] ?? null));
  const [W, x] = [weights.map((row) => row.map(valueOf)), vector(sources)];
  /** @param {string} title @param {(Node | string)[]} parts */
  const line = (title, ...parts) => make("section", make("h4", title), make("div", ...parts));

  if (!backward) {
    const biased = units.some(({ bias }) => bias !== null);
    const b = biased ? ["+", matrix("b", vector(units.map(({ bias }) => bias)))] : [];
    const h = linear ? [] : [`→ ${g} →`, matrix("h", vector(hs))];
    const z = biased ? "Wx + b" : "Wx";
    const title = `${capitalised(column.heading)}: ${linear ? `z = ${z}` : `h = ${g}(${z})`}`;
    return [line(title, matrix("W", W), matrix("x", x), ...b, "=", matrix("z", vector(zs)), ...h)];
  }

  /** @param {number | null} node @param {number[]} into @returns {Entry} what those pass back to it */
  const passed = (node, into) => {
    if (node === null) return { x: 0, node };
    const edges = graph.uses[node].filter((edge) => into.includes(edge.node));
    const known = edges.every((edge) => Math.max(...steps.passed[edge.node]) <= time);
    return { x: known ? sum(edges.map((edge) => graph.share(edge))) : null, node };
  };
  /** @param {number[]} nodes  their gradients, once every share has arrived */
  const gradients = (nodes) =>
    nodes.map((node) => [
      { x: steps.isComplete(node, time) ? painter.gradient(node) : null, node },
    ]);
  const delta = () => matrix("δ", gradients(zs));
  const [root, edges] = [graph.nodes[graph.root].name, graph.activationEdges(units)];
  const slopes = edges.map((edge) => [{ x: graph.local(edge), node: edge.node }]);
  const title = `${capitalised(column.heading)}: δ = ∂${root}/∂z`;
  const dh = matrix(`∂${root}/∂h`, gradients(hs));
  const chain =
    edges.length === units.length ? [dh, "⊙", matrix(`${g}′(z)`, slopes), "=", delta()] : [];
  const outer = weights.map((row, j) => row.map((weight) => passed(weight, [zs[j]])));
  const back = vector(sources, (node) => passed(node, zs));
  return [
    line(title, ...chain),
    line("To the inputs: Wᵀδ", matrix("Wᵀ", transposed(W)), delta(), "=", matrix("Wᵀδ", back)),
    line("To the weights: δxᵀ", delta(), matrix("xᵀ", transposed(x)), "=", matrix("δxᵀ", outer)),
  ];
}
