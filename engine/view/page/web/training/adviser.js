// Keeps a piece of advice still for long enough to be read, while the run goes on beneath it.
/** @import { Advice } from "./advice.js" */
/** @import { State } from "./state.js" */
/** @import { Trainer } from "./trainer.js" */
import { adviceOn } from "./advice.js";

const LOOK_MS = 400; // between two looks at a run that is training
const HOLD_MS = 4000; // for which advice outlasts its cause

export class Adviser {
  /** @type {Advice | undefined} */
  advice;
  /** @type {Trainer | undefined} the run that it is about */
  trainer;
  /** When the run was last looked at, and when this kind of advice last held. */
  looked = -Infinity;
  held = -Infinity;

  /**
   * The advice as it is now, for a run that stands still.
   * @param {State} state
   * @param {number} now  in milliseconds
   */
  afresh(state, now) {
    [this.trainer, this.advice] = [state.trainer, adviceOn(state)];
    this.looked = this.held = now;
    return this.advice;
  }

  /**
   * The advice to show while it trains.
   * @param {State} state
   * @param {number} now
   */
  steadily(state, now) {
    if (state.trainer !== this.trainer) return this.afresh(state, now);
    if (now - this.looked < LOOK_MS) return this.advice;
    this.looked = now;
    const latest = adviceOn(state);
    if (!this.advice || now - this.held > HOLD_MS) [this.advice, this.held] = [latest, now];
    else if (latest?.kind === this.advice.kind) this.held = now;
    return this.advice;
  }
}
