// Turns each still picture that `walk` or `playground` has written into a live page.
//
// The numbers: tape.js runs Python's rules, graph.js applies the chain rule, steps.js orders it.
// The picture: layout.js, stage.js, paint.js and camera.js.
// The panel: forward.js, backward.js, rounds.js and why.js, in the notation of notation.js.
// stepper.js and controls.js hold those together; playground.js and charts.js add training.
/** @import { Page } from "./types.js" */
import { wire } from "./controls.js";
import { Stepper } from "./stepper.js";
import { clamp, make } from "./writing.js";

/**
 * Finds an element of page.html by its id.
 * @typedef {<Id extends string>(id: Id) =>
 *   Id extends "slider" | "predict" | "leaf" | "drag" | "rate" | "train-rate" ? HTMLInputElement
 *   : Id extends "example" | "row" ? HTMLSelectElement
 *   : Id extends "map" | "curve" ? HTMLCanvasElement : HTMLElement} Find
 */

const PANEL = 370; // pixels that the panel takes when it is beside the picture

/** @param {Element} host @param {Page} page */
function upgrade(host, page) {
  // A shadow root keeps our ids and styles apart from the host's and from other pages'.
  const holder = make("div");
  const shadow = holder.attachShadow({ mode: "open" });
  shadow.innerHTML = `<style>${page.css}</style>${page.html}`;
  const $ = /** @type {Find} */ ((id) => shadow.getElementById(id));
  const card = $("card");
  card.classList.toggle("network", page.network);
  card.classList.toggle("playground", Boolean(page.data));
  card.classList.toggle("upright", ["TB", "BT"].includes(page.direction));
  const stepper = new Stepper(page, $);
  host.replaceChildren(holder);
  wire(stepper);
  stepper.show();
  const wanted = page.data
    ? 680
    : clamp(
        140 + 14 * stepper.stage.need[stepper.stage.upright ? 0 : 1],
        page.network ? 520 : 420,
        680,
      );
  card.style.setProperty("--wanted", `${wanted}px`);

  // Light text around us means a dark theme, whoever the host is.
  const matchTheme = () => {
    const [red, green, blue] =
      getComputedStyle(holder)
        .color.match(/[\d.]+/g)
        ?.map(Number) ?? [];
    card.classList.toggle("dark", red + green + blue > 384);
    stepper.playground?.show(stepper.stage);
  };
  holder.ontransitionend = holder.onanimationend = matchTheme;

  new ResizeObserver(() => {
    const { clientWidth: width, clientHeight: height } = card;
    const { upright, need } = stepper.stage;
    const long = !upright && (width - PANEL) / need[0] < 9 && need[0] > 3 * need[1] && height > 500;
    card.dataset.layout = width < 620 ? "narrow" : long ? "below" : "beside";
  }).observe(card);
  new ResizeObserver(() => {
    if (!$("frame").clientWidth) return; // not on screen yet
    stepper.stage.refit();
    stepper.follow();
    matchTheme();
  }).observe($("frame"));

  // Alone in its window, it can have the keys from the start.
  const alone = document.body.style.getPropertyValue("--gradwalk-height") && window === window.top;
  if (alone) card.focus({ preventScroll: true });
}

for (const data of document.querySelectorAll(".gradwalk-stepper > script")) {
  if (data.parentElement) upgrade(data.parentElement, JSON.parse(data.textContent ?? ""));
}
