// Turns each still picture that `walk`, `playground` or `lab` has written into a live page.
//
// Each folder has one job. The first three use no DOM, so they also run in Node.
//
//   numbers/     runs Python's rules on a tape, applies the chain rule, and orders a pass in steps
//   training/    one run, what can be seen in it, and a playground's settings and earlier runs
//   practice/    what Predict has revealed, its questions, and the marking of an answer
//   picture/     the network or the graph: its layout, its colours, zoom and pan
//   panel/       what each step says, in words and in mathematics
//   views/       the other entries of the View menu, and the charts that they are drawn on
//   playground/  the training panel, with its settings and its loss chart
//   code/        a watched function: its source, its statements and its variables
//   card/        holds all of those together, and joins them to the buttons and the page around
//   text/        numbers, words and elements
/** @import { Lab, Method, Page } from "./types.js" */
import { Address } from "./card/address.js";
import { wireButtons, wireMenus } from "./card/controls.js";
import { wireFields } from "./card/fields.js";
import { wirePointer } from "./card/pointer.js";
import { Graph } from "./numbers/graph.js";
import { askForHeight, followTheme } from "./card/host.js";
import { walkOf } from "./numbers/optimizer.js";
import { State } from "./training/state.js";
import { Stepper } from "./card/stepper.js";
import { clamp, make } from "./text/writing.js";

/**
 * Finds an element of page.html by its id.
 * @typedef {<Id extends string>(id: Id) =>
 *   Id extends "slider" | "predict" | "leaf" | "drag" | "rate" | `${string}-rate` | "target" | "code" | "guess"
 *     ? HTMLInputElement
 *   : Id extends "example" | "row" | "token" | "tool" | "view" | "layer" | "across" | "up"
 *     ? HTMLSelectElement
 *   : Id extends "map" | "losses" | "large" ? HTMLCanvasElement : HTMLElement} Find
 */

const PANEL = 370; // pixels that the panel takes when it is beside the picture

/**
 * A lab's models, or a large graph, which come compressed.
 * @param {string} base64
 */
function unpacked(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

/**
 * @param {Element} host
 * @param {Page & {method: Method, lab?: Lab, packed?: string, html: string, css: string}} page
 */
async function upgrade(host, page) {
  const { lab } = page;
  if (lab && page.packed) lab.models = await unpacked(page.packed);
  const state = lab ? new State(lab) : walkOf(new Graph(page), page.method);

  // A shadow root keeps our ids and styles apart from the host's and from other pages'.
  const holder = make("div");
  const shadow = holder.attachShadow({ mode: "open" });
  shadow.innerHTML = `<style>${page.css}</style>${page.html}`;
  const $ = /** @type {Find} */ ((id) => shadow.getElementById(id));
  const card = $("card");
  card.classList.toggle("playground", Boolean(lab));
  card.classList.toggle("lab", Boolean(page.packed));
  card.classList.toggle("upright", ["TB", "BT"].includes(page.direction));
  const stepper = new Stepper(state, $);
  host.replaceChildren(holder);
  for (const wire of [wireButtons, wireMenus, wireFields, wirePointer]) wire(stepper);
  stepper.show();
  const across = stepper.stage.need[stepper.stage.upright ? 0 : 1];
  const hasCode = stepper.code.hasSource || stepper.byStatements;
  const least = (page.network ? 520 : 420) + (hasCode ? 120 : 0);
  const wanted = lab || stepper.byStatements ? 680 : clamp(140 + 14 * across, least, 680);
  card.style.setProperty("--wanted", `${wanted}px`);

  const saved = document.body.style.getPropertyValue("--gradwalk-height");
  if (!saved && window !== window.top)
    askForHeight(holder, card, card.clientWidth < 620 ? 680 : wanted);
  const matchTheme = followTheme(holder, saved ? null : window.frameElement, (dark) => {
    card.classList.toggle("dark", dark);
    stepper.playground?.show(stepper.stage);
    stepper.views.show();
  });

  new ResizeObserver(() => {
    const { clientWidth: width, clientHeight: height } = card;
    const { upright, need } = stepper.stage;
    const long = !upright && (width - PANEL) / need[0] < 9 && need[0] > 3 * need[1] && height > 500;
    // In a lab the charts keep their place, whichever network is chosen.
    card.dataset.layout =
      width < 620 ? "narrow" : long && !page.packed && !hasCode ? "below" : "beside";
    // On a phone the menus and the settings go under their button, where nothing can push them.
    const home = width < 620 && lab ? $("buttons") : $("stage");
    if ($("setup").parentElement !== home)
      home.insertBefore($("setup"), home.querySelector("#scene"));
    card.classList.toggle("low", height < 500 && width >= 620);
  }).observe(card);
  new ResizeObserver(() => {
    const { clientWidth, clientHeight } = $("frame");
    if (!clientWidth) return; // not on screen yet
    $("chart").classList.toggle("tall", clientHeight > clientWidth);
    stepper.refit();
    stepper.follow();
    matchTheme();
  }).observe($("frame"));

  // A saved page has the address to itself, and alone in its window it has the keys too.
  if (!saved) return;
  new Address(stepper).keep();
  if (window === window.top) card.focus({ preventScroll: true });
}

for (const data of document.querySelectorAll(".gradwalk-stepper > script")) {
  const host = data.parentElement;
  data.remove(); // so that the next page's script does not find it while this one unpacks
  const given = JSON.parse(data.textContent ?? "");
  if (host && given.whole)
    unpacked(given.whole).then((page) => upgrade(host, { ...given, ...page }));
  else if (host) upgrade(host, given);
}
