// Runs a tape from engine.tape. This knows what the primitives compute, and no derivative.
/** @import { Term } from "./types.js" */
import { filled, pythonic } from "./writing.js";

/** A number that an operation does not take. */
export class Refusal extends Error {
  /** @param {string} message @param {number} term */
  constructor(message, term = 0) {
    super(message);
    this.term = term;
  }
}

/** @returns {never} */
function refuse(reason = "") {
  throw new Refusal(reason);
}

/**
 * A product in which 0 beats inf: a closed path stays closed.
 * @param {number} a
 * @param {number} b
 */
export function times(a, b) {
  return a === 0 || b === 0 ? 0 : a * b;
}

/** @param {number} a @param {number} b */
function pow(a, b) {
  if (a === 1 || (a === -1 && Math.abs(b) === Infinity)) return 1; // as in Python; here it is NaN
  const finite = Number.isFinite(a) && Number.isFinite(b);
  return finite && ((a < 0 && !Number.isInteger(b)) || (a === 0 && b < 0)) ? refuse() : a ** b;
}

/** @type {Record<string, (a: number, b: number) => number>} */
const SCALAR = {
  add: (a, b) => a + b,
  mul: (a, b) => a * b,
  sub: (a, b) => a - b,
  neg: (x) => -x,
  div: (a, b) => (b === 0 ? refuse() : a / b),
  pow,
  exp: Math.exp,
  log: (x) => (x <= 0 ? refuse() : Math.log(x)),
  log1p: (x) => (x <= -1 ? refuse() : Math.log1p(x)),
  sqrt: (x) => (x < 0 ? refuse() : Math.sqrt(x)),
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  atan: Math.atan,
  tanh: Math.tanh,
  sigmoid: (x) => (x >= 0 ? 1 : Math.exp(x)) / (1 + Math.exp(-Math.abs(x))),
  relu: (x) => Math.max(x, 0),
  step: (x) => Math.max(Math.sign(x), 0),
  abs: Math.abs,
  maximum: Math.max,
  minimum: Math.min,
  times,
  power: (a, b) => (a === 0 && b < 0 ? Infinity : pow(a, b)),
  reciprocal: (x) => (x === 0 ? Infinity : 1 / x),
  log_base: (x) => (x === 0 ? 0 : Math.log(x)),
  equal: (a, b) => Number(a === b),
  identity: (x) => x,
  detach: (x) => x,
  probability: (x) => (x < 0 || x > 1 ? refuse() : x),
};

/**
 * These take any number of operands.
 * @type {Record<string, (numbers: Float64Array, operands: number[]) => number>}
 */
const FUSED = {
  dot(numbers, operands) {
    const n = operands.length >> 1;
    let sum = 0;
    for (let i = 0; i < n; i++) sum += numbers[operands[i]] * numbers[operands[n + i]];
    return sum + numbers[operands[2 * n]];
  },
  total: (numbers, operands) => operands.reduce((sum, term) => sum + numbers[term], 0),
  mean: (numbers, operands) => FUSED.total(numbers, operands) / operands.length,
  largest: (numbers, operands) =>
    operands.reduce((most, term) => Math.max(most, numbers[term]), -Infinity),
  pick(numbers, operands) {
    const count = operands.length - 1;
    const index = numbers[operands[count]];
    if (Number.isInteger(index) && index >= 0 && index < count) return numbers[operands[index]];
    return refuse(`expected a whole number from 0 to ${count - 1}, got ${index}`);
  },
};

export class Tape {
  /**
   * @param {Term[]} terms
   * @param {Record<string, string>} refusals  Python's words for each primitive
   */
  constructor(terms, refusals) {
    this.refusals = refusals;
    this.start = Float64Array.from(terms, (term) => (typeof term === "string" ? Number(term) : 0));
    this.results = terms.flatMap((term, at) => {
      if (typeof term === "string") return [];
      const [op, ...operands] = term;
      return [{ at, op, operands, scalar: SCALAR[op], fused: FUSED[op] }];
    });
  }

  /**
   * Work out the terms up to `last`, from the leaves in `numbers`.
   * @param {Float64Array} numbers
   */
  run(numbers, last = Infinity) {
    for (const { at, op, operands, scalar, fused } of this.results) {
      if (at > last) break;
      try {
        numbers[at] = fused
          ? fused(numbers, operands)
          : scalar(numbers[operands[0]], numbers[operands[operands.length - 1]]);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        const given = operands.map((term) => pythonic(numbers[term]));
        throw new Refusal(error.message || filled(this.refusals[op], given, ""), at);
      }
    }
  }
}
