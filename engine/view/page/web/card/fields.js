// Joins the number fields to a stepper. A number applies once it is finished: on Enter, or on
// leaving its field. So the 1 and the 10 on the way to 100 are never used.
/** @import { Stepper } from "./stepper.js" */
import { numberIn, objectionTo } from "../text/reading.js";
import { nodeAt } from "./pointer.js";

const ACTING = ["apply", "next", "once", "train", "descend"]; // buttons that use the numbers

/** @param {Stepper} stepper */
export function wireFields(stepper) {
  const { $ } = stepper;
  const card = $("card");
  card.addEventListener("input", ({ target }) => {
    if (target instanceof HTMLInputElement && target.matches(".number")) target.dataset.typed = "";
  });
  card.addEventListener("keydown", ({ key, target }) => {
    if (!isTyped(target)) return;
    if (key === "Enter") finish(stepper, target);
    if (key === "Escape") {
      release(target);
      stepper.show("");
    }
  });
  // A field that is left holding a refused number goes back to the one in use. The message stays.
  card.addEventListener("focusout", ({ target }) => {
    if (!isTyped(target) || !finish(stepper, target)) return;
    release(target);
    stepper.show();
  });
  // But it keeps the focus when a button would act on it, and the button then does nothing.
  for (const id of ACTING)
    $(id).onmousedown = (event) => {
      const field = card.querySelector("[data-typed]");
      if (isTyped(field) && finish(stepper, field)) event.preventDefault();
    };
}

/**
 * Whether this is a field whose text has not been used yet.
 * @param {EventTarget | null} field
 * @returns {field is HTMLInputElement}
 */
function isTyped(field) {
  return field instanceof HTMLInputElement && "typed" in field.dataset;
}

/** @param {HTMLInputElement} field  one that may show the number in use again */
function release(field) {
  delete field.dataset.typed;
  field.ariaInvalid = null;
}

/**
 * @param {Stepper} stepper
 * @param {HTMLInputElement} field
 * @returns {string} why its number was refused, or ""
 */
function finish(stepper, field) {
  const isAllRows = field.name === "batch" && ["", "all"].includes(field.value.trim());
  const problem = isAllRows
    ? (stepper.playground?.set({ batch: "" }) ?? "")
    : objectionTo(field.value) || useNumber(stepper, field, numberIn(field.value));
  if (problem) field.ariaInvalid = "true";
  else release(field);
  stepper.show(problem);
  return problem;
}

/** @param {Stepper} stepper @param {HTMLInputElement} field @param {number} x */
function useNumber(stepper, field, x) {
  const { playground, state, chosen } = stepper;
  const setting = stepper.rateFields.includes(field) ? "rate" : field.name;
  if (!setting) return stepper.edit([nodeAt(field) ?? chosen ?? 0], [x]);
  return playground?.set({ [setting]: String(x) }) ?? state.optimizer.setRate(x);
}
