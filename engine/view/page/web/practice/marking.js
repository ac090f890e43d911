// Marks a typed answer: right, a known slip, too roughly rounded to tell, or just wrong.
/** @import { Question } from "./questions.js" */
import { numberIn, objectionTo, respelled } from "../text/reading.js";
import { OPEN_RELU } from "./slips.js";

/** @typedef {{outcome: "right" | "wrong" | "unmarked", text: string}} Mark */

/** Predict shows at least so many digits, since the reader has to work from them. */
export const WORKING_DIGITS = 4;
const ROUNDING = 10 ** (1 - WORKING_DIGITS); // how far a shown number may be off, as a share of it
const SLACK = 0.005; // An answer may be off by this share of itself.
const NOISE = 1e-9; // the share by which floats that should be equal may differ
const CLEARLY = 4; // A slip is named if it is so many times nearer than the answer is.

/** A number as it was typed, which also says how precise it is meant to be. */
class Guess {
  /** @param {string} text @param {Question} question */
  constructor(text, question) {
    this.x = numberIn(text);
    this.question = question;
    const [digits, exponent = "0"] = respelled(text).toLowerCase().split("e");
    const decimals = (digits.split(".")[1] ?? "").length;
    /** The size of its last place: 0.01 for "0.38". A fraction is exact. */
    this.place = text.includes("/") ? 0 : 10 ** (Number(exponent) - decimals);
  }

  /** @param {number} x */
  distanceTo(x) {
    return Math.abs(this.x - x);
  }

  /**
   * The size that an error is measured against. Of an update, it is the change that must be right.
   * @param {number} x
   */
  sizeOf(x) {
    return Math.min(Math.abs(x), Math.abs(x - (this.question.from ?? 0)));
  }

  /** @param {number} x */
  isRoundingOf(x) {
    return this.distanceTo(x) <= (this.place / 2) * (1 + NOISE);
  }

  get hasTwoDigits() {
    return this.sizeOf(this.x) >= 10 * this.place * (1 - NOISE);
  }

  /** @param {number} x  the answer, or what a slip gives */
  agreesWith(x) {
    if (!Number.isFinite(x)) return false;
    const isSmallAndWhole = Number.isInteger(x) && Math.abs(x) < 10 ** WORKING_DIGITS;
    if (isSmallAndWhole && Number.isInteger(this.x)) return x === this.x;
    const inherited = x === 0 ? 0 : ROUNDING * (this.question.largestTerm ?? 0);
    const allowed = SLACK * this.sizeOf(x) + inherited + NOISE * Math.abs(x);
    return this.distanceTo(x) <= allowed || (this.hasTwoDigits && this.isRoundingOf(x));
  }
}

/** @param {string} text @param {Question} question @returns {Mark} */
export function marked(text, question) {
  const objection = objectionTo(text);
  if (objection) return { outcome: "unmarked", text: objection };
  const { answer } = question;
  const guess = new Guess(text, question);
  const made = question
    .slips()
    .filter(({ x }) => Math.abs(x - answer) > SLACK * guess.sizeOf(answer))
    .filter(({ x }) => guess.agreesWith(x))
    .filter(({ x }) => CLEARLY * guess.distanceTo(x) < guess.distanceTo(answer));
  if (made.length) return { outcome: "wrong", text: `Not right. ${naming(made)}` };
  if (guess.agreesWith(answer)) return { outcome: "right", text: "Right." };
  if (guess.x !== 0 && guess.isRoundingOf(answer))
    return { outcome: "unmarked", text: "That may be right, but give another digit or two." };
  return { outcome: "wrong", text: "Not right." };
}

/** @param {{name: string}[]} slips  which all give the same number */
function naming(slips) {
  const names = [...new Set(slips.map(({ name }) => name))];
  // Past a closed ReLU the upstream gradient is the same number, and the ReLU is the lesson.
  const named = names.includes(OPEN_RELU) ? [OPEN_RELU] : names;
  return named.map((name, i) => `${i ? "It is also" : "That is"} ${name}.`).join(" ");
}
