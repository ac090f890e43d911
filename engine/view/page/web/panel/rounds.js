// What the panel says before a pass.
/** @import { Page } from "../types.js" */
/** @import { Notation, Speech } from "./notation.js" */
import { note } from "./notation.js";
import { make } from "../text/writing.js";

const MOST_RECALLED = 5; // earlier values of the root

/** The arrow key is offered only while it would work. */
function nextButton() {
  return make("span", "Next", make("span.keys", " (or →)"));
}

/** @param {Page} page */
function invitation({ network, trace }) {
  const what = trace?.isPictured ? "a cell" : network ? "a unit or a weight" : "a value";
  return `Click ${what} to see why its gradient is what it is.`;
}

/** @param {Notation} say @param {Page} page @returns {Speech} */
export function firstRound(say, page) {
  const root = say.name(say.graph.root);
  const then = "Then the backward pass finds how much each value matters to it.";
  const text = [
    note("Press ", nextButton(), ` to compute ${root}. ${then}`),
    note(invitation(page), !page.frozen && " Change a number, and the same operations run on it."),
    ...[...page.notes, page.frozen].map((line) => line && make("p.notice", line)),
  ];
  return { title: "Forward, backward, update", text };
}

/**
 * @param {Notation} say
 * @param {number[][]} past  the root's value before and after each update
 * @returns {Speech}
 */
export function laterRound(say, past) {
  const [before, after] = past[past.length - 1];
  const verb = after < before ? "fell" : after > before ? "rose" : "stayed as it was";
  const number = (/** @type {number} */ x) => say.number(x, say.digitsApart(before, after));
  const recalled = past.slice(-MOST_RECALLED);
  const history = recalled.flatMap(([, end], i) => {
    const next = recalled[i + 1]?.[0] ?? say.graph.value(say.graph.root);
    if (i === recalled.length - 1 && say.revealed.isOn) return [" → ?"];
    return [" → ", number(end), ...(Object.is(next, end) ? [] : [", edited to ", number(next)])];
  });
  const text = [
    make("p.math", past.length > MOST_RECALLED && "… ", number(recalled[0][0]), ...history),
    note("Press ", nextButton(), " to go forward from the new numbers."),
  ];
  return { title: `Round ${past.length + 1}: ${say.name(say.graph.root)} ${verb}`, text };
}

/** @param {Page} page @param {{training: number, isSettled: boolean}} playground @returns {Speech} */
export function aboutTraining(page, { training, isSettled }) {
  if (isSettled) {
    const why = note("The loss has all but stopped changing. Train goes on from here.");
    return { title: "Training has paused", text: [why, note(invitation(page))] };
  }
  if (training) {
    const what = note("Each step moves the weights to lower the mean loss of a batch of rows.");
    const how = note("Press ", nextButton(), " at any time to go through a pass as it is now.");
    return { title: "Training", text: [what, how] };
  }
  const train = "Press Train to learn from the rows, or ";
  const how = note(train, nextButton(), " to follow one example.");
  return { title: "Watch it learn", text: [how, note(invitation(page))] };
}
