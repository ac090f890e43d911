// Chooses the picture that suits the step or the clicked value, and what to point out in it.
/** @import { Moment } from "../picture/paint.js" */
/** @import { Stepper } from "./stepper.js" */
import { winner } from "../numbers/rows.js";

/**
 * Paint the picture.
 * @param {Stepper} stepper
 * @param {number} [path]  the only one of the chosen node's paths to light
 */
export function light(stepper, path) {
  const { $, step, chosen, stage, painter } = stepper;
  /** @type {Moment} */
  let moment = { time: timeShown(stepper), backward: true, nodes: step.nodes, edges: step.edges };
  if (chosen === null) {
    moment.backward = step.phase === "backward" || step.phase === "update";
    moment.column = step.size === "column" ? step.column : undefined;
    stepper.example = step.example ?? exampleWith(stepper, step.parts.length ? [] : step.nodes);
  } else {
    moment = { ...moment, chosen, ...behind(stepper, chosen, path) };
  }
  painter.moment = moment;
  $("stage").dataset.shows = moment.backward ? "gradients" : "values";
  setPicture(stepper);
  if (stepper.isBoxed) return stepper.code.paintBoard();
  if (stage.deep) moment.rows = stepper.playground?.trainer.overAllRows();
  painter.paint(moment);
  $("example").value = String(stepper.example);
}

/**
 * How much of the pass the picture shows. Without Predict a clicked value gets all of it, and so
 * does a playground or a view between passes.
 * @param {Stepper} stepper
 */
function timeShown({ $, step, chosen, revealed, playground }) {
  if (revealed.isOn) return revealed.time;
  const isPicture = ["network", "variables"].includes($("view").value);
  const isLive = step.phase === "start" && (playground || !isPicture);
  return isLive || chosen !== null ? Infinity : revealed.time;
}

/**
 * What to point out for a chosen node. It also turns to the example that has its largest path.
 * @param {Stepper} stepper
 * @param {number} chosen
 * @param {number} [path]
 */
function behind(stepper, chosen, path) {
  const { graph, revealed } = stepper;
  if (stepper.byStatements) return { nodes: [chosen], edges: graph.uses[chosen] };
  const { edges, largest } = graph.paths(chosen, (path ?? 0) + 1);
  const barrier = revealed.asking || !revealed.hasAllValues ? [] : graph.barrier([chosen]);
  const way = largest[path ?? 0].edges;
  stepper.example = exampleWith(stepper, [chosen, ...way.map((edge) => edge.node)]);
  const nodes = [chosen, ...barrier.map((edge) => edge.node)];
  return { nodes, edges: path === undefined ? edges : way };
}

/**
 * Put in the frame the picture that suits the step: an example, a layer, or the variables.
 * @param {Stepper} stepper
 */
function setPicture(stepper) {
  const { $, stage, code, page, byStatements } = stepper;
  const columns = byStatements ? code.layer : page.examples[stepper.example];
  const picture = columns ? stage : code.board;
  let isNew = picture !== stage.camera.subject;
  stage.camera.turnTo(picture);
  if (!columns) isNew = code.buildBoard() || isNew;
  else if (stage.columns !== columns) {
    stage.build(columns, byStatements || page.network);
    isNew ||= Boolean(page.trace?.isPictured);
  }
  $("card").classList.toggle("boxed", !columns);
  $("card").classList.toggle("network", !columns || stage.network);
  if (isNew) stepper.refit();
}

/**
 * The example whose picture has the most of these nodes, and at a tie the present one.
 * @param {Stepper} stepper
 * @param {number[]} nodes
 */
function exampleWith({ page, example }, nodes) {
  const counts = page.examples.map((columns) => {
    const cells = columns.flatMap((column) => column.cells);
    return cells.filter((c) => nodes.some((v) => v === c.value || c.inside.includes(v))).length;
  });
  return winner(counts.with(example, counts[example] + 0.5));
}
