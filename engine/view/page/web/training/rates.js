// Finds a learning rate at which a model goes downhill, by trying a few steps at each.
/** @import { State } from "./state.js" */
import { upTo } from "../text/writing.js";

const TRIAL = 25; // steps
const ROUND_RATES = upTo(22).flatMap((k) => [5, 2, 1].map((x) => Number(`${x}e${5 - k}`)));

/**
 * The largest round number below a rate: 0.2 after 0.5, and then 0.1.
 * @param {number} rate
 */
export function rateBelow(rate) {
  return ROUND_RATES.find((round) => round < rate) ?? rate / 2;
}

/**
 * The optimizer's usual η, or the largest below it that has room to spare.
 * @param {State} state
 */
export function safeRate(state) {
  const { usualRate } = state.method;
  /** @param {number} rate  one that only just descends at first often fails later */
  const room = (rate) => {
    // Under a squared error the valley gets steeper as the network learns.
    if (state.model.baseline === "variance") return 4;
    // The usual rate is known to be sound on most networks, so it needs the least room.
    return rate < usualRate ? 2 : 1.1;
  };
  const found = ROUND_RATES.find((rate) => rate <= usualRate && descends(state, rate * room(rate)));
  return found ?? usualRate;
}

/**
 * Whether the model's own weights go downhill at this η. Small batches may stray a little.
 * @param {State} state
 * @param {number} rate
 */
function descends(state, rate) {
  const { graph } = state;
  const numbers = graph.numbers.slice();
  const trial = state.trainerFrom(graph.start, rate, 0);
  const stray = (trial.isWhole ? 0.02 : 0.3) * Math.abs(trial.loss);
  let [least, isFalling] = [trial.loss, true];
  while (isFalling && trial.steps < TRIAL) {
    isFalling = !trial.step() && trial.loss <= least + stray;
    least = Math.min(least, trial.loss);
  }
  graph.attempt(() => graph.numbers.set(numbers)); // The trial has borrowed the page's one graph.
  return isFalling;
}
