// What `diagnose` would say of the network as it is now. Its thresholds and sentences come from
// nn/diagnosis/rules.py, and the findings are found as in nn/diagnosis/findings.py.
/** @import { Layer, Rules } from "../types.js" */
/** @import { Batch } from "../numbers/batch.js" */
/** @import { Trainer } from "./trainer.js" */
import { mean, sum, upTo, written } from "../text/writing.js";
import { constantLoss, flatRuns, isReached, layerGradient, sizesInTime } from "./survey.js";

/** @typedef {{kind: string, text: string}} Finding  its kind is a key of `SENTENCES` */

export class Diagnosis {
  /** @param {Trainer} trainer @param {Rules} rules */
  constructor(trainer, rules) {
    this.trainer = trainer;
    this.rules = rules;
    this.anatomy = trainer.model.anatomy;
    this.constantLoss = constantLoss(trainer);
  }

  /** @param {number} share  of a constant answer's loss */
  isBelow(share) {
    return this.trainer.loss < share * this.constantLoss;
  }

  /** @returns {Finding[]} with the likeliest cause first */
  findings() {
    const rows = this.trainer.overAllRows();
    if (!rows) return [];
    if (this.isBelow(this.rules.LEARNED)) return this.unreached(rows, false);
    const oddities = [
      ...this.identicalUnits(),
      ...this.unscaledData(),
      ...this.flatUnits(rows),
      ...this.byTime(rows),
      ...this.byDepth(rows),
      ...this.linearLayers(),
    ];
    return [...this.unreached(rows, oddities.length > 0), ...oddities];
  }

  /** @param {string} kind @param {Record<string, string | number>} fields @returns {Finding} */
  say(kind, fields) {
    const text = this.rules.SENTENCES[kind].replace(/\{(\w+)\}/g, (_, key) => `${fields[key]}`);
    return { kind, text };
  }

  /**
   * A group's name. A layer that is a column of the picture goes by that column's heading.
   * @param {number} group
   */
  nameOf(group) {
    const { model } = this.trainer;
    const { groups, layers } = this.anatomy;
    const z = layers.find((layer) => layer.group === group)?.units[0].runs[0][0];
    const column = model.examples[0].find(({ cells }) => cells.some((cell) => cell.z === z));
    return (!model.trace?.isPictured && column?.heading) || groups[group].name;
  }

  /** @param {Batch} rows @param {boolean} isExplained  whether another finding may be the cause */
  unreached(rows, isExplained) {
    const { trainer, anatomy } = this;
    if (trainer.loss === 0) return [];
    const { groups } = anatomy;
    const lost = upTo(groups.length).filter(
      (k) => !groups[k].weights.some((weight) => isReached(trainer, rows, weight)),
    );
    /** @param {number[]} some */
    const listed = (some) => some.map((k) => this.nameOf(k)).join(", ");
    const cut = listed(lost.filter((k) => !groups[k].weights.length));
    const names = listed(lost.filter((k) => groups[k].weights.length));
    const found = cut ? [this.say("cut", { names: cut })] : [];
    if (!names) return found;
    const zeros = anatomy.layers.findLast((layer) => this.isAllZero(layer));
    if (anatomy.hasSteps) found.push(this.say("steps", { names }));
    else if (zeros) found.push(this.say("zeros", { names, layer: this.nameOf(zeros.group) }));
    else if (!isExplained) found.push(this.say("blocked", { names }));
    return found;
  }

  /** @param {Layer} layer */
  isAllZero({ units }) {
    const weights = units.flatMap(({ parts }) => parts.slice(0, -1));
    return !this.trainer.graph.numbersOf(weights).some(Boolean);
  }

  identicalUnits() {
    const { graph } = this.trainer;
    const rounded = (/** @type {number} */ x) => Number(x.toFixed(this.rules.SAME_DECIMALS));
    return this.anatomy.layers.slice(0, -1).flatMap(({ group, units }) => {
      const makeups = units.map(({ parts }) => String(graph.numbersOf(parts).map(rounded)));
      const twins = makeups.filter((each) => makeups.indexOf(each) !== makeups.lastIndexOf(each));
      const fields = { layer: this.nameOf(group), count: twins.length, units: units.length };
      return twins.length ? [this.say("identical", fields)] : [];
    });
  }

