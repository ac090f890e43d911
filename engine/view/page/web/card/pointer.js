// Joins the pointer to a stepper: a click chooses a value, and pointing finds it and tells of it.
/** @import { Stepper } from "./stepper.js" */
import { wordAt } from "../text/words.js";
import { make, refill } from "../text/writing.js";
import { light } from "./lighting.js";

/**
 * Do what may remove the element that has the focus, and keep the focus here.
 * @param {HTMLElement} card
 * @param {() => unknown} action
 */
export function keeping(card, action) {
  action();
  const focused = card.querySelector(":focus");
  if (!focused?.checkVisibility()) card.focus({ preventScroll: true });
}

/**
 * The node that an element stands for.
 * @param {EventTarget | null} target
 */
export function nodeAt(target) {
  const element = target instanceof Element ? target.closest("[data-node]") : null;
  return element instanceof HTMLElement ? Number(element.dataset.node) : undefined;
}

/** @param {Stepper} stepper */
export function wirePointer(stepper) {
  const { $, stage } = stepper;
  const frame = $("frame");
  const tip = $("tip");
  const root = /** @type {ShadowRoot} */ (frame.getRootNode());
  /** @param {MouseEvent} event @param {number} within */
  const pointedAt = ({ clientX, clientY }, within) =>
    nodeAt(root.elementFromPoint(clientX, clientY)) ??
    stage.wireAt(clientX, clientY, within)?.weight;
  /** @param {number | null} node */
  const choose = (node = null) => {
    if (!stepper.say.asking) stepper.pause(); // with a question open, Play is waiting anyway
    keeping($("card"), () => stepper.choose(node));
  };
  frame.onclick = (event) => {
    if (frame.classList.contains("dragged") || event.target instanceof HTMLInputElement) return;
    if (event.target instanceof Element && event.target.closest("select")) return;
    const node = nodeAt(event.target) ?? pointedAt(event, 12) ?? null;
    if (node !== stepper.chosen) choose(node);
  };

  /**
   * Mark a node in the picture.
   * @param {number | undefined} node
   */
  const mark = (node) => {
    for (const marked of frame.querySelectorAll("[data-pointed]"))
      marked.removeAttribute("data-pointed");
    if (node === undefined) return;
    frame.querySelector(`.board [data-node="${node}"]`)?.setAttribute("data-pointed", "");
    const wires = stage.wires.filter(({ weight }) => weight === node);
    if (wires.length > 1 && node === stepper.chosen) return; // A mark would hide their shares.
    for (const { path } of wires) path.setAttribute("data-pointed", "");
    const parts = stage.home(node)?.parts ?? [];
    const part = parts.find((other) => other.node === node) ?? parts[0];
    if (!wires.length) part?.box.setAttribute("data-pointed", "");
  };
  /** @type {MouseEvent | undefined} where the pointer rests on the picture */
  let resting;
  /** @param {MouseEvent} [event] */
  const point = (event) => {
    const node = (resting = event) && !event.buttons ? pointedAt(event, 6) : undefined;
    mark(node);
    frame.classList.toggle("pointing", node !== undefined);
    tip.hidden = node === undefined;
    if (!event || node === undefined) return;
    const { painter, say } = stepper;
    const value = painter.value(node);
    const grad = painter.gradient(node);
    const whole = painter.wholeGradient(node) !== null;
    const gradient = `${say.inlineGradient(node)}${whole ? "" : " so far"} = `;
    const shown = value === null ? "?" : wordAt(stepper.graph, node) || say.number(value);
    const wire = stage.wireAt(event.clientX, event.clientY, 6);
    const edge = wire?.weight === node ? painter.sharedEdge(wire) : undefined;
    const share = edge ? painter.share(edge) : null;
    refill(
      tip,
      make("div", `${say.name(node)} = `, shown),
      share !== null && make("div", "this edge's share = ", say.number(share)),
      grad !== null && make("div", gradient, say.number(grad), edge && ", the sum of its shares"),
    );
    const { x, y, width } = $("stage").getBoundingClientRect();
    tip.style.left = `${Math.max(0, Math.min(event.clientX - x + 12, width - tip.offsetWidth))}px`;
    tip.style.top = `${Math.max(0, event.clientY - y - tip.offsetHeight - 8)}px`;
  };
  frame.addEventListener("pointermove", point);
  for (const kind of ["pointerleave", "click"]) frame.addEventListener(kind, () => point());
  stepper.listeners.push(() => resting && point(resting));

  // Pointing at a name or an entry finds it in the picture, and at a path lights that one alone.
  /** @param {EventTarget | null} target */
  const find = (target) => {
    const path =
      target instanceof Element ? target.closest("[data-path]")?.getAttribute("data-path") : null;
    if (stepper.chosen !== null && !stepper.byStatements)
      light(stepper, path ? Number(path) : undefined);
    mark(nodeAt(target));
  };
  for (const text of [$("speech"), $("sheet"), $("listing")]) {
    text.onclick = ({ target }) => void (nodeAt(target) !== undefined && choose(nodeAt(target)));
    text.onpointerover = ({ target }) => find(target);
    text.addEventListener("focusin", ({ target }) => find(target));
    text.onpointerleave = () => find(null);
  }
}
