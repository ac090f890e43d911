// Zoom and pan, by wheel, mouse and touch. Zooming gives the picture more room, and
// leaves its text readable.
import { clamp } from "../text/writing.js";

/** @typedef {[number, number]} Pair */

/**
 * A picture. `place` lays its `world` out at so many pixels an em, and gives its size.
 * @typedef {{world: HTMLElement, place: (scale: number) => Pair}} Subject
 */

const DRAG = 6; // pixels that a pointer moves before a click becomes a drag
const LARGEST = 36; // pixels an em

export class Camera {
  /** @param {HTMLElement} frame @param {Subject} subject */
  constructor(frame, subject) {
    this.frame = frame;
    this.subject = subject;
    this.fitting = this.scale = 1;
    this.size = [1, 1];
    this.corner = [0, 0];
    this.margins = [0, 0];
    this.listen();
  }

  /**
   * Show this picture in the frame, in place of another.
   * @param {Subject} subject
   */
  turnTo(subject) {
    this.subject.world.hidden = true;
    this.subject = subject;
    subject.world.hidden = false;
  }

  /** The room in the frame. */
  get room() {
    return [this.frame.clientWidth - this.margins[0], this.frame.clientHeight - this.margins[1]];
  }

  /**
   * Centre the picture.
   * @param {number} scale
   */
  fit(scale = this.fitting) {
    this.layOut(scale);
    this.centre();
  }

  /** Show all of the picture, even if that takes text that is too small to read. */
  showWhole() {
    this.fit();
    const share = Math.min(1, ...this.room.map((room, i) => room / this.size[i]));
    this.subject.world.style.scale = String(share);
    this.size = this.size.map((pixels) => pixels * share);
    this.centre();
  }

  /** @param {number} scale */
  layOut(scale) {
    this.scale = scale;
    this.subject.world.style.scale = "";
    this.size = this.subject.place(scale);
  }

  centre() {
    this.corner = this.room.map((room, i) => this.margins[i] + (room - this.size[i]) / 2);
    this.pan(0, 0);
  }

  /** @param {number[]} by */
  pan(...by) {
    // Some of the picture always stays in view.
    this.corner = this.room.map((room, i) =>
      clamp(this.corner[i] + by[i], room / 4 - this.size[i], room * 0.75),
    );
    this.subject.world.style.translate = this.corner.map((x) => `${Math.round(x)}px`).join(" ");
    this.frame.classList.toggle("zoomed", this.scale > this.fitting);
  }

  /**
   * Zoom so that the point at `about`, in the window, stays there.
   * @param {number} factor
   * @param {number[]} [about]
   */
  zoom(factor, about) {
    const scale = clamp(this.scale * factor, this.fitting, LARGEST);
    if (scale === this.fitting) return this.fit();
    const { x, y, width, height } = this.frame.getBoundingClientRect();
    const point = about ? [about[0] - x, about[1] - y] : [width / 2, height / 2];
    const fractions = point.map((at, i) => (at - this.corner[i]) / this.size[i]);
    this.layOut(scale);
    this.corner = point.map((at, i) => at - fractions[i] * this.size[i]);
    this.pan(0, 0);
  }

  /**
   * Move as little as will bring an element into view.
   * @param {Element} element
   */
  reveal(element) {
    const box = element.getBoundingClientRect();
    const view = this.frame.getBoundingClientRect();
    /** @param {number} low @param {number} high */
    const shift = (low, high) => (low > 0 ? low + 30 : high < 0 ? high - 30 : 0);
    this.pan(
      shift(view.left - box.left, view.right - box.right),
      shift(view.top - box.top, view.bottom - box.bottom),
    );
  }

  listen() {
    const { frame } = this;
    /** @type {Map<number, Pair>} where each finger, or the mouse, last was */
    const pointers = new Map();
    const spread = () => {
      const [[x0, y0], [x1, y1] = [x0, y0]] = pointers.values();
      return { middle: [(x0 + x1) / 2, (y0 + y1) / 2], distance: Math.hypot(x1 - x0, y1 - y0) };
    };
    frame.onpointerdown = ({ button, pointerId, clientX, clientY, target }) => {
      if (button === 0 && !(target instanceof HTMLInputElement))
        pointers.set(pointerId, [clientX, clientY]);
    };
    frame.onpointermove = ({ pointerId, clientX, clientY }) => {
      const last = pointers.get(pointerId);
      if (!last) return;
      const moved = Math.hypot(clientX - last[0], clientY - last[1]);
      if (moved < DRAG && !frame.hasPointerCapture(pointerId)) return;
      frame.setPointerCapture(pointerId);
      const before = spread();
      pointers.set(pointerId, [clientX, clientY]);
      const { middle, distance } = spread();
      if (before.distance) this.zoom(distance / before.distance, before.middle);
      this.pan(middle[0] - before.middle[0], middle[1] - before.middle[1]);
      frame.classList.add("dragged");
    };
    /** @param {PointerEvent} event */
    const lift = ({ pointerId }) => {
      pointers.delete(pointerId);
      setTimeout(() => frame.classList.remove("dragged")); // after the click that ends a drag
    };
    frame.onpointerup = frame.onpointercancel = frame.onpointerleave = lift;
    // One finger may scroll the page around a picture that fits, but two always zoom.
    const hold = (/** @type {TouchEvent} */ event) => event.touches[1] && event.preventDefault();
    frame.addEventListener("touchmove", hold, { passive: false });
    frame.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // a plain wheel still scrolls the page
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 300), [event.clientX, event.clientY]);
    };
    // Tabbing to a cell that is out of view would scroll the frame behind our back.
    frame.addEventListener("focusin", ({ target }) => {
      frame.scrollTo(0, 0);
      if (target instanceof Element && target.matches(":focus-visible")) this.reveal(target);
    });
  }
}
