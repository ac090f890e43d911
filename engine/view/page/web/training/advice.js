// The one thing that is most worth saying of a run: what is wrong, why, and what will cure it.
/** @import { Cure } from "./cures.js" */
/** @import { Finding } from "./findings.js" */
/** @import { State } from "./state.js" */
import { taskOfTraining } from "../numbers/rows.js";
import { written } from "../text/writing.js";
import { betterActivation, higherRate, largerNetwork, lowerRate } from "./cures.js";
import { newWeights, withAdam, withDecay } from "./cures.js";
import { Diagnosis } from "./findings.js";
import { hasOvershot, isClimbing, isJumping, isOverfitting, standsStill } from "./history.js";
import { squaredLength } from "./survey.js";

/** @typedef {Finding & {cures: Cure[]}} Advice */

const STALLED = 0.01; // A loss that falls by less than this share of itself has nearly stopped.
const FITTED = 0.1; // Above this share of a constant answer's loss, a model has more to learn.
const TIMID = 0.05; // An η below this share of the safe one is too small.
const SHRUNK = 0.5; // Weights below this share of their first length have been pulled in.
const BAD_STARTS = ["zeros", "blocked", "identical", "dead", "saturated", "blows up"];

/** @param {string} kind @param {string} text @param {(Cure | undefined)[]} cures @returns {Advice} */
function advice(kind, text, ...cures) {
  return { kind, text, cures: cures.filter((cure) => cure !== undefined) };
}

/**
 * A cause comes before its effects: a wrong η kills units, and a wrong scale makes η wrong.
 * @param {State} state
 */
export function adviceOn(state) {
  const diagnosis = new Diagnosis(state.trainer, state.lab.rules);
  const findings = state.trainer.problem ? diagnosis.unscaledData() : diagnosis.findings();
  const unscaled = findings.find(({ kind }) => kind === "inputs" || kind === "targets");
  const cause = findings.find(({ kind }) => !isMereEffect(state, kind));
  return (
    fromOneExample(state) ??
    standingStill(state) ??
    (unscaled && advice(unscaled.kind, unscaled.text)) ??
    overshooting(state, diagnosis, findings[0]) ??
    decayed(state, diagnosis) ??
    overfitting(state) ??
    (cause && withCures(state, cause)) ??
    stalled(state, diagnosis)
  );
}

/**
 * Training itself saturates a network that is too small, and weight decay makes spare units alike.
 * @param {State} state
 * @param {string} kind
 */
function isMereEffect({ trainer }, kind) {
  const isOwnDoing = trainer.touched > 0 || trainer.edited || trainer.firstFaults.includes(kind);
  return !isOwnDoing && (kind === "saturated" || kind === "identical");
}

/** @param {State} state */
function fromOneExample({ trainer: { lone, steps, losses, loss } }) {
  if (lone !== steps || !(loss > losses[steps - 1])) return undefined;
  const change = `from ${written(losses[steps - 1], 3)} to ${written(loss, 3)}`;
  const why = "that update learned from one example, and ignored the other rows";
  return advice("one example", `The mean loss rose ${change}: ${why}. Train uses them all.`);
}

/** @param {State} state */
function standingStill(state) {
  if (state.optimizer.rate > 0) return undefined;
  return advice("timid", "η is 0, so no step moves a weight.", higherRate(state));
}

/**
 * Steps that are too long, now or earlier in the run.
 * @param {State} state
 * @param {Diagnosis} diagnosis
 * @param {Finding | undefined} finding  what is wrong with the network itself
 */
