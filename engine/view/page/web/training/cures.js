// The changes that the page can make by itself, each for a button under a finding.
/** @import { Model } from "../types.js" */
/** @import { State } from "./state.js" */
import { rateBelow } from "./rates.js";

/**
 * @typedef {object} Cure
 * @property {string} label
 * @property {Record<string, string>} changes  to the settings
 * @property {boolean} [goesOn]  whether the run goes on from its present weights
 */

const GOOD_ACTIVATIONS = ["tanh", "relu"];

/**
 * A lower η. A network that has learned can keep its weights, but any other may be ruined.
 * @param {State} state
 * @param {boolean} goesOn
 * @returns {Cure}
 */
export function lowerRate(state, goesOn) {
  const used = goesOn ? state.optimizer.rate : state.trainer.largestRate;
  const rate = Math.min(state.safeRate, rateBelow(used));
  const label = `${goesOn ? "Go on" : "Start again"} with η = ${rate}`;
  return { label, changes: { rate: String(rate) }, goesOn };
}

/** @param {State} state @returns {Cure} */
export function higherRate({ safeRate }) {
  return { label: `Go on with η = ${safeRate}`, changes: { rate: String(safeRate) }, goesOn: true };
}

/** @param {number} decay @returns {Cure} */
export function withDecay(decay) {
  const label = `Start again with ${decay ? `a weight decay of ${decay}` : "no weight decay"}`;
  return { label, changes: { decay: String(decay) } };
}

/**
 * There is no such cure if the optimizer leaves some weights alone, as the fault may be in those.
 * @param {State} state
 * @returns {Cure | undefined}
 */
export function newWeights(state) {
  const movable = new Set(state.graph.movable);
  const weights = state.model.anatomy.groups.flatMap((group) => group.weights);
  if (+state.settings.scale === 1 && !weights.every((weight) => movable.has(weight))) return;
  const atScale = +state.settings.scale === 1 ? "" : " at scale 1";
  return {
    label: `Start from new weights${atScale}`,
    changes: { draw: state.nextDraw, scale: "1" },
  };
}

/** @param {State} state @returns {Cure | undefined} */
export function withAdam({ settings }) {
  if (settings.optimizer === "Adam") return undefined;
  return { label: "Start again with Adam", changes: { optimizer: "Adam", rate: "" } };
}

/**
 * The models that one change of a lab's menus gives, each with the cure that makes that change.
 * @param {State} state
 */
function neighbours(state) {
  return state.modelMenus.flatMap(([key, options]) =>
    options.map((option) => {
      const changes = { [key]: option };
      const cure = { label: `Try ${key.replace("model.", "")} ${option}`, changes };
      return { model: state.modelAt({ ...state.settings, ...changes }), cure };
    }),
  );
}

/** @param {Model} model */
function hiddenLayers({ anatomy }) {
  return anatomy.layers.slice(0, -1);
}

/**
 * A larger network: the one whose narrowest hidden layer is widest, and of those the smallest.
 * @param {State} state
 * @param {boolean} mayBeDeeper
 */
export function largerNetwork(state, mayBeDeeper) {
  /** @param {Model} model */
  const narrowest = (model) => {
    const widths = hiddenLayers(model).map(({ units }) => units.length);
    return widths.length ? Math.min(...widths) : 0;
  };
  const larger = neighbours(state)
    .filter(({ model }) => model.leaves > state.model.leaves)
    .filter(({ model }) => mayBeDeeper || narrowest(model) > narrowest(state.model));
  larger.sort((a, b) => narrowest(b.model) - narrowest(a.model) || a.model.leaves - b.model.leaves);
  return larger.at(0)?.cure;
}

/**
 * The same network with tanh or relu in its hidden layers, if it has neither now.
 * @param {State} state
 */
export function betterActivation(state) {
  /** @param {Model} model */
  const isGood = (model) =>
    hiddenLayers(model).every(({ activation }) => GOOD_ACTIVATIONS.includes(activation));
  if (isGood(state.model)) return undefined;
  const { leaves } = state.model;
  return neighbours(state).find(({ model }) => model.leaves === leaves && isGood(model))?.cure;
}
