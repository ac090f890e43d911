// A click on the loss surface moves the weights at a stroke, and could spoil a trained model.
/** @import { Stepper } from "./stepper.js" */

export class Undo {
  /** @type {(() => void)[]} a way back from each click, the latest last */
  ways = [];
  /** @type {unknown} the optimizer of the run that they belong to */
  run;

  /** @param {Stepper} stepper */
  constructor(stepper) {
    this.stepper = stepper;
  }

  get isPossible() {
    return this.run === this.stepper.state.optimizer && this.ways.length > 0;
  }

  /**
   * Move some weights, and remember all of them as they were.
   * @param {number[]} nodes
   * @param {number[]} numbers
   */
  jump(nodes, numbers) {
    const { stepper } = this;
    const { graph, state, playground } = stepper;
    const [weights, { trail }] = [graph.numbersOf(graph.movable), state.optimizer];
    const { touched, edited, steps } = playground?.trainer ?? {};
    if (!this.isPossible) [this.ways, this.run] = [[], state.optimizer];
    if (stepper.edit(nodes, numbers)) return;
    this.ways.push(() => {
      stepper.edit(graph.movable, weights);
      state.optimizer.trail = trail;
      if (playground && playground.trainer.steps === steps)
        Object.assign(playground.trainer, { touched, edited });
    });
  }

  goBack() {
    if (this.isPossible) this.ways.pop()?.();
  }
}
