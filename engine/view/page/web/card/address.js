// A saved page keeps what differs from its defaults after the #, so that a link gives the same
// run, the same view and, under Predict, the same question.
/** @import { Stepper } from "./stepper.js" */

/** @param {Stepper} stepper */
function viewToStartWith({ page }) {
  return page.trace?.isPictured ? "variables" : "network";
}

/** @param {Stepper} stepper */
function entriesOf(stepper) {
  const { $, playground, revealed, steps, step, page } = stepper;
  const { settings = {}, lab } = playground?.state ?? {};
  const entries = Object.entries(settings).filter(([key, value]) => value !== lab?.settings[key]);
  if ($("view").value !== viewToStartWith(stepper)) entries.push(["view", $("view").value]);
  if (!revealed.isOn) return entries;
  entries.push(["predict", steps.route(step).join(".")]);
  if (playground || page.examples.length > 1)
    entries.push(["example", String((playground?.state.row ?? steps.lead) + 1)]);
  return entries;
}

/** @param {Stepper} stepper */
function readAddress(stepper) {
  const { $, playground } = stepper;
  const linked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const { view, predict, example, ...settings } = linked;
  let problem = playground?.set({ ...playground.state.lab.settings, ...settings }) ?? "";

  const isOffered = [...$("view").options].some(({ value, hidden }) => value === view && !hidden);
  if (view && !isOffered) problem ||= `this page has no view "${view}"`;
  $("view").value = isOffered ? view : viewToStartWith(stepper);
  stepper.setPredict(predict !== undefined);
  const examples = playground?.state.data.rows ?? stepper.page.examples;
  if (examples[Number(example) - 1]) stepper.showExample(Number(example) - 1);
  if (predict) {
    const step = stepper.steps.atRoute(predict.split(".").map(Number));
    if (!step) problem ||= `this page has no step ${predict}`;
    stepper.go(step);
  }
  stepper.show(problem);
}

/** @param {Stepper} stepper */
export function keepInAddress(stepper) {
  let isReading = false;
  const write = () => {
    const address = new URL(location.href);
    address.hash = String(new URLSearchParams(entriesOf(stepper)));
    if (isReading || address.href === location.href) return;
    try {
      history.replaceState(null, "", address);
    } catch {
      // A frame's own text has no address, and Safari refuses many changes in a short time.
    }
  };
  const read = () => {
    isReading = true;
    readAddress(stepper);
    isReading = false;
  };
  addEventListener("hashchange", read);
  if (location.hash) read();
  stepper.listeners.push(write);
}
