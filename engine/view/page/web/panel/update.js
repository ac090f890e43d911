// What the panel says of an update: the optimizer's own rule, in symbols and in numbers.
/** @import { Notation, Speech } from "./notation.js" */
/** @import { Optimizer } from "../numbers/optimizer.js" */
/** @import { Trainer } from "../training/trainer.js" */
import { equals, note, table } from "./notation.js";
import { entry } from "../numbers/tape.js";
import { clamp, counted, filled, filledWithNumbers, make, written } from "../text/writing.js";

const MOST_WORKED = 4; // weights whose update is written out; more stand in columns
const [MOST_LISTED, STEEPEST] = [1000, 30]; // Of more weights than the first, so many are listed.

/** @param {Optimizer} optimizer */
function linesOf({ method, decay }) {
  return method.lines[decay ? 1 : 0];
}

/** @param {Notation} say @param {Optimizer} optimizer @param {Trainer} [trainer] @returns {Speech} */
export function aboutUpdate(say, optimizer, trainer) {
  const { movable, nodes, page, grads, root } = say.graph;
  const { memories } = optimizer.method;
  const names = ["w", `∂${say.name(root)}/∂w`, ...memories, "t", "η", "λ", "w", ...memories];
  const rule = linesOf(optimizer).map(([result, template]) =>
    make("p.math", `${["w", ...memories][result]} ← ${filled(template, names, "")}`),
  );
  const alone = trainer && "This update learns from the one example. ";
  const next = note(page.frozen || `${alone || ""}Next applies it and goes round again.`);
  const [warning, change] = page.frozen ? [] : outcome(say, optimizer, trainer);
  // Of many weights, the one with the largest gradient is written out.
  const steepest = movable.toSorted((a, b) => Math.abs(grads[b]) - Math.abs(grads[a]));
  const worked = movable.length > MOST_WORKED ? working(say, optimizer, steepest[0]) : [];
  const lines = worked.map((line) => make("p.note.worked", ...line));
  const isMany = movable.length > MOST_LISTED;
  const which = `These have the largest gradients, of ${counted(movable.length, "weight")}.`;
  return {
    title: `Update each ${nodes[movable[0]].kind}`,
    // Predict's question is about the numbers, so they must then be the nearer to it.
    text: [
      warning,
      ...(say.revealed.isOn ? [...lines, ...rule] : [...rule, ...lines]),
      change,
      next,
    ],
    detail: [
      isMany && note(which),
      moves(say, optimizer, isMany ? steepest.slice(0, STEEPEST) : movable),
    ],
  };
}

/** @param {Notation} say @param {Optimizer} optimizer @param {Trainer} [trainer] */
function outcome(say, optimizer, trainer) {
  const { graph } = say;
  const losses = () => [graph.value(graph.root), trainer?.loss ?? NaN];
  const [now, after] = [losses(), optimizer.preview(trainer ?? graph, losses)];
  if (typeof after === "string") return [make("p.problem", `Try another η: ${after}.`)];
  const [change, meanChange] = now.map((before, k) => {
    const digits = say.digitsApart(before, after[k]);
    return make(
      "span",
      " from ",
      say.number(before, digits),
      " to ",
      say.foreseen(after[k], digits),
    );
  });
  const [rises, meanRises] = now.map((before, k) => after[k] > before && !say.asking);
  const why = ": what suits this one example is wrong for other rows. Train averages over them.";
  return [
    meanRises && !rises && make("p.notice", "The mean loss will rise", meanChange, why),
    note(`That takes ${say.name(graph.root)}`, change, ".", rises && " It rises: try a smaller η."),
  ];
}

/**
 * Each line of the rule, with one weight's numbers.
 * @param {Notation} say
 * @param {Optimizer} optimizer
 * @param {number} node
 */
function working(say, optimizer, node) {
  optimizer.propose();
  const row = say.graph.moved.indexOf(node);
  const numbers = [...optimizer.leaves, ...optimizer.results].map((column) => entry(column, row));
  return linesOf(optimizer).map(([result, template]) => {
    const [before, after] = [result && result + 1, optimizer.leaves.length + result];
    const digits = say.digitsApart(numbers[before], numbers[after]);
    // A small result may be the difference of two large numbers, as in 1.00001 − 0.1 · 10.
    const lost = Math.floor(Math.log10(Math.abs(numbers[before] / numbers[after]))) || 0;
    const texts = numbers.map((x, i) => {
      const usual = i === before ? digits : say.digits;
      return written(x, clamp(usual + (numbers[after] ? lost : 0), usual, 17));
    });
    return [
      result ? make("span", optimizer.method.memories[result - 1]) : say.link(node),
      `← ${filledWithNumbers(template, texts)}`,
      equals(result ? say.number(numbers[after], digits) : say.answer(numbers[after], digits)),
    ];
  });
}

/**
 * The update of some weights: written out for a few, and in columns for many.
 * @param {Notation} say
 * @param {Optimizer} optimizer
 * @param {number[]} nodes
 */
export function moves(say, optimizer, nodes) {
  const { graph } = say;
  if (nodes.length <= MOST_WORKED) {
    const lines = nodes.flatMap((node) => working(say, optimizer, node));
    return table([], lines, (line) => line);
  }
  optimizer.propose();
  return table(["", "w", say.gradient("w"), "new w"], nodes, (node) => {
    const [w, moved] = [graph.value(node), optimizer.results[0][graph.moved.indexOf(node)]];
    const digits = say.digitsApart(w, moved);
    const grad = say.number(graph.grads[node]);
    return [say.link(node), say.number(w, digits), grad, say.answer(moved, digits)];
  });
}
