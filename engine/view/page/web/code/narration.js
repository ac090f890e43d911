// What the panel says of a watched function: of a statement, a chosen cell, or a comparison.
/** @import { Piece, Trace } from "../types.js" */
/** @import { Graph } from "../numbers/graph.js" */
/** @import { Reading, Readings } from "./grids.js" */
/** @import { Notation, Speech } from "../panel/notation.js" */
/** @import { Step } from "../numbers/steps.js" */
import { numberGrid } from "./grids.js";
import { numbersOf } from "./listing.js";
import { equation, note, table } from "../panel/notation.js";
import { softmaxBackward, softmaxForward } from "../views/softmax.js";
import { times } from "../numbers/tape.js";
import { counted, make, shortList, sum } from "../text/writing.js";

const MOST_READ = 6; // variables whose cells are shown for one statement
const MOST_ADDED = 6; // terms of a gradient that are also written as one sum

/** @type {Record<string, (a: number, b: number) => boolean>} */
const TESTS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
};

/**
 * The names of what a statement writes, or of what it reads.
 * @param {Trace} trace
 * @param {Piece["writes"]} mentions
 */
export function titlesOf(trace, mentions) {
  return shortList(mentions.map((mention) => trace.tables[mention.table].title));
}

/**
 * @param {Notation} say
 * @param {Step} step
 * @param {Piece} piece
 * @param {Readings} readings
 * @param {boolean} hasSource  If it has, the statement's own numbers are beside that.
 * @returns {Speech}
 */
export function aboutStatement(say, step, piece, readings, hasSource) {
  const { graph, trace } = readings;
  const [made, read] = [titlesOf(trace, piece.writes), titlesOf(trace, piece.reads)];
  const tables = piece.reads.slice(0, MOST_READ).map((mention) => trace.tables[mention.table]);
  const own = !hasSource && make("div.grids", ...numbersOf(piece, readings));
  const pass = piece.passes.length > 0 && `This is pass ${piece.passes.join(".")} of a loop. `;
  if (piece.gathers) {
    const same = `Nothing is computed here: these are values of ${read}, with the same gradients.`;
    const title = `${step.phase === "forward" ? "Gather" : "Back through"} ${made}`;
    return { title, text: [own, note(pass, same)] };
  }
  const loss = piece.end - 1;
  const endsInLoss = !piece.inner && piece.first <= loss && graph.nodes[loss].chances;
  const valueGrids = () =>
    tables.map((each) => numberGrid(each, each.title, readings, readings.value, 1));
  if (step.phase === "forward") {
    const title = piece.calls ? `Call ${piece.calls}` : `Compute ${made}`;
    const text = [own, note(pass, read && `It reads ${read}.`)];
    const chances = endsInLoss ? softmaxForward(say, loss).text : [];
    return { title, text, detail: [make("div.grids", ...valueGrids()), ...chances] };
  }

  /** @type {Reading} what this statement passes back to a cell */
  const gain = (cell) => {
    const edges = cell < 0 ? [] : graph.uses[cell];
    const inside = edges.filter(({ node }) => piece.first <= node && node < piece.end);
    return sum(inside.map((edge) => graph.share(edge)));
  };
  const root = readings.name(graph.root);
  const isLast = piece.first <= graph.root && graph.root < piece.end;
  const start = isLast && `${root} moves exactly as fast as itself, so its gradient is 1. `;
  const how = `The chain rule passes the gradient of ${made} back to ${read}. Each cell gains a share.`;
  const unused = piece.first === piece.end && `${root} was not computed from ${made}.`;
  // To work a gain out, the reader needs the values that the statement read.
  const grids = say.asking
    ? valueGrids()
    : tables.map((each) => numberGrid(each, `${each.title} gains`, readings, gain));
  return {
    title: `Back through ${piece.calls ?? made}`,
    text: [own, note(start, pass, unused || (read && how))],
    detail: [
      !unused && make("div.grids", ...grids),
      ...(endsInLoss ? softmaxBackward(say, loss) : []),
    ],
  };
}

/**
 * ∂next/∂start for each of the next named nodes, along the paths that meet no other on the way.
 * @param {Graph} graph
 * @param {number} start
 * @param {(node: number) => boolean} isNamed
 */
export function slopesOnward(graph, start, isNamed) {
  const goesOn = (/** @type {number} */ node) => node === start || !isNamed(node);
  const reached = [...graph.onward([start], (edge) => goesOn(graph.source(edge)))];
  const slopes = new Map([[start, 1]]);
  for (const node of reached.sort((a, b) => a - b).filter(goesOn)) {
    for (const edge of graph.uses[node]) {
      const slope = times(slopes.get(node) ?? 0, graph.local(edge));
      slopes.set(edge.node, (slopes.get(edge.node) ?? 0) + slope);
    }
  }
  return reached
    .filter((node) => !goesOn(node))
    .map((node) => ({ node, slope: slopes.get(node) ?? 0 }));
}

/**
 * Why a cell's gradient is what it is, from the named cells that come next.
 * @param {Notation} say
 * @param {number} node
 * @param {{node: number, slope: number}[]} onward
 * @returns {Speech}
 */
export function whyByVariables(say, node, onward) {
  const { grads, root } = say.graph;
  const name = say.name(node);
  const open = onward.filter(({ slope }) => slope !== 0);
  const listed = onward.length > MOST_ADDED ? open : onward;
  const terms = listed.map((next) => times(grads[next.node], next.slope));
  const adding = terms.length > 1 && terms.length <= MOST_ADDED && !say.asking && say.sum(terms);
  /** @param {number} next  the slope to the root is a share of the answer itself */
  const isSecret = (next) => !say.revealed.hasAllValues || (say.asking && next === root);
  const head = ["next", say.gradient("next"), say.derivative("next", name), "product"];
  const rows = table(head, [...listed.entries()], ([i, next]) => [
    say.link(next.node),
    say.gradientIfKnown(next.node),
    isSecret(next.node) ? "?" : say.number(next.slope),
    say.answer(terms[i]),
  ]);
  const closed = onward.length - listed.length;
  const how =
    `${name} goes straight into ${counted(onward.length, "named value")}. Multiply the gradient ` +
    `of each by how fast it moves with ${name}, and add. Click one to follow it on.`;
  return {
    title: `The gradient of ${name}`,
    text: [
      equation(say.gradient(node), adding, say.answer(grads[node])),
      node !== root && note(how),
    ],
    detail: [listed.length > 0 && rows, closed > 0 && note(`The slope to ${closed} more is 0.`)],
  };
}

/**
 * A warning if the code would now decide a comparison the other way, or "".
 * @param {Readings} readings
 */
export function changedComparison(readings) {
  const changed = readings.trace.comparisons.find(
    ({ sign, sides: [a, b], outcome }) =>
      TESTS[sign](readings.number(a), readings.number(b)) !== outcome,
  );
  if (!changed) return "";
  const { sign, sides, outcome } = changed;
  const [then, now] = outcome ? ["true", "false"] : ["false", "true"];
  return (
    `The comparison ${readings.name(sides[0])} ${sign} ${readings.name(sides[1])} has changed: ` +
    `it was ${then} when the code ran, and is now ${now}. This page cannot take another branch, ` +
    "so run the code again with these numbers."
  );
}