function overshooting(state, diagnosis, finding) {
  const { trainer, optimizer } = state;
  if (!trainer.rates.length) return undefined; // No step has been tried.
  const hasLearned = diagnosis.isBelow(diagnosis.rules.LEARNED);
  const rate = trainer.largestRate;
  const hasFailed = Boolean(trainer.problem) || isClimbing(trainer);
  if (!hasFailed && !isJumping(trainer)) {
    const isRuined = finding ? BAD_STARTS.includes(finding.kind) : isStuck(state, diagnosis);
    if (!isRuined || !hasOvershot(trainer) || rate <= state.safeRate) return undefined;
    // A finding's first sentence says what is seen. The rest is its cure, and we have a better one.
    const [sign] = finding?.text.split(". ") ?? ["The loss has nearly stopped falling"];
    const cause = `η = ${rate} was too large, and its steps have spoiled the weights.`;
    return advice("overshoot", `${sign}. ${cause}`, lowerRate(state, false));
  }

  let sign = hasFailed ? "The loss is climbing" : "The loss jumps up and down";
  if (trainer.problem) sign = "The numbers have run away";
  const isUsual = rate <= state.safeRate;
  if (isUsual && rate * optimizer.decay >= 1) {
    const cause = `a weight decay of ${optimizer.decay} throws each weight past 0 at every step`;
    return advice("decay", `${sign}, because ${cause}.`, withDecay(0));
  }
  if (isUsual && +state.settings.scale > 1) {
    const cause = `the weights began ${+state.settings.scale} times too large`;
    return advice("scale", `${sign}, because ${cause}.`, newWeights(state));
  }
  const batches = trainer.isWhole ? "" : ` for batches of ${trainer.size}`;
  const cure = lowerRate(state, hasLearned && !hasFailed);
  return advice("overshoot", `${sign}, so η is too large${batches}.`, cure);
}

/** @param {State} state @param {Diagnosis} diagnosis */
function decayed({ trainer, optimizer }, diagnosis) {
  if (!optimizer.decay || diagnosis.isBelow(diagnosis.rules.LITTLE_BETTER)) return undefined;
  const hasShrunk =
    squaredLength(trainer.weights) < SHRUNK ** 2 * squaredLength(trainer.firstWeights);
  if (!hasShrunk) return undefined;
  const text = `A weight decay of ${optimizer.decay} pulls the weights to 0 faster than they learn.`;
  return advice("decay", text, withDecay(0));
}

/** @param {State} state */
function overfitting({ trainer, optimizer, method }) {
  if (!isOverfitting(trainer)) return undefined;
  const text =
    "The held-out loss has turned upward while the training loss falls: the network is " +
    "overfitting, by learning the noise in its rows. Weight decay or more rows will help.";
  return advice("overfitting", text, withDecay(Math.max(method.usualDecay, 2 * optimizer.decay)));
}

/** @param {State} state @param {Finding} finding */
function withCures(state, { kind, text }) {
  const { draw, scale } = state.settings;
  if (BAD_STARTS.includes(kind)) {
    // If a fresh start has this fault too, the network has too few units to spare any.
    const wasFresh = +draw > 0 && +scale === 1 && !state.trainer.edited;
    return advice(
      kind,
      text,
      wasFresh ? largerNetwork(state, false) : undefined,
      newWeights(state),
    );
  }
  if (kind === "steps" || kind === "linear") return advice(kind, text, betterActivation(state));
  if (kind !== "fades") return advice(kind, text);
  if (+scale < 1) return advice(kind, text, newWeights(state));
  const otherNetwork = betterActivation(state) ?? largerNetwork(state, false);
  return advice(kind, text, otherNetwork, withAdam(state) ?? newWeights(state));
}

/**
 * Whether the loss has nearly stopped falling, though there is more to learn.
 * @param {State} state
 * @param {Diagnosis} diagnosis
 */
function isStuck({ trainer }, diagnosis) {
  if (diagnosis.isBelow(FITTED) || !standsStill(trainer.losses, trainer.steady, STALLED))
    return false;
  const { classes, rows } = taskOfTraining(trainer);
  if (classes) return rows.some(({ wrong, held }) => wrong && !held);
  return diagnosis.constantLoss > 0; // A loss of the user's own may have no floor to aim at.
}

/** @param {State} state @param {Diagnosis} diagnosis */
function stalled(state, diagnosis) {
  const { optimizer } = state;
  if (!isStuck(state, diagnosis)) return undefined;
  if (optimizer.rate < TIMID * state.safeRate)
    return advice("timid", "The loss hardly falls, because η is too small.", higherRate(state));
  const scale = +state.settings.scale;
  if (scale !== 1) {
    const cause = `the weights began too ${scale < 1 ? "small" : "large"}, at a scale of ${scale}`;
    return advice("scale", `The loss has nearly stopped falling: ${cause}.`, newWeights(state));
  }
  if (optimizer.decay) return undefined; // Keeping a network from fitting every row is its job.
  const text =
    "The loss has nearly stopped falling. Unless what is left is noise, this network is too " +
    "small for its rows, or it had an unlucky start.";
  return advice("stalled", text, largerNetwork(state, true), newWeights(state));
}
