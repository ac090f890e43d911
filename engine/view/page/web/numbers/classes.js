// The classes of a cross-entropy, with the numbers that lead from their logits to its loss.
/** @import { Graph } from "./graph.js" */
import { scoresOf, winner } from "./rows.js";

/** The stages of the working. Each of the four in the middle is a step. */
export const [LOGITS, EXPS, SUM, CHANCES, LOSS, GRADIENT] = [0, 1, 2, 3, 4, 5];
const LARGEST_PLAIN = 30; // past this size, the largest logit is taken off before exp

/**
 * Each class of a cross-entropy. With one logit, class 0 has none of its own.
 * @param {Graph} graph
 * @param {number} node
 */
export function classesOf(graph, node) {
  const { inputs, chances = [] } = graph.nodes[node];
  const numbers = graph.numbersOf(inputs);
  const [scores, target] = [scoresOf(numbers.slice(0, -1), 0), numbers[numbers.length - 1]];
  const [lone, best] = [inputs.length === 2, winner(scores)];
  return scores.map((z, k) => {
    const truth = lone ? [1 - target, target][k] : Number(k === target);
    const [place, p] = [k - Number(lone), graph.numbers[chances[k]]];
    const marks = [truth > 0.5 ? "target" : [], k === best ? "predicted" : []].flat();
    return { k, z, p, truth, place, marks };
  });
}

/**
 * Each logit's exponential, and the heading that says how it was taken.
 * @param {{z: number}[]} classes
 */
export function exponentials(classes) {
  const top = Math.max(...classes.map(({ z }) => z));
  const shift = Math.abs(top) > LARGEST_PLAIN ? top : 0;
  const exps = classes.map(({ z }) => Math.exp(z - shift));
  return { exps, heading: shift ? "exp(z − max)" : "exp(z)" };
}
