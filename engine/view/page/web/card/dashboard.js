// Shows on the buttons, fields and labels where the reader is in the pass.
/** @import { Stepper } from "./stepper.js" */
/** @import { Step } from "../numbers/steps.js" */
import { titlesOf } from "../code/narration.js";
import { fillField } from "../picture/paint.js";
import { isToken, tokenMenu } from "../text/words.js";
import { capitalised, setText } from "../text/writing.js";

/** @type {Record<string, string>} what a step of each size is called; any other is a part */
const NOUNS = { statement: "statement", column: "layer", cell: "unit", edge: "edge" };

/** @param {Step | undefined} step */
function nounOf(step) {
  if (!step || (step.size === "cell" && step.cell?.z === null)) return "part";
  return NOUNS[step.size] ?? "part";
}

/**
 * Where an inner step is: "Layer 2 › z2[0] › edge 5 of 17".
 * @param {Stepper} stepper
 */
export function trailOf(stepper) {
  const { step, say } = stepper;
  if (!step.parent) return "";
  const { parts } = step.parent;
  const crumbs = [`${nounOf(step)} ${parts.indexOf(step) + 1} of ${parts.length}`];
  for (let outer = step; outer.parent; outer = outer.parent) {
    const { size, nodes, cell, column, piece, example = 0 } = outer.parent;
    if (piece) crumbs.unshift(piece.calls ?? titlesOf(stepper.code.trace, piece.writes));
    else if (size === "cell") crumbs.unshift(say.name(cell?.value ?? nodes[0]));
    else if (column && stepper.byStatements) crumbs.unshift(column.heading);
    else if (column) crumbs.unshift(capitalised(column.heading) || say.range(column.cells));
    else crumbs.unshift(`Example ${example + 1}`);
  }
  return crumbs.join(" › ");
}

/** @param {Stepper} stepper */
export function showControls(stepper) {
  const { $, step, steps, chosen, graph, page } = stepper;
  const updating = step.phase === "update" && chosen === null;
  const [at] = steps.route(step);
  const last = steps.top.length - 1;
  Object.assign($("slider"), { max: last, value: at });
  setText($("count"), `${at} / ${last}`);
  setText($("next"), stepper.say.asking ? "Reveal" : "Next");
  const goesOn =
    stepper.say.asking || steps.beside(step, 1) || (step.phase === "update" && !page.frozen);
  // Not `disabled`: that would drop the focus, and the arrow keys with it.
  $("next").ariaDisabled = String(!goesOn);
  $("previous").ariaDisabled = String(!steps.beside(step, -1));
  const opens = steps.opens(step);
  $("into").ariaDisabled = String(!opens);
  $("out").ariaDisabled = String(!step.parent);
  const by = step.piece?.inner ? "statement" : nounOf(step.parts[0]);
  setText($("finer"), opens && chosen === null ? `Step into it to go ${by} by ${by}.` : "");
  $("card").dataset.phase = chosen === null ? step.phase : "chosen";
  for (const phase of /** @type {const} */ (["forward", "backward", "update"])) {
    $(phase).ariaCurrent = chosen === null && step.phase === phase ? "step" : null;
    $(phase).ariaDisabled = String(!steps.top.some((other) => other.phase === phase));
  }

  const leaf =
    chosen !== null && !page.frozen && ["input", "parameter"].includes(graph.nodes[chosen].kind);
  $("editor").hidden = !leaf;
  if (leaf) {
    setText($("leaf-name"), stepper.say.name(chosen));
    fillField($("leaf"), graph.value(chosen), Math.max(page.digits, 6));
    $("drag").value = String(graph.value(chosen));
    const isWord = isToken(page, chosen);
    [$("leaf").hidden, $("drag").hidden, $("token").hidden] = [isWord, isWord, !isWord];
    if (isWord && !$("token").length) $("token").append(...tokenMenu(page, "").children);
    if (isWord) $("token").value = String(graph.value(chosen));
  }
  $("updater").hidden = !updating;
  $("apply").hidden = Boolean(page.frozen);
  $("examples").hidden = page.examples.length < 2 || stepper.byStatements;
  $("depth").hidden = !steps.top.some((each) => steps.opens(each));
  for (const field of stepper.rateFields) fillField(field, stepper.state.optimizer.rate, 17);
}
