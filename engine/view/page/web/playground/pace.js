// How much training, and how much drawing, goes into each frame.

const FRAME_MS = 12; // for our own work; the browser needs the rest of a frame to paint
const LEAST_WORK_MS = 3;
const REST = 3; // The whole page is drawn again after so many times as long as it took to draw.

/** It starts at a pace that the eye can follow, and speeds up as learning slows. */
export class Pace {
  /** When the last frame began, and how many steps are owed since. */
  last = performance.now();
  due = 1;
  /** How long the last frame's drawing took, and when the whole page is next to be drawn. */
  drawing = 0;
  nextWhole = 0;

  /**
   * Take the steps that are due, as far as there is time.
   * @param {{steps: number, problem: string, step: () => unknown}} trainer
   */
  train(trainer) {
    const start = performance.now();
    const perSecond = Math.min(70 + trainer.steps / 3, 1000);
    this.due = Math.min(this.due + ((start - this.last) / 1000) * perSecond, perSecond / 4);
    this.last = start;
    // Where drawing alone is too slow for a frame, training still gets a fair share of the time.
    const work = Math.max(FRAME_MS - this.drawing, LEAST_WORK_MS, this.drawing - FRAME_MS);
    for (; this.due >= 1 && !trainer.problem && performance.now() - start < work; this.due--)
      trainer.step();
  }

  /**
   * The score and the charts are drawn in every frame, but a large network only in some.
   * @param {() => void} whole
   * @param {() => void} progress
   */
  draw(whole, progress) {
    const start = performance.now();
    const isWhole = start >= this.nextWhole;
    if (isWhole) whole();
    else progress();
    this.drawing = performance.now() - start;
    if (isWhole) this.nextWhole = start + REST * this.drawing;
  }
}
