// A lab's menus, the settings, and the address that keeps them.
/** @import { Playground } from "./playground.js" */
import { make } from "./writing.js";

/** @param {Playground} playground */
function fieldsOf({ $ }) {
  return /** @type {NodeListOf<HTMLInputElement>} */ ($("setup").querySelectorAll("[name]"));
}

/** @param {Playground} playground */
export function wireSetup(playground) {
  const { $, state } = playground;
  const menus = state.lab.choices.map(([name]) => [name, `model.${name}`]);
  if (state.data.name) menus.unshift(["data", "data"]);
  for (const [label, name] of menus) {
    const menu = Object.assign(make("select"), { name, ariaLabel: label });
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
  $("restore").onclick = () => playground.report(state.setRows(state.given.rows, state.given.held));
  $("tool").oninput = playground.changed;
  $("copy").onclick = async () => {
    $("python").hidden = false;
    $("code").value = state.python();
    $("code").select();
    try {
      await navigator.clipboard.writeText($("code").value);
      $("copied").textContent = "Copied. Run it where your model is called model.";
    } catch {
      $("copied").textContent = "Copy this, and run it where your model is called model.";
    }
  };
}

/** @param {Playground} playground */
export function showSetup(playground) {
  const { $, state } = playground;
  for (const field of fieldsOf(playground)) {
    if (field.matches("input:focus")) continue;
    if (field.value !== state.settings[field.name]) field.value = state.settings[field.name];
    field.ariaInvalid = null;
  }
  const { classes } = state.model;
  const adding = [...Array(classes).keys()].map((k) => [`adds a row of class ${k}`, String(k)]);
  const tools = [
    ["picks the example", ""],
    ...(classes ? adding : [["adds a row", "add"]]),
    ["removes a row", "remove"],
  ];
  if ($("tool").length !== tools.length)
    $("tool").replaceChildren(...tools.map(([text, value]) => new Option(text, value)));
  $("tools").hidden = !playground.currentMap().isPlane;
  $("aim").hidden = $("tool").value !== "add";
  $("restore").hidden =
    state.data.rows === state.given.rows && state.data.held === state.given.held;
  $("map").classList.toggle("editing", Boolean($("tool").value));
}

/**
 * Whatever differs from the defaults stands after the #, so that a link gives the same run.
 * @param {Playground} playground
 */
export function keepInAddress(playground) {
  const { settings, defaults } = playground.state;
  playground.onset = () => {
    const changed = Object.entries(settings).filter(([key, value]) => value !== defaults[key]);
    const address = new URL(location.href);
    address.hash = String(new URLSearchParams(changed));
    if (address.protocol !== "about:") history.replaceState(null, "", address);
  };
  const read = () =>
    playground.set({
      ...defaults,
      ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
    });
  addEventListener("hashchange", read);
  if (location.hash) read();
}
