// A saved page keeps what differs from its defaults after the #, so that a link gives the same
// run, the same view and, under Predict, the same question.
/** @import { Stepper } from "./stepper.js" */
import { numberIn } from "../text/reading.js";
import { upTo } from "../text/writing.js";
import { startingNumbers } from "../training/weights.js";

const MOST_NUMBERS = 100; // changed inputs and weights that an address may hold

export class Address {
  isReading = false;

  /** @param {Stepper} stepper */
  constructor(stepper) {
    this.stepper = stepper;
    this.firstRate = stepper.state.optimizer.rate;
  }

  /** Follow the address now and whenever it changes, and write it whenever the page changes. */
  keep() {
    addEventListener("hashchange", () => this.read());
    if (location.hash) this.read();
    this.stepper.listeners.push(() => this.write());
  }

  get firstView() {
    return this.stepper.page.trace?.isPictured ? "variables" : "network";
  }

  /** The inputs and weights, which are all that the reader can change. */
  get leaves() {
    const { nodes } = this.stepper.graph;
    return upTo(nodes.length).filter((node) => ["input", "parameter"].includes(nodes[node].kind));
  }

  write() {
    const { $, playground, revealed, state } = this.stepper;
    const { settings = {}, lab } = playground?.state ?? {};
    const entries = Object.entries(settings).filter(([key, value]) => value !== lab?.settings[key]);
    const { rate } = state.optimizer;
    if (!playground && rate !== this.firstRate) entries.push(["rate", String(rate)]);
    if ($("view").value !== this.firstView) entries.push(["view", $("view").value]);
    if (revealed.isOn) entries.push(...(this.question() ?? [["predict", "0"]]));

    const address = new URL(location.href);
    address.hash = String(new URLSearchParams(entries));
    if (this.isReading || address.href === location.href) return;
    try {
      history.replaceState(null, "", address);
    } catch {
      // A frame's own text has no address, and Safari refuses many changes in a short time.
    }
  }

  /**
   * All that makes this question what it is.
   * @returns {[string, string][] | undefined} nothing if a link would lead to another question
   */
  question() {
    const { playground, graph, steps, step, page, state } = this.stepper;
    const { optimizer } = state;
    const remembers = optimizer.memory.some((numbers) => numbers.some(Boolean));
    const hasOwnRows = playground && playground.state.data.rows !== playground.state.given.rows;
    if (step.phase === "start" || hasOwnRows || (step.phase === "update" && remembers)) return;

    const start = playground ? startingNumbers(playground.state) : graph.start;
    if (playground) start.set(playground.state.data.rows[playground.state.row]);
    const changed = this.leaves.filter((v) => graph.value(v) !== start[graph.nodes[v].term]);
    if (changed.length > MOST_NUMBERS) return;

    /** @type {[string, string][]} */
    const entries = [["predict", steps.route(step).join(".")]];
    if (playground || page.examples.length > 1)
      entries.push(["example", String((playground?.state.row ?? steps.lead) + 1)]);
    const numbers = changed.map((node) => `${node}_${graph.value(node)}`).join("*");
    return numbers ? [...entries, ["numbers", numbers]] : entries;
  }

  read() {
    const { stepper } = this;
    const { $, playground } = stepper;
    const linked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    const { view, predict, example, numbers, ...settings } = linked;
    this.isReading = true;
    let problem = playground
      ? playground.set({ ...playground.state.lab.settings, ...settings })
      : stepper.state.optimizer.setRate(settings.rate ? numberIn(settings.rate) : this.firstRate);

    const isOffered = [...$("view").options].some(({ value, hidden }) => value === view && !hidden);
    if (view && !isOffered) problem ||= `this page has no view "${view}"`;
    $("view").value = isOffered ? view : this.firstView;
    stepper.setPredict(predict !== undefined);
    const refusal = predict ? this.readQuestion(predict, example, numbers) : "";
    stepper.show(problem || refusal);
    this.isReading = false;
  }

  /**
   * @param {string} route
   * @param {string | undefined} example
   * @param {string | undefined} numbers
   * @returns {string} why not, or ""
   */
  readQuestion(route, example, numbers) {
    const { stepper, leaves } = this;
    stepper.reset();
    const examples = stepper.playground?.state.data.rows ?? stepper.page.examples;
    if (examples[Number(example) - 1]) stepper.showExample(Number(example) - 1);

    const pairs = numbers?.split("*").map((pair) => pair.split("_").map(numberIn)) ?? [];
    if (!pairs.every(([node, x]) => leaves.includes(node) && Number.isFinite(x)))
      return "the numbers in this link are not for this page";
    const [nodes, xs] = [0, 1].map((k) => pairs.map((pair) => pair[k]));
    const refusal = pairs.length ? stepper.edit(nodes, xs) : "";

    const step = stepper.steps.atRoute(route.split(".").map(Number));
    stepper.go(step);
    return step ? refusal : `this page has no step ${route}`;
  }
}
