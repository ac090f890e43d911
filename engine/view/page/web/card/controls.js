// Joins the buttons, the keys and the menus to a stepper.
/** @import { Stepper } from "./stepper.js" */
import { keeping, nodeAt } from "./pointer.js";

const DESCENT = 10; // updates at one press, on a walk's loss surface

/** @param {Stepper} stepper */
export function wireButtons(stepper) {
  const { $, playground } = stepper;
  const { camera } = stepper.stage;
  /** @param {string} phase */
  const jump = (phase) => () => stepper.go(stepper.steps.top.find((step) => step.phase === phase));
  const isSurface = () => $("view").value === "surface";
  /** @param {number} factor */
  const zoom = (factor) => () => {
    if (isSurface()) {
      stepper.views.surface.zoom(factor);
      return stepper.views.show();
    }
    camera.zoom(factor);
    stepper.follow();
  };
  const train = () => {
    stepper.go(stepper.steps.top[0]);
    playground?.train();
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
    fit: () => {
      if (!isSurface()) return stepper.isBoxed ? camera.showWhole() : camera.fit();
      stepper.views.surface.fit();
      stepper.views.show();
    },
    undo: () => {
      stepper.undo.goBack();
      stepper.show();
    },
    check: () => stepper.check(),
    descend: () => stepper.updateAndRestart(DESCENT),
    enlarge: () => {
      $("view").value = "inputs";
      stepper.show();
    },
    once: () => stepper.refusing || playground?.once(),
    train: () => (playground?.training || stepper.refusing ? playground?.pause() : train()),
  };
  /**
   * Every action but Reveal and Check also ends Play.
   * @param {() => unknown} action
   */
  const act = (action) => {
    const isAnswer = stepper.say.asking && (action === actions.next || action === actions.check);
    if (!isAnswer) stepper.pause();
    keeping($("card"), action);
  };
  for (const [id, action] of Object.entries(actions)) $(id).onclick = () => act(action);
  $("play").onclick = () => {
    if (stepper.timer) return stepper.pause();
    if (!stepper.steps.beside(stepper.step, 1)) stepper.go(stepper.steps.top[0]);
    if (!stepper.say.asking) stepper.next();
    stepper.play();
  };
  $("cures").onclick = ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    act(() => {
      playground?.cure(Number(target.value));
      train();
    });
  };
  $("large").onwheel = (event) => {
    if (!isSurface() || (!event.ctrlKey && !event.metaKey)) return;
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 300))();
  };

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
    const typing = target instanceof Element && ownsKey(target, key);
    // Chords are the host's, such as a notebook's Ctrl+S and Shift+Enter. In a field the rest of
    // them edit it, and plain keys are always ours: a notebook would take any for a command.
    const chord =
      event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && key === "Enter");
    if (chord && (!typing || ["s", "S", "Enter"].includes(key))) return;
    if (key === "Escape" && stepper.chosen === null) return;
    event.stopPropagation();
    // In Predict's field, Enter checks the answer and then goes on to the next question.
    const entered = stepper.say.asking ? actions.check : actions.next;
    const action = key === "Enter" && target === $("guess") ? entered : keys[key];
    if (!action || (typing && key !== "Escape" && key !== "Enter")) return;
    event.preventDefault();
    act(action);
  };
}

/**
 * Whether the control that has the focus needs a key. A menu keeps ↑ and ↓, but → still steps.
 * @param {Element} control
 * @param {string} key
 */
function ownsKey(control, key) {
  const isStep = key === "ArrowLeft" || key === "ArrowRight";
  if (control instanceof HTMLSelectElement) return !isStep;
  if (control instanceof HTMLInputElement && control.id === "guess")
    return !key.startsWith("Arrow") || (Boolean(control.value) && !control.readOnly);
  return control.matches("textarea, input:not(#slider, #predict)");
}

/** @param {Stepper} stepper */
export function wireMenus(stepper) {
  const { $, page } = stepper;
  $("slider").oninput = () => {
    stepper.pause();
    stepper.go(stepper.steps.top[$("slider").valueAsNumber]);
  };
  $("predict").onchange = () => stepper.setPredict($("predict").checked);
  for (const control of [$("drag"), $("token")])
    control.oninput = () => stepper.edit([stepper.chosen ?? 0], [Number(control.value)]);
  $("frame").oninput = ({ target }) => {
    if (target instanceof HTMLSelectElement)
      stepper.edit([nodeAt(target) ?? 0], [Number(target.value)]);
  };

  for (const i of page.examples.keys())
    $("example").add(new Option(`${i + 1} of ${page.examples.length}`, String(i)));
  for (const menu of [$("example"), $("row")])
    menu.oninput = () => stepper.showExample(+menu.value);
  for (const id of ["view", "layer", "across", "up"]) $(id).oninput = () => stepper.show();
}
