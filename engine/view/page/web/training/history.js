// What the losses of a run show: whether they climb, jump about, stand still or overfit.
/** @import { Trainer } from "./trainer.js" */
import { mean } from "../text/writing.js";

// These four are shares of the first loss. Small batches may stray further than a full one.
const [CLIMB, CLIMB_IN_BATCHES] = [0.1, 0.5];
const JUMP = 0.02;
const NEGLIGIBLE = 1e-4;

const SETTLED = 0.001; // A loss that changes by less than this share of itself has settled.
const FEWEST_JUMPS = 5;
const OFTEN = 0.02; // the share of the steps that must be jumps, so that a rare spike passes
const PROGRESS = 0.1; // A loss that is this share below its earlier best is still getting on.
const AS_GOOD = 0.5; // A held-out loss within this share of the training loss is as good as it.
const PATIENCE = 1000; // steps before a run can be said to stand still

/**
 * How far the loss may rise before that is no longer the noise of the batches.
 * @param {Trainer} trainer
 */
function allowance({ isWhole, losses }) {
  return (isWhole ? CLIMB : CLIMB_IN_BATCHES) * Math.abs(losses[0]);
}

/**
 * Whether the loss stands well above where it began, or where the reader last put it.
 * @param {Trainer} trainer
 */
export function isClimbing(trainer) {
  const { losses, touched, steps } = trainer;
  const recent = losses.slice(Math.max(touched, steps - 5));
  return mean(recent) > Math.max(losses[0], losses[touched]) + allowance(trainer);
}

/**
 * Whether a step has thrown the loss far up, since the reader last changed a weight or a row.
 * @param {Trainer} trainer
 */
export function hasOvershot(trainer) {
  const { losses, touched } = trainer;
  const most = allowance(trainer);
  return losses.some((loss, step) => step > touched && loss - losses[step - 1] > most);
}

/**
 * Whether the loss often jumps up in the later half of the steps at this η, and gains little by it.
 * @param {Trainer} trainer
 */
export function isJumping({ losses, steps, steady, isWhole }) {
  const first = Math.max(steady, Math.min(steps - 20, (steady + steps) >> 1));
  const recent = losses.slice(first);
  const jumps = recent.filter((loss, i) => loss - recent[i - 1] > JUMP * Math.abs(losses[0]));
  if (!isWhole || jumps.length < Math.max(FEWEST_JUMPS, OFTEN * recent.length)) return false;
  const best = losses.slice(0, first + 1).reduce((least, loss) => Math.min(least, loss));
  return mean(recent) > best - PROGRESS * Math.abs(best);
}

/**
 * Whether the last two quarters of the steps after `since` have nearly the same mean.
 * @param {number[]} losses
 * @param {number} since
 * @param {number} share  of the loss, that they may differ by
 */
export function standsStill(losses, since, share) {
  const steps = losses.length - 1 - since;
  if (steps < PATIENCE) return false;
  const quarter = steps >> 2;
  const before = mean(losses.slice(-2 * quarter, -quarter));
  const after = mean(losses.slice(-quarter));
  const least = Math.max(share * Math.abs(after), NEGLIGIBLE * Math.abs(losses[0]));
  return !(Math.abs(before - after) > least); // With no held-out rows, theirs are all NaN.
}

/**
 * Whether nothing more is changing, so that to train on would only squeeze the chart.
 * @param {Trainer} trainer
 * @param {number} since  the step at which Train was pressed
 */
export function hasSettled({ losses, heldLosses, steady, optimizer, steps }, since) {
  if (optimizer.rate === 0) return steps > since;
  const first = Math.max(since, steady);
  return [losses, heldLosses].every((each) => standsStill(each, first, SETTLED));
}

/**
 * Whether the held-out loss has turned upward while the training loss fell far below it.
 * @param {Trainer} trainer
 */
export function isOverfitting({ heldLosses, losses, loss, touched, steps }) {
  let best = touched;
  for (let step = best; step <= steps; step++) if (heldLosses[step] < heldLosses[best]) best = step;
  const margin = PROGRESS * Math.abs(heldLosses[best]) + JUMP * Math.abs(heldLosses[0]);
  const hasRisen = heldLosses.slice(-10).every((held) => held > heldLosses[best] + margin);
  return hasRisen && loss < losses[best] && heldLosses[steps] - loss > AS_GOOD * Math.abs(loss);
}
