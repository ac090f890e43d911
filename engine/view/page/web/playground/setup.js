// A lab's menus, the settings, and the address that keeps them.
/** @import { Playground } from "./playground.js" */
import { asPython } from "../training/weights.js";
import { classWord } from "../text/words.js";
import { make, refill, upTo } from "../text/writing.js";

/** @param {Playground} playground */
function fieldsOf({ $ }) {
  return /** @type {NodeListOf<HTMLInputElement>} */ ($("setup").querySelectorAll("[name]"));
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
    field.append(...(state.menus.get(field.name) ?? []).map((text) => new Option(text, text)));
    field.oninput = () => {
      if (field.validity.badInput || (!field.value && field.required)) return; // half typed
      field.ariaInvalid = String(Boolean(playground.set({ [field.name]: field.value })));
    };
  }
  $("more").onclick = () => {
    $("more").ariaExpanded = String($("settings").hidden);
    $("settings").hidden = !$("settings").hidden;
    $("python").hidden = true;
    $("tool").value = "";
    playground.changed();
  };
  $("redraw").onclick = () => playground.set({ draw: String((+state.settings.draw % 9999) + 1) });
  $("restore").onclick = () =>
    playground.changed(state.setRows(state.given.rows, state.given.held));
  $("tool").oninput = () => playground.changed();
  $("copy").onclick = async () => {
    $("python").hidden = false;
    $("code").value = asPython(state);
    $("code").select();
    $("copied").textContent = "Copy this, and run it where your model is called model.";
    // Where the clipboard is closed to us, the text is there to be copied by hand.
    const refused = await navigator.clipboard?.writeText($("code").value).catch(() => true);
    if (navigator.clipboard && !refused)
      $("copied").textContent = "Copied. Run it where your model is called model.";
  };
}

/** @param {Playground} playground */
export function showSetup(playground) {
  const { $, state } = playground;
  for (const field of fieldsOf(playground)) {
    if (field.matches("input:focus")) continue;
    if (field.value !== state.settings[field.name]) field.value = state.settings[field.name];
    field.ariaInvalid = null;
    field.style.setProperty("--length", `${field.value.length}`);
  }
  const { model, data, given } = state;
  const classes = upTo(model.classes).map((k) => [` of class ${classWord(model, k)}`, String(k)]);
  const adding = model.classes ? classes : [["", "add"]];
  refill($("adding"), ...adding.map(([what, value]) => new Option(`adds a row${what}`, value)));
  $("tools").hidden = !playground.currentMap().isPlane;
  $("aim").hidden = $("tool").value !== "add";
  $("restore").hidden = data.rows === given.rows && data.held === given.held;
}

/**
 * Whatever differs from the defaults stands after the #, so that a link gives the same run.
 * @param {Playground} playground
 */
export function keepInAddress(playground) {
  const [settings, defaults] = [playground.state.settings, playground.state.lab.settings];
  playground.onset = () => {
    const changed = Object.entries(settings).filter(([key, value]) => value !== defaults[key]);
    const address = new URL(location.href);
    address.hash = String(new URLSearchParams(changed));
    if (address.protocol !== "about:") history.replaceState(null, "", address);
  };
  const linked = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const read = () => playground.set({ ...defaults, ...linked() });
  addEventListener("hashchange", read);
  if (location.hash) read();
}
