// Marks a typed answer: right, a known slip, too roughly rounded to tell, or just wrong.
/** @import { Question } from "./questions.js" */
import { numberIn, objectionTo, respelled } from "../text/reading.js";
import { OPEN_RELU } from "./slips.js";

/** @typedef {{outcome: "right" | "wrong" | "unmarked", text: string}} Mark */

const SLACK = 0.005; // An answer may be off by this share, having come from rounded numbers.
const FEWEST_DIGITS = 2; // significant ones, in an answer that is rounded further than that

/**
 * The size of the last place that was typed: 0.01 for "0.38". A fraction is exact.
 * @param {string} text
 */
function lastPlace(text) {
  if (text.includes("/")) return 0;
  const [digits, exponent = "0"] = respelled(text).toLowerCase().split("e");
  return 10 ** (Number(exponent) - (digits.split(".")[1] ?? "").length);
}

/**
 * @param {string} text
 * @param {Question} question
 * @param {number} digits  that the page shows
 * @returns {Mark}
 */
export function marked(text, { answer, slips, largestTerm = 0, from = 0 }, digits) {
  const objection = objectionTo(text);
  if (objection) return { outcome: "unmarked", text: objection };
  const [typed, place, rounding] = [numberIn(text), lastPlace(text), 10 ** (1 - digits)];
  const distance = (/** @type {number} */ x) => Math.abs(typed - x);
  /** @param {number} x  Of an update, it is the change that must be right. */
  const size = (x) => Math.min(Math.abs(x), Math.abs(x - from));
  /** @param {number} x */
  const roundsToIt = (x) => distance(x) <= 0.5000001 * place;
  const isPrecise = size(typed) >= 0.999999 * 10 ** (FEWEST_DIGITS - 1) * place;
  /** @param {number} x */
  const agreesWith = (x) => {
    if (!Number.isFinite(x)) return false;
    if (Number.isInteger(x) && Math.abs(x) < 10 ** digits && Number.isInteger(typed))
      return x === typed;
    const slack = Math.max(SLACK, rounding) * size(x) + (x ? rounding * largestTerm : 0);
    return distance(x) <= slack + 1e-12 * Math.abs(x) || (isPrecise && roundsToIt(x));
  };

  // A slip counts only if it fits better than the answer does, by more than rounding.
  const made = slips().filter(({ x }) => agreesWith(x) && distance(x) < distance(answer) / 4);
  const isDistinct = made.some(({ x }) => Math.abs(x - answer) > SLACK * size(answer));
  if (agreesWith(answer) && !isDistinct) return { outcome: "right", text: "Right." };
  if (!made.length && typed !== 0 && roundsToIt(answer))
    return { outcome: "unmarked", text: "That may be right, but give another digit or two." };
  const names = [...new Set(made.map(({ name }) => name))];
  // Past a closed ReLU the upstream gradient is the same number, and the ReLU is the lesson.
  const named = names.includes(OPEN_RELU) ? [OPEN_RELU] : names;
  const slip = named.map((name, i) => ` ${i ? "It is also" : "That is"} ${name}.`).join("");
  return { outcome: "wrong", text: `Not right.${slip}` };
}