  /** A column's scale matters only if it meets a weight as it is. A token's number does not. */
  unscaledData() {
    const { graph, model, data } = this.trainer;
    const weights = new Set(this.anatomy.groups.flatMap((group) => group.weights));
    const met = new Set();
    for (const { inputs } of graph.nodes)
      if (inputs.some((input) => weights.has(input)))
        for (const input of inputs) met.add(graph.nodes[input].term);
    const peaks = this.oddPeaks();
    const shown = peaks
      .filter(({ j }) => j < model.width && met.has(j) && !this.isLookedUp(j))
      .sort((a, b) => Math.abs(Math.log(b.size)) - Math.abs(Math.log(a.size)))
      .slice(0, this.rules.MOST_COLUMNS)
      .map(({ j, size }) => {
        const name = data.columns[j] ? `'${data.columns[j]}'` : j;
        return `column ${name} (up to ${written(size, 3)})`;
      });
    const found = shown.length ? [this.say("inputs", { columns: shown.join(", ") })] : [];
    const targets = peaks.filter(({ j }) => j >= model.width).map(({ size }) => size);
    if (targets.length && model.baseline === "variance")
      found.push(this.say("targets", { size: written(Math.max(...targets), 3) }));
    return found;
  }

  /**
   * Whether a column picks a row of a table. On the page that pick has the table as its inputs.
   * @param {number} j
   */
  isLookedUp(j) {
    return this.trainer.model.terms.some((term) => term[0] === "pick" && term.at(-1) === j);
  }

  /** The largest size in each column of the rows that is far from unit scale. */
  oddPeaks() {
    const { rows } = this.trainer.data;
    return rows[0].flatMap((_, j) => {
      const sizes = rows.map((row) => Math.abs(row[j]));
      const size = Math.max(...sizes);
      const isLarge = mean(sizes) > this.rules.LARGE;
      return isLarge || (size > 0 && size < this.rules.TINY) ? [{ j, size }] : [];
    });
  }

  /** @param {Batch} rows */
  flatUnits(rows) {
    const { rules } = this;
    return this.anatomy.layers.flatMap(({ group, units, activation }) => {
      const least = rules.FLAT * (rules.STEEPEST[activation] ?? 1);
      const counts = units.map((unit) => flatRuns(rows, unit, least));
      const layer = this.nameOf(group);
      if (rules.SWITCHES.includes(activation)) {
        const count = counts.filter(({ flat, all }) => flat >= rules.NEARLY_ALL_ROWS * all).length;
        const fields = { layer, count, units: units.length };
        return count > rules.MOST_UNITS * units.length ? [this.say("dead", fields)] : [];
      }
      const flat = sum(counts.map((each) => each.flat));
      const isSaturated = flat > rules.MOST_SLOPES * sum(counts.map((each) => each.all));
      return isSaturated && activation !== "step" ? [this.say("saturated", { layer })] : [];
    });
  }

  /** @param {Batch} rows */
  byTime(rows) {
    const { rules } = this;
    for (const { group, steps } of this.anatomy.recurrent) {
      const sizes = sizesInTime(rows, steps);
      const [first, last] = [sizes.findIndex(Boolean), sizes.findLastIndex(Boolean)];
      const ratio = sizes[first] / sizes[last];
      const fields = { layer: this.nameOf(group), first: first + 1, last: last + 1 };
      if (ratio < rules.FADED_IN_TIME && steps.length >= rules.LONG_SEQUENCE)
        return [this.say("fades in time", fields)];
      if (ratio > rules.BLOWN_UP_IN_TIME) return [this.say("blows up in time", fields)];
    }
    return [];
  }

  /** @param {Batch} rows */
  byDepth(rows) {
    const { rules } = this;
    const { layers } = this.anatomy;
    const sizes = layers.map((layer) => layerGradient(rows, layer));
    if (layers.length < rules.DEEP || !sizes.every(Boolean)) return [];
    const end = layers.length - 1;
    const fields = { first: this.nameOf(layers[0].group), last: this.nameOf(layers[end].group) };
    if (sizes[0] / sizes[end] < rules.FADED) return [this.say("fades", fields)];
    return sizes[0] / sizes[end] > rules.BLOWN_UP ? [this.say("blows up", fields)] : [];
  }

  linearLayers() {
    const { layers } = this.anatomy;
    const collapse = layers.length > 1 && layers.slice(1).every((layer) => layer.readsOnlySums);
    return collapse ? [this.say("linear", { count: layers.length })] : [];
  }
}
