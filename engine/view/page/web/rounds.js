// What the panel says before a pass, and at the update that ends it.
/** @import { Page } from "./types.js" */
/** @import { Notation, Speech } from "./notation.js" */
import { note } from "./notation.js";
import { make } from "./writing.js";

const MOST_RECALLED = 5; // earlier values of the root

/** The arrow key is offered only while it would work. */
function nextButton() {
  return make("span", "Next", make("span.keys", " (or →)"));
}

/** @param {Page} page */
function invitation({ network }) {
  return `Click ${network ? "a unit or a weight" : "a value"} to see why its gradient is what it is.`;
}

/** @param {Notation} say @param {Page} page @returns {Speech} */
export function firstRound(say, page) {
  const root = say.name(say.graph.root);
  const then = "Then the backward pass finds how much each value matters to it.";
  const text = [
    note("Press ", nextButton(), ` to compute ${root}. ${then}`),
    note(invitation(page), !page.frozen && " Change a number, and everything follows."),
    ...[...page.notes, page.frozen].map((line) => line && make("p.notice", line)),
  ];
  return { title: "Forward, backward, update", text };
}

/**
 * @param {Notation} say
 * @param {number[]} past  the root's value before each update
 * @returns {Speech}
 */
export function laterRound(say, past) {
  const now = say.graph.value(say.graph.root);
  const before = past[past.length - 1];
  const verb = now < before ? "fell" : now > before ? "rose" : "stayed as it was";
  const digits = say.digitsApart(before, now);
  const history = past.slice(-MOST_RECALLED).flatMap((x) => [say.number(x, digits), " → "]);
  const text = [
    make("p.math", past.length > MOST_RECALLED && "… ", ...history, say.number(now, digits)),
    note("Press ", nextButton(), " to go forward from the new numbers."),
  ];
  return { title: `Round ${past.length + 1}: ${say.name(say.graph.root)} ${verb}`, text };
}

/** @param {Page} page @param {boolean} training @returns {Speech} */
export function aboutTraining(page, training) {
  if (training) {
    const what = note("Each step moves every weight against the gradient of the mean loss.");
    const how = note("Press ", nextButton(), " at any time to go through a pass as it is now.");
    return { title: "Training", text: [what, how] };
  }
  const how = note(
    "Press Train to learn from every row, or ",
    nextButton(),
    " to follow one example.",
  );
  return { title: "Watch it learn", text: [how, note(invitation(page))] };
}

/** @param {Notation} say @param {Page} page @param {number} rate @returns {Speech} */
export function aboutUpdate(say, page, rate) {
  const { movable, nodes } = say.graph;
  const rule = make("p.math", "w ← w − η · ", say.gradient("w"));
  const alone = page.data && "This update learns from the one example. ";
  const text = page.frozen
    ? [rule, note(page.frozen)]
    : [rule, outcome(say, rate), note(alone, "Next applies it and goes round again.")];
  return {
    title: `Update each ${nodes[movable[0]].kind}`,
    text,
    detail: [say.moves(movable, rate)],
  };
}

/** @param {Notation} say @param {number} rate */
function outcome(say, rate) {
  const { graph } = say;
  const [now, after] = [graph.value(graph.root), graph.preview(rate)];
  if (typeof after === "string") return make("p.problem", `Try another η: ${after}.`);
  const warning = after > now && !say.asking && " It rises: try a smaller η.";
  const root = say.name(graph.root);
  const digits = say.digitsApart(now, after);
  const change = [say.number(now, digits), " to ", say.answer(after, digits)];
  return note(`That takes ${root} from `, ...change, ".", warning);
}
