// The numbers that the usual slips of backpropagation would give, each with its name.
/** @import { Edge, Graph } from "../numbers/graph.js" */
import { times } from "../numbers/tape.js";
import { sum } from "../text/writing.js";

/** @typedef {{x: number, name: string}} Slip  its name follows "That is" */

export const OPEN_RELU =
  "what an open ReLU would give. One here is closed: its input is not above 0, so its output " +
  "and its slope are both 0";
const LOCAL_ALONE = "the local derivative alone: multiply it by the upstream gradient";
const UPSTREAM_ALONE = "the upstream gradient alone: multiply it by the local derivative";
const PATH_LEFT_OUT = "the sum with one path left out: every path adds its share";
const VALUE_FOR_GRADIENT = "its value, and not its gradient";
const WRONG_SIGN = "the right size with the wrong sign";
const UPHILL = "a step with the wrong sign: descent goes against the gradient";

/** @param {Graph} graph @param {number} node */
export function isRelu({ page, nodes }, node) {
  return nodes[node].inputs.length === 1 && page.terms[nodes[node].term][0] === "relu";
}

/** @param {Slip} slip */
export function isFactorAlone({ name }) {
  return name === LOCAL_ALONE || name === UPSTREAM_ALONE;
}

/** @param {number} answer @returns {Slip[]} */
export function slipsOfNumber(answer) {
  return [{ x: -answer, name: WRONG_SIGN }];
}

/** @param {Graph} graph @param {number} node @returns {Slip[]} */
export function slipsOfValue(graph, node) {
  const [z] = graph.nodes[node].inputs;
  const unclipped = isRelu(graph, node) ? [{ x: graph.value(z), name: OPEN_RELU }] : [];
  return [...unclipped, ...slipsOfNumber(graph.value(node))];
}

/** @param {number} before @param {number} after @returns {Slip[]} */
export function slipsOfUpdate(before, after) {
  return [{ x: before - (after - before), name: UPHILL }, ...slipsOfNumber(after)];
}

/**
 * For a gradient that is the sum of the shares along `edges`, which leave one node.
 * @param {Graph} graph
 * @param {Edge[]} edges
 * @param {(edge: Edge) => boolean} isWorked  which edges of the graph the reader has to go along
 * @param {number[]} others  more terms that could be left out, such as the products along paths
 * @returns {Slip[]}
 */
export function slipsOfGradient(graph, edges, isWorked, others = []) {
  const shares = edges.map((edge) => graph.share(edge));
  const answer = sum(shares);
  const terms = [shares, others].filter((some) => some.length > 1).flat();
  // A share that came before this step is given, so the slip can only be in the others.
  const worked = edges.filter(isWorked);
  const given = answer - sum(worked.map((edge) => graph.share(edge)));
  // The two factors of the chain rule, if the reader has just one edge to go along.
  const factors =
    worked.length > 1
      ? []
      : [0, given].flatMap((before) => [
          { x: before + graph.local(worked[0]), name: LOCAL_ALONE },
          { x: before + graph.grads[worked[0].node], name: UPSTREAM_ALONE },
        ]);
  return [
    { x: given + withRelusOpen(graph, worked, isWorked), name: OPEN_RELU },
    ...factors,
    ...terms.map((term) => ({ x: answer - term, name: PATH_LEFT_OUT })),
    { x: graph.value(graph.source(edges[0])), name: VALUE_FOR_GRADIENT },
    ...slipsOfNumber(answer),
  ];
}

/**
 * The sum of some edges' shares, if every ReLU that the reader goes through had a slope of 1.
 * @param {Graph} graph
 * @param {Edge[]} edges
 * @param {(edge: Edge) => boolean} isWorked
 */
function withRelusOpen(graph, edges, isWorked) {
  const grads = graph.grads.slice();
  /** @param {Edge} edge */
  const share = (edge) => {
    if (!isWorked(edge)) return graph.share(edge);
    return times(grads[edge.node], isRelu(graph, edge.node) ? 1 : graph.local(edge));
  };
  const starts = edges.map((edge) => edge.node);
  for (const node of [...graph.onward(starts, isWorked)].sort((a, b) => b - a))
    if (node !== graph.root) grads[node] = sum(graph.uses[node].map(share));
  return sum(edges.map(share));
}
