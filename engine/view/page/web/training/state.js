// All that a playground or a lab knows: its settings, the run that they give, and earlier runs.
// The panels change it through its methods, and draw themselves from it.
/** @import { Lab } from "../types.js" */
import { Graph } from "../numbers/graph.js";
import { Optimizer, RATE_RULE } from "../numbers/optimizer.js";
import { fullest } from "../numbers/rows.js";
import { adviceOn } from "./advice.js";
import { Diagnosis } from "./findings.js";
import { safeRate } from "./rates.js";
import { Trainer } from "./trainer.js";
import { startingNumbers } from "./weights.js";

/** @typedef {{number: number, losses: number[], heldLosses: number[], facts: string[], data: string}} Run */

const MOST_RUNS = 5; // earlier ones

/**
 * What each number may be. An empty η is left to the page, and an empty batch is all of the rows.
 * @type {Map<string, [string, (x: number, empty: boolean) => boolean]>}
 */
const NUMBERS = new Map([
  ["rate", [RATE_RULE, (x) => x >= 0]],
  ["batch", ["the batch size must be 1, 2, 3, ...", (x, empty) => empty || (x > 0 && !(x % 1))]],
  ["decay", ["the weight decay must be a number that is not negative", (x) => x >= 0]],
  ["scale", ["the scale must be a number that is not negative", (x) => x >= 0]],
  ["draw", ["a draw must be a whole number below 10,000", (x) => x >= 0 && x < 1e4 && !(x % 1)]],
]);

export class State {
  /** @param {Lab} lab */
  constructor(lab) {
    this.lab = lab;
    this.datasets = lab.datasets.map((data) => ({ ...data }));
    /** @type {Map<string, string[]>} the options of each setting that has a menu */
    this.menus = new Map(lab.menus);
    /** As text, which is how fields and the address hold them. */
    this.settings = { ...lab.settings };
    /** @type {Run[]} */
    this.earlier = [];
    /** @type {Record<string, number>} those found so far */
    this.safeRates = {};
    this.graph = this.newGraph();
    /** The row that goes through the picture. */
    this.row = this.firstRow();
    this.trainer = this.newRun();
  }

  /** The menus that choose the model. */
  get modelMenus() {
    return this.lab.menus.filter(([key]) => key.startsWith("model."));
  }

  get model() {
    return this.modelAt(this.settings);
  }

  /** @param {Record<string, string>} settings */
  modelAt(settings) {
    let place = 0;
    for (const [key, options] of this.modelMenus)
      place = place * options.length + options.indexOf(settings[key]);
    return this.lab.models[place];
  }

  get method() {
    return this.lab.methods[this.settings.optimizer];
  }

  /** The setting that gives other random weights than these. */
  get nextDraw() {
    return String((+this.settings.draw % 9999) + 1);
  }

  get data() {
    return this.datasets.find(({ name }) => name === this.settings.data) ?? this.datasets[0];
  }

  /** The same as Python gave it, before any row was added or removed. */
  get given() {
    return this.lab.datasets[this.datasets.indexOf(this.data)];
  }

  get optimizer() {
    return this.trainer.optimizer;
  }

  /** The model's graph, whose inputs take the names of the data's columns. */
  newGraph() {
    const { model, data } = this;
    for (const node of model.nodes.filter(({ term }) => term < model.width))
      node.name = node.inputs.length ? node.name : data.columns[node.term] || `x[${node.term}]`;
    model.words = this.lab.words; // Python sends them once, however many models there are.
    return new Graph(model);
  }

  firstRow() {
    return fullest(this.data.rows.map((row) => row.slice(0, this.model.width)));
  }

  /**
   * Why a setting cannot have this value, or "".
   * @param {string} key
   * @param {string} value
   */
  objection(key, value) {
    const [rule, holds] = NUMBERS.get(key) ?? [""];
    if (holds) return Number.isFinite(+value) && holds(+value, !value) ? "" : rule;
    return this.menus.get(key)?.includes(value) ? "" : `this page has no ${key} "${value}"`;
  }

  /**
   * Change settings. That starts a new run, so that the two can be compared.
   * @param {Record<string, string>} changes
   * @param {boolean} [goesOn]  whether a change of η alone carries this run on. Unless that is
   *     said, it does if the weights have not been spoiled by the η before
   * @returns {string} what was refused, or ""
   */
  set(changes, goesOn) {
    const { trainer, run, settings } = this;
    const changed = Object.keys(changes).filter((key) => changes[key] !== settings[key]);
    const objections = changed.map((key) => this.objection(key, changes[key]));
    const keys = changed.filter((_, i) => !objections[i]);
    const isRateAlone = keys.length === 1 && keys[0] === "rate" && Boolean(changes.rate);
    const carriesOn = isRateAlone && (goesOn ?? !this.isSpoiled);
    for (const key of keys) settings[key] = changes[key];
    if (carriesOn) this.optimizer.rate = +changes.rate;
    else if (keys.length || goesOn === false) {
      if (this.graph.page !== this.model || keys.includes("data")) this.graph = this.newGraph();
      // Another model starts from its own weights, which may be the very point of it.
      if (this.graph.page !== trainer.model && !("draw" in changes)) settings.draw = "0";
      if (keys.includes("data")) this.row = this.firstRow();
      const otherStart = keys.some((key) => /^(scale$|draw$|model\.)/.test(key));
      this.restart(run, otherStart ? undefined : trainer.edited);
    }
    return objections.find(Boolean) ?? "";
  }

