// The View menu. Probabilities and matrices stand under the network; a chart takes its place.
/** @import { Column } from "../types.js" */
/** @import { Stepper } from "../card/stepper.js" */
/** @import { Content } from "../text/writing.js" */
import { unitsOf } from "../numbers/cells.js";
import { Chart } from "./chart.js";
import { legend } from "./field.js";
import { HiddenSpace } from "./hidden.js";
import { LayerSheet } from "./matrices.js";
import { taskOfWalk } from "../numbers/rows.js";
import { GRADIENT, LOGITS, LOSS } from "../numbers/classes.js";
import { opened } from "./softmax.js";
import { Surface } from "./surface.js";
import { make, refill, upTo } from "../text/writing.js";

/** The views of one model. */
export class Views {
  hiddenSpace = new HiddenSpace();
  surface = new Surface();
  timer = 0;

  /** @param {Stepper} stepper */
  constructor(stepper) {
    this.stepper = stepper;
    const { $, graph, page, say, playground } = stepper;
    const columns = page.examples[0];
    const layers = [...columns.keys()].filter((k) => unitsOf(columns[k]).length);
    const alike = (/** @type {number} */ k) =>
      page.examples.every((other) => unitsOf(other[k]).length === unitsOf(columns[k]).length);
    const hidden = layers.slice(0, -1).filter(alike);
    /** @type {Record<string, unknown>} */
    const offered = {
      variables: page.trace?.isPictured,
      network: true,
      probabilities: page.examples.every((each) => graph.crossEntropyIn(each)),
      matrices: layers.length,
      inputs: playground?.currentMap().shown,
      hidden: !page.frozen && hidden.length,
      surface: !page.frozen && graph.movable.length,
    };
    for (const option of $("view").options)
      option.hidden = option.disabled = !offered[option.value];
    $("view").options[1].text = page.network ? "Network" : "Graph";
    if (!offered[$("view").value]) $("view").value = offered.variables ? "variables" : "network";

    const layerMenu = hidden.map((k) => new Option(columns[k].heading, `${k}`, true, true));
    $("layer").replaceChildren(...layerMenu);
    [$("across"), $("up")].forEach((menu, i) => {
      menu.replaceChildren();
      for (const node of graph.movable) menu.add(new Option(say.name(node), `${node}`));
      menu.selectedIndex = Math.min(i, graph.movable.length - 1);
    });
    $("pair").hidden = graph.movable.length < 3;
  }

  show() {
    const { $, playground } = this.stepper;
    const view = $("view").value;
    clearTimeout(this.timer);
    if (view === "probabilities") refill($("sheet"), ...this.probabilities());
    if (view === "matrices") refill($("sheet"), ...this.matrices());
    if (view === "inputs" && playground) {
      this.caption({ key: legend(playground.task, !playground.currentMap().isPlane) });
      playground.drawMap($("large"));
    }
    if (view === "hidden") this.showHidden();
    if (view === "surface") this.showSurface();
  }

  /**
   * An empty chart, in place of one from which an answer could be read off.
   * @param {string} awaited
   */
  withhold(awaited) {
    const canvas = this.stepper.$("large");
    const unit = [0, 1];
    new Chart(canvas, [unit, unit], ["", ""]).write("?", [0.5, 0.5], "48px sans-serif");
    canvas.onclick = null;
    this.caption({
      key: [],
      text: [`Predict hides this chart until you have come to ${awaited}.`],
    });
  }

  showHidden() {
    const { $, say, stage, playground, graph, page, example, revealed } = this.stepper;
    const k = +$("layer").value;
    /** @param {Column[]} columns */
    const isKnown = (columns) => unitsOf(columns[k]).every(({ value }) => revealed.hasValue(value));
    if (!isKnown(stage.columns)) return this.withhold(`the values of ${stage.columns[k].heading}`);

    // A playground's other rows are in no question, but each example of a walk has its turn.
    const whole = playground?.task ?? taskOfWalk(graph, example);
    const shown = upTo(whole.rows.length).filter((i) => playground || isKnown(page.examples[i]));
    const task = { ...whole, rows: shown.map((i) => whole.rows[i]) };
    const drawn = this.hiddenSpace.draw($("large"), say, task, stage.columns, k);
    const points = drawn.points.filter((_, i) => !task.rows[i].held);
    $("large").onclick = (click) =>
      this.stepper.showExample(shown[drawn.chart.nearest(points, click)]);
    this.caption(drawn);
  }

  showSurface() {
    const { $, say, graph, playground, revealed, undo } = this.stepper;
    $("undo").ariaDisabled = String(!undo.isPossible);
    if (!revealed.hasAllValues) return this.withhold(`the value of ${say.name(graph.root)}`);
    const nodes = [...new Set([+$("across").value, +$("up").value])];
    const drawn = this.surface.draw($("large"), this.stepper, nodes);
    $("large").onclick = (click) => {
      undo.jump(nodes, drawn.chart.pointAt(click));
      this.stepper.show();
    };
    this.caption(drawn);
    if (drawn.unfinished && !playground?.training)
      this.timer = setTimeout(() => this.stepper.views.show());
  }

  /** @param {{key: Content[], text?: (string | false)[], numbers?: Content[]}} words */
  caption({ key, text = [], numbers = [] }) {
    const about = make("p.note", text.filter(Boolean).join(" "));
    const parts = [make("div.key", ...key), make("div.readout", ...numbers), about];
    refill(this.stepper.$("caption"), ...parts);
  }

  /** The example's cross-entropy, as far as the pass has come. */
  probabilities() {
    const { say, graph, steps, stage, painter } = this.stepper;
    const { time, backward } = painter.moment;
    const node = graph.crossEntropyIn(stage.columns) ?? 0;
    const ready = graph.nodes[node].inputs.every((input) => painter.value(input) !== null);
    const back = backward && Math.max(...steps.passed[node]) <= time;
    const forward = Math.max(LOGITS, LOSS + Math.min(time - steps.computed[node], 0));
    const known = back ? GRADIENT : ready ? forward : -1;
    /** @param {number} x @param {number} at */
    const write = (x, at) => (at <= known ? say.number(x) : "?");
    return opened(say, node, [LOGITS, backward ? GRADIENT : LOSS], write, known);
  }

  /** The layer that the step or the chosen value is in, or else the nearest. */
  matrices() {
    const { stage, painter, step, chosen } = this.stepper;
    const layers = stage.columns.filter((column) => unitsOf(column).length);
    const own = chosen === null ? step.column : stage.columns[stage.home(chosen)?.spot.column ?? 0];
    const between = step.phase === "start" || step.phase === "update";
    const from = stage.columns.indexOf(own ?? stage.columns[between ? 0 : -1]);
    const layer = stage.columns.slice(from).find((column) => layers.includes(column));
    const unit = chosen === null ? step.cell : stage.home(chosen)?.spot.cell;
    const sheet = new LayerSheet(painter, layer ?? layers[layers.length - 1], unit);
    return painter.moment.backward ? sheet.backward() : sheet.forward();
  }
}
