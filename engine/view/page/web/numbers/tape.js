// Runs a tape from engine.tape. This knows what the primitives compute, and no derivative.
//
// It runs many rows at once: a term is a column, with a number for each row. A term that is the
// same for all of them, such as a weight, is a column of one.
/** @import { Program } from "../types.js" */
import { filled, mean, pythonic, sum, upTo } from "../text/writing.js";

/** @typedef {{at: number, op: string, operands: Float64Array[]}} Result  a term that is no leaf */

const ONE = Float64Array.of(1);

/** A number that an operation does not take. */
export class Refusal extends Error {
  /** @param {string} message */
  constructor(message, term = 0, row = 0) {
    super(message);
    this.term = term;
    this.row = row;
  }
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
  return finite && ((a < 0 && !Number.isInteger(b)) || (a === 0 && b < 0)) ? null : a ** b;
}

/**
 * Each gives null for a number outside its domain. mul, sub and tanh are in `runScalar`.
 * @type {Record<string, (a: number, b: number) => number | null>}
 */
const SCALAR = {
  add: (a, b) => a + b,
  neg: (x) => -x,
  div: (a, b) => (b === 0 ? null : a / b),
  pow,
  exp: Math.exp,
  log: (x) => (x <= 0 ? null : Math.log(x)),
  log1p: (x) => (x <= -1 ? null : Math.log1p(x)),
  sqrt: (x) => (x < 0 ? null : Math.sqrt(x)),
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  atan: Math.atan,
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
  probability: (x) => (x < 0 || x > 1 ? null : x),
};

/**
 * These take any number of operands.
 * @type {Record<string, (xs: number[]) => number | null>}
 */
const FUSED = {
  total: sum,
  mean,
  largest: (xs) => xs.reduce((most, x) => Math.max(most, x)),
  pick: (xs) => (xs[xs.length - 1] < xs.length - 1 ? (xs[xs[xs.length - 1]] ?? null) : null),
};

/**
 * How far to move along a column for each row.
 * @param {Float64Array} column
 */
export function stride(column) {
  return column.length > 1 ? 1 : 0;
}

/** @param {Float64Array} column @param {number} row */
export function entry(column, row) {
  return column[row * stride(column)];
}

/**
 * out += w · x, for each row. Most of a network's work is here, where w is one weight.
 * @param {Float64Array} out
 * @param {Float64Array} w
 * @param {Float64Array} x
 */
export function addProducts(out, w, x) {
  const [n, weight, dw, dx] = [out.length, w[0], stride(w), stride(x)];
  if (dx && !dw) for (let i = 0; i < n; i++) out[i] += weight * x[i];
  else for (let i = 0; i < n; i++) out[i] += w[i * dw] * x[i * dx];
}

/** @param {Float64Array} out @param {Float64Array[]} operands  weights, inputs and a bias */
function dot(out, operands) {
  const n = operands.length >> 1;
  out.fill(0);
  for (let i = 0; i < n; i++) addProducts(out, operands[i], operands[n + i]);
  addProducts(out, operands[2 * n], ONE);
}

/**
 * An array as columns of these lengths, which lie end to end in it.
 * @param {Float64Array} all
 * @param {number[]} lengths
 */
export function divided(all, lengths) {
  let end = 0;
  return lengths.map((length) => all.subarray(end, (end += length)));
}

export class Tape {
  /**
   * @param {Program} program
   * @param {number} count  of rows
   * @param {number[]} given  the terms that each row gives. A result among them is not worked out
   */
  constructor(program, count, given) {
    this.program = program;
    this.given = given;
    this.shared = upTo(program.leaves ?? 0).filter((term) => !given.includes(term));
    /** Whether a number outside a domain is refused, or just gives NaN. */
    this.strict = true;

    /** @type {number[]} */
    const lengths = [];
    for (const term of program.terms) {
      const [, ...operands] = typeof term === "string" ? [term] : term;
      const varies = given.includes(lengths.length) || operands.some((t) => lengths[t] > 1);
      lengths.push(varies ? count : 1);
    }
    /** With one row, `numbers[term]` is that term's number. */
    this.numbers = new Float64Array(sum(lengths));
    this.columns = divided(this.numbers, lengths);
    this.results = program.terms.flatMap((term, at) => {
      if (typeof term === "string") {
        this.columns[at].fill(Number(term));
        return [];
      }
      const [op, ...operands] = term;
      return given.includes(at) ? [] : [{ at, op, operands: operands.map((t) => this.columns[t]) }];
    });
  }

  /** @param {number[][]} rows */
  setRows(rows) {
    this.given.forEach((term, k) => {
      const column = this.columns[term];
      for (let i = 0; i < rows.length; i++) column[i] = rows[i][k];
    });
  }

  /**
   * Take the leaves that all rows share, such as the weights, from a tape of one row.
   * @param {Float64Array} numbers
   */
  setShared(numbers) {
    for (const term of this.shared) this.columns[term][0] = numbers[term];
  }

  /** Work out the terms from `first` to `last`. */
  run(first = 0, last = Infinity) {
    for (const result of this.results) {
      if (result.at < first || result.at > last) continue;
      if (result.op === "dot") dot(this.columns[result.at], result.operands);
      else if (result.op in FUSED) this.runFused(result, this.columns[result.at]);
      else this.runScalar(result, this.columns[result.at]);
    }
  }

  /** @param {Result} result @param {Float64Array} out */
  runScalar(result, out) {
    const { op, operands } = result;
    const [f, a, b] = [SCALAR[op], operands[0], operands[operands.length - 1]];
    const [n, da, db] = [out.length, stride(a), stride(b)];
    // A call through the table costs more than these three, which most of a network's terms are.
    if (op === "mul") for (let i = 0; i < n; i++) out[i] = a[i * da] * b[i * db];
    else if (op === "sub") for (let i = 0; i < n; i++) out[i] = a[i * da] - b[i * db];
    else if (op === "tanh") for (let i = 0; i < n; i++) out[i] = Math.tanh(a[i]);
    else for (let i = 0; i < n; i++) out[i] = f(a[i * da], b[i * db]) ?? this.refuse(result, i);
  }

  /** @param {Result} result @param {Float64Array} out */
  runFused(result, out) {
    const [f, xs] = [FUSED[result.op], result.operands.map(() => NaN)];
    for (let row = 0; row < out.length; row++) {
      for (let i = 0; i < xs.length; i++) xs[i] = entry(result.operands[i], row);
      out[row] = f(xs) ?? this.refuse(result, row);
    }
  }

  /** @param {Result} result @param {number} row */
  refuse({ at, op, operands }, row) {
    if (!this.strict) return NaN;
    const given = operands.map((column) => entry(column, row));
    const message =
      op === "pick"
        ? `expected a whole number from 0 to ${given.length - 2}, got ${given.at(-1)}`
        : filled(this.program.refusals[op], given.map(pythonic), "");
    throw new Refusal(message, at, row);
  }
}
