// A lab's menus, and the settings.
/** @import { Playground } from "./playground.js" */
import { numberIn } from "../text/reading.js";
import { asPython } from "../training/weights.js";
import { classWord } from "../text/words.js";
import { make, refill, upTo } from "../text/writing.js";

/** @param {Playground} playground */
function fieldsOf({ $ }) {
  return /** @type {NodeListOf<HTMLInputElement>} */ ($("setup").querySelectorAll("[name]"));
}

/**
 * Numbers go from the least to the greatest. Any other options stay as they were given.
 * @param {string[]} options
 */
function inOrder(options) {
  const areNumbers = options.every((option) => Number.isFinite(numberIn(option)));
  return areNumbers ? options.toSorted((a, b) => numberIn(a) - numberIn(b)) : options;
}

/** @param {Playground} playground */
export function wireSetup(playground) {
  const { $, state } = playground;
  for (const name of state.menus.keys()) {
    if (name === "optimizer") continue; // which is among the settings
    const label = name.replace("model.", "");
    const menu = make("select", { name, "aria-label": label });
    $("menus").append(make("label", `${label} `, menu));
  }
  for (const field of fieldsOf(playground)) {
    const options = state.menus.get(field.name);
    if (!options) continue; // card/fields.js takes the typed numbers.
    field.append(...inOrder(options).map((text) => new Option(text, text)));
    field.oninput = () => playground.set({ [field.name]: field.value });
  }
  $("more").onclick = () => {
    $("more").ariaExpanded = String($("settings").hidden);
    $("settings").hidden = !$("settings").hidden;
    $("python").hidden = true;
    $("tool").value = "";
    playground.changed();
  };
  $("redraw").onclick = () => {
    // Any weights times 0 would be the old ones again.
    const scale = +state.settings.scale ? state.settings.scale : "1";
    playground.set({ draw: state.nextDraw, scale });
  };
  $("clear").onclick = () => {
    state.earlier = [];
    playground.changed();
    $("card").focus({ preventScroll: true });
  };
  $("restore").onclick = () =>
    playground.changed(state.setRows(state.given.rows, state.given.held));
  $("tool").oninput = () => playground.changed();
  $("copy").onclick = async () => {
    playground.pause();
    $("python").hidden = false;
    $("code").value = asPython(state);
    $("code").select();
    $("copied").textContent = "Copy this, and run it in Python.";
    // Where the clipboard is closed to us, the text is there to be copied by hand.
    const refused = await navigator.clipboard?.writeText($("code").value).catch(() => true);
    if (navigator.clipboard && !refused) $("copied").textContent = "Copied. Run it in Python.";
  };
}

/** @param {Playground} playground */
export function showSetup(playground) {
  const { $, state } = playground;
  for (const field of fieldsOf(playground)) {
    if ("typed" in field.dataset || field.value === state.settings[field.name]) continue;
    field.value = state.settings[field.name];
    field.style.setProperty("--length", `${field.value.length}`);
  }
  // Code for weights that have since changed would be taken for the present ones.
  if (!$("python").hidden && $("code").value !== asPython(state)) $("python").hidden = true;
  const { model, data, given } = state;
  const classes = upTo(model.classes).map((k) => [` of class ${classWord(model, k)}`, String(k)]);
  const adding = model.classes ? classes : [["", "add"]];
  refill($("adding"), ...adding.map(([what, value]) => new Option(`adds a row${what}`, value)));
  $("tools").hidden = !playground.currentMap().isPlane;
  $("aim").hidden = model.classes > 0;
  $("restore").ariaDisabled = String(data.rows === given.rows && data.held === given.held);
}