  /** Whether a better η would have to start again. */
  get isSpoiled() {
    const { kind, cures } = adviceOn(this) ?? {};
    return Boolean(this.trainer.problem) || (kind === "overshoot" && !cures?.[0].goesOn);
  }

  /** Go back to the starting weights. The settings and the rows stay. */
  reset() {
    this.row = this.firstRow();
    this.restart(this.run);
  }

  /** @param {Run} run  the one that ends @param {Float64Array} [edited] */
  restart(run, edited) {
    if (this.trainer.steps) this.earlier = [...this.earlier, run].slice(-MOST_RUNS);
    this.trainer = this.newRun(edited);
  }

  /** @param {Float64Array} [edited]  starting weights that the reader has set */
  newRun(edited) {
    const { method, settings } = this;
    const rate = Number(settings.rate || (method.stated ? method.rate : this.safeRate));
    const trainer = this.trainerFrom(edited ?? startingNumbers(this), rate, +settings.decay);
    trainer.edited = edited;
    const findings = trainer.problem ? [] : new Diagnosis(trainer, this.lab.rules).findings();
    trainer.firstFaults = findings.map(({ kind }) => kind);
    return trainer;
  }

  /** The η to use where none is stated. */
  get safeRate() {
    const { data, optimizer, batch } = this.settings;
    const key = JSON.stringify([this.choices, data, optimizer, batch]);
    return (this.safeRates[key] ??= safeRate(this));
  }

  /** @param {Float64Array} numbers @param {number} rate @param {number} decay */
  trainerFrom(numbers, rate, decay) {
    const { graph, settings, lab, data } = this;
    const problem = graph.attempt(() => {
      graph.numbers.set(numbers);
      graph.numbers.set(data.rows[this.row]);
    });
    const optimizer = new Optimizer(this.method, graph, rate, decay);
    const trainer = new Trainer(this.model, optimizer, data, +settings.batch || Infinity, lab.seed);
    const cause = problem || trainer.problem;
    trainer.problem = cause && `It cannot start from these weights: ${cause}.`;
    return trainer;
  }

  /**
   * Put a row through the graph.
   * @param {number} row
   */
  choose(row) {
    this.row = row;
    return this.graph.attempt(() => this.graph.numbers.set(this.data.rows[row]));
  }

  /** @param {number[][]} rows @returns {string} why not, or "" */
  setRows(rows, held = this.data.held) {
    const { mostRows } = this.lab;
    if (!rows.length || rows.length > mostRows)
      return `There must be from 1 to ${mostRows.toLocaleString("en")} rows to learn from.`;
    const chosen = rows.indexOf(this.data.rows[this.row]);
    return this.trainer.setRows(rows, held) || this.choose(chosen < 0 ? this.firstRow() : chosen);
  }

  /** The earlier runs that can be compared with this one. A loss on other data says nothing. */
  get rivals() {
    return this.earlier.filter(({ data }) => data === this.data.name);
  }

  /** Each choice of model, as in "layers 2". */
  get choices() {
    return this.modelMenus.map(([key]) => `${key.replace("model.", "")} ${this.settings[key]}`);
  }

  /** @returns {Run} the present one, with all that could tell it from another */
  get run() {
    const { data, optimizer, batch, decay, scale, draw } = this.settings;
    const { losses, heldLosses, rates, edited, touched } = this.trainer;
    const { rows } = this.data;
    const used = new Set([rates[0], rates.at(-1)].map((rate) => rate ?? this.optimizer.rate));
    const facts = [
      rows === this.given.rows ? (data ?? "the given rows") : `${data ?? ""} ${rows.length} rows`,
      ...this.choices,
      optimizer,
      `η ${[...used].join(" → ")}`,
      +batch && +batch < rows.length ? `batches of ${+batch}` : "full batch",
      `decay ${+decay}`,
      `scale ${+scale}`,
      edited ? "edited weights" : +draw ? `new weights ${draw}` : "first weights",
      touched ? `changed by hand at step ${touched}` : "",
    ];
    const number = (this.earlier.at(-1)?.number ?? -1) + 1;
    return { number, losses, heldLosses, facts, data: this.data.name };
  }
}
