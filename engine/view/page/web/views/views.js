// The View menu. Probabilities and matrices stand under the network; a chart takes its place.
/** @import { Stepper } from "../card/stepper.js" */
/** @import { Content } from "../text/writing.js" */
import { unitsOf } from "../numbers/cells.js";
import { legend } from "./field.js";
import { HiddenSpace } from "./hidden.js";
import { asMatrices } from "./matrices.js";
import { taskOfWalk } from "../numbers/rows.js";
import { GRADIENT, LOGITS, LOSS, opened } from "./softmax.js";
import { Surface } from "./surface.js";
import { make, refill } from "../text/writing.js";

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
    const { $, say, stage, playground, graph, example } = this.stepper;
    const [view, canvas] = [$("view").value, $("large")];
    clearTimeout(this.timer);
    if (view === "probabilities") refill($("sheet"), ...this.probabilities());
    if (view === "matrices") refill($("sheet"), ...this.matrices());
    if (view === "inputs" && playground) {
      this.caption({ key: legend(playground.task, !playground.currentMap().isPlane) });
      playground.drawMap(canvas);
    }
    if (view === "hidden") {
      const task = playground?.task ?? taskOfWalk(graph, example);
      const drawn = this.hiddenSpace.draw(canvas, say, task, stage.columns, +$("layer").value);
      const points = drawn.points.filter((_, i) => !task.rows[i].held);
      canvas.onclick = (click) => this.stepper.showExample(drawn.chart.nearest(points, click));
      this.caption(drawn);
    }
    if (view === "surface") {
      const nodes = [...new Set([+$("across").value, +$("up").value])];
      const drawn = this.surface.draw(canvas, this.stepper, nodes);
      canvas.onclick = (click) => this.stepper.edit(nodes, drawn.chart.pointAt(click));
      this.caption(drawn);
      if (drawn.unfinished && !playground?.training)
        this.timer = setTimeout(() => this.stepper.views.show());
    }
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
    return asMatrices(painter, layer ?? layers[layers.length - 1]);
  }
}
