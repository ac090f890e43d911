// A model's weights on their way into a run, and out of the page.
/** @import { State } from "./state.js" */
import { generator } from "./trainer.js";
import { pythonic, upTo } from "../text/writing.js";

/**
 * The model's own weights or, after New weights, a fresh draw; times the scale.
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
 * Python that makes the model with the present weights, or puts them into the reader's own.
 * @param {State} state
 */
export function asPython({ model, graph, trainer }) {
  const terms = model.python.filter((part) => typeof part === "number");
  const [numbers] = graph.probe(upTo(model.width), [model.sample])(terms);
  let next = 0;
  const parts = model.python.map((part) =>
    typeof part === "string" ? part : pythonic(numbers[next++]),
  );
  return `# The weights at step ${trainer.steps}\n${parts.join("")}`;
}
