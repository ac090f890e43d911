// Joins the buttons, the keys and the pointer to a stepper.
/** @import { Stepper } from "./stepper.js" */
import { wordAt } from "../text/words.js";
import { make, refill } from "../text/writing.js";

const DESCENT = 10; // updates at one press, on a walk's loss surface

/** @param {Stepper} stepper */
export function wireButtons(stepper) {
  const { $, playground } = stepper;
  const { camera } = stepper.stage;
  /** @param {string} phase */
  const jump = (phase) => () => stepper.go(stepper.steps.top.find((step) => step.phase === phase));
  /** @param {number} factor */
  const zoom = (factor) => () => {
    camera.zoom(factor);
    stepper.follow();
  };
  const actions = {
    previous: () => stepper.go(stepper.steps.beside(stepper.step, -1)),
    next: () => stepper.next(),
    into: () => stepper.go(stepper.steps.partsOf(stepper.step)[0]),
    out: () => stepper.go(stepper.step.parent),
    forward: jump("forward"),
    backward: jump("backward"),
    update: jump("update"),
    apply: () => {
      stepper.update();
      stepper.show();
    },
    close: () => stepper.choose(null),
    reset: () => stepper.reset(),
    "zoom-in": zoom(1.4),
    "zoom-out": zoom(1 / 1.4),
    fit: () => camera.fit(),
    descend: () => stepper.updateAndRestart(DESCENT),
    enlarge: () => {
      $("view").value = "inputs";
      stepper.show();
    },
    once: () => stepper.refusing || playground?.once(),
    train: () => {
      if (playground?.training || stepper.refusing) return playground?.pause();
      stepper.go(stepper.steps.top[0]);
      playground?.train();
    },
  };
  /** @param {() => unknown} action  any but Reveal ends Play */
  const act = (action) => {
    if (action !== actions.next || !stepper.say.asking) stepper.pause();
    keeping($("card"), action);
  };
  for (const [id, action] of Object.entries(actions)) $(id).onclick = () => act(action);
  $("play").onclick = () => {
    if (stepper.timer) return stepper.pause();
    if (!stepper.steps.beside(stepper.step, 1)) stepper.go(stepper.steps.top[0]);
    if (!stepper.say.asking) stepper.next();
    stepper.play();
  };
  // A refused number keeps the focus, and its message, when a button would act on it.
  for (const id of ["apply", "next", "once", "train", "descend"])
    $(id).onmousedown = (event) => void (stepper.refusing && event.preventDefault());

  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: actions.previous,
    ArrowRight: actions.next,
    ArrowDown: actions.into,
    ArrowUp: actions.out,
    Home: jump("start"),
    End: () => stepper.go(stepper.steps.top.findLast((step) => step.phase !== "update")),
    Escape: actions.close,
    "+": actions["zoom-in"],
    "-": actions["zoom-out"],
  };
  $("card").onkeydown = (event) => {
    const { key, target } = event;
    const typing =
      target instanceof Element && target.matches("select, textarea, input:not(#slider, #predict)");
    // Chords are the host's, such as a notebook's Ctrl+S and Shift+Enter. In a field the rest of
    // them edit it, and plain keys are always ours: a notebook would take any for a command.
    const chord =
      event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && key === "Enter");
    if (chord && (!typing || ["s", "S", "Enter"].includes(key))) return;
    if (key === "Escape" && stepper.chosen === null) return;
    event.stopPropagation();
    if (!keys[key] || (typing && key !== "Escape")) return;
    event.preventDefault();
    act(keys[key]);
  };
}

/**
 * Do what may remove the element that has the focus, and keep the focus here.
 * @param {HTMLElement} card
 * @param {() => unknown} action
 */
function keeping(card, action) {
  action();
  const focused = card.querySelector(":focus");
  if (!focused?.checkVisibility()) card.focus({ preventScroll: true });
}

/** @param {Stepper} stepper */
export function wireFields(stepper) {
  const { $, page } = stepper;
  $("slider").oninput = () => {
    stepper.pause();
    stepper.go(stepper.steps.top[$("slider").valueAsNumber]);
  };
  $("predict").onchange = () => stepper.choose(stepper.chosen);
  for (const field of [$("leaf"), $("drag")])
    field.oninput = () => stepper.edit([stepper.chosen ?? 0], [field.valueAsNumber], field);
  $("token").oninput = () => stepper.edit([stepper.chosen ?? 0], [Number($("token").value)]);
  $("frame").oninput = ({ target }) => {
    const nodes = [nodeAt(target) ?? 0];
    if (target instanceof HTMLInputElement) stepper.edit(nodes, [target.valueAsNumber], target);
    if (target instanceof HTMLSelectElement) stepper.edit(nodes, [Number(target.value)]);
  };
  for (const field of stepper.rateFields) {
    field.oninput = () => {
      const fine = field.valueAsNumber >= 0;
      field.ariaInvalid = String(!fine);
      if (fine && stepper.playground) stepper.playground.set({ rate: field.value });
      else if (fine) stepper.state.optimizer.rate = field.valueAsNumber;
      stepper.show(fine ? "" : "η must be a number that is not negative");
    };
  }
  // A field that was left holding a refused or unfinished number goes back to the one in use.
  $("card").addEventListener("focusout", ({ target }) => {
    if (!(target instanceof HTMLInputElement && (target.ariaInvalid === "true" || !target.value)))
      return;
    stepper.problem = "";
    setTimeout(() => stepper.show());
  });

  for (const i of page.examples.keys())
    $("example").add(new Option(`${i + 1} of ${page.examples.length}`, String(i)));
  for (const menu of [$("example"), $("row")])
    menu.oninput = () => stepper.showExample(+menu.value);
  for (const id of ["view", "layer", "across", "up"]) $(id).oninput = () => stepper.show();
}

/**
 * The node that an element stands for.
 * @param {EventTarget | null} target
 */
function nodeAt(target) {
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
    const whole = stepper.steps.isComplete(node, painter.moment.time);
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
  stepper.onshow = () => resting && point(resting);

  // Pointing at a name or an entry finds it in the picture, and at a path lights that one alone.
  /** @param {EventTarget | null} target */
  const find = (target) => {
    const path =
      target instanceof Element ? target.closest("[data-path]")?.getAttribute("data-path") : null;
    if (stepper.chosen !== null && !stepper.byStatements)
      stepper.light(path ? Number(path) : undefined);
    mark(nodeAt(target));
  };
  for (const text of [$("speech"), $("sheet"), $("listing")]) {
    text.onclick = ({ target }) => void (nodeAt(target) !== undefined && choose(nodeAt(target)));
    text.onpointerover = ({ target }) => find(target);
    text.addEventListener("focusin", ({ target }) => find(target));
    text.onpointerleave = () => find(null);
  }
}
