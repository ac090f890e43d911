// A model's weights on their way into a run, and out of the page.
/** @import { State } from "./state.js" */
import { generator } from "./trainer.js";
import { pythonic } from "../text/writing.js";

/**
 * The model's own weights or, after New weights, a draw with the same spread; times the scale.
 * @param {State} state
 */
export function startingNumbers({ model: { moved, spreads }, graph, settings: { draw, scale } }) {
  const numbers = graph.start.slice();
  const random = generator(1);
  for (let skipped = 0; skipped < +draw * moved.length; skipped++) random();
  moved.forEach((term, i) => {
    // Numbers that lie evenly within ±√3 have a spread of 1. Adding 0 turns −0 into 0.
    const weight = +draw ? spreads[i] * Math.sqrt(3) * (2 * random() - 1) : numbers[term];
    numbers[term] = +scale * weight + 0;
  });
  return numbers;
}

/**
 * Python that gives a model the present weights.
 * @param {State} state
 */
export function asPython({ model, graph, data, trainer, choices }) {
  const weights = [...graph.numbers.subarray(data.rows[0].length).subarray(0, model.own)];
  return [
    `weights = [${weights.map(pythonic).join(", ")}]`,
    "for parameter, weight in zip(model.parameters(), weights, strict=True):",
    `    parameter.data = weight  # as at step ${[trainer.steps, ...choices].join(", ")}`,
    model.meaning && `model.output_meaning = "${model.meaning}"\n`,
  ].join("\n");
}
