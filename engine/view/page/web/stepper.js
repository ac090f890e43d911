// Where the reader is in the pass, and what they have chosen or changed. `show` draws it all.
/** @import { Graph } from "./graph.js" */
/** @import { Optimizer } from "./optimizer.js" */
/** @import { State } from "./state.js" */
/** @import { Step } from "./steps.js" */
/** @import { Speech } from "./notation.js" */
/** @import { Find } from "./main.js" */
import { aboutBackward } from "./backward.js";
import { aboutForward } from "./forward.js";
import { Notation } from "./notation.js";
import { fillField, Painter } from "./paint.js";
import { Playground } from "./playground.js";
import { aboutTraining, firstRound, laterRound } from "./rounds.js";
import { Stage } from "./stage.js";
import { Steps } from "./steps.js";
import { aboutUpdate } from "./update.js";
import { why } from "./why.js";
import { capitalised, make, refill } from "./writing.js";

const PLAY_MS = 1600;

export class Stepper {
  /**
   * @param {State | {graph: Graph, optimizer: Optimizer}} state  a playground's, or a walk's
   * @param {Find} $
   */
  constructor(state, $) {
    this.state = state;
    this.$ = $;
    this.say = new Notation(new Steps(state.graph), state.graph.page.digits);
    this.stage = new Stage($("frame"), this.say);
    this.painter = new Painter(this.stage);
    this.playground = "trainer" in state ? new Playground(state, $, this.show.bind(this)) : null;
    this.stage.onplace = () => {
      this.painter.paint(this.painter.moment);
      const { scale, fitting } = this.stage.camera; // zooming in may have made room for tiles
      if (scale !== fitting) this.playground?.currentMap().draw(this.stage);
    };

    this.step = this.steps.top[0];
    this.example = 0;
    /**
     * The node whose gradient is being explained.
     * @type {number | null}
     */
    this.chosen = null;
    /**
     * The root's value before each update so far.
     * @type {number[]}
     */
    this.past = [];
    this.problem = "";
    this.timer = 0;
  }

  get graph() {
    return this.state.graph;
  }

  get page() {
    return this.graph.page;
  }

  get steps() {
    return this.say.steps;
  }

  /** Start a pass through another of a lab's models. */
  changeModel() {
    this.pause();
    this.say = this.stage.notation = new Notation(new Steps(this.graph), this.page.digits);
    this.painter = new Painter(this.stage);
    [this.step, this.example, this.chosen] = [this.steps.top[0], 0, null];
    this.stage.columns = [];
    this.stage.build(this.page.examples[0]);
    this.stage.refit();
  }

  /** @param {Step | undefined} step */
  go(step) {
    if (!step) return;
    this.playground?.pause();
    this.step = step;
    this.example = step.example ?? this.example;
    this.chosen = null;
    this.say.asking = this.$("predict").checked && step.phase !== "start";
    this.show("");
    this.$("speech").scrollTo(0, 0);
    this.follow();
  }

  /** Bring the step's cells into view. The one that changes comes last, so that it wins. */
  follow() {
    const { edges, nodes } = this.step;
    const { camera } = this.stage;
    if (camera.scale === camera.fitting) return;
    const around = edges.slice(0, 9).flatMap((edge) => [edge.node, this.graph.source(edge)]);
    const first = this.steps.top[1]?.nodes ?? [];
    for (const node of this.step.phase === "start" ? first : [...around, ...nodes.slice(0, 1)]) {
      const cell = this.stage.home(node);
      if (cell) camera.reveal(cell.element);
    }
  }

  next() {
    if (this.say.asking) {
      this.say.asking = false;
      this.show();
    } else if (this.step.phase !== "update") this.go(this.steps.beside(this.step, 1));
    else if (this.update()) this.go(this.steps.top[0]);
  }

  /**
   * Move the parameters.
   * @returns {boolean} whether that could be done
   */
  update() {
    if (this.page.frozen) return false;
    const before = this.graph.value(this.graph.root);
    this.problem = this.playground?.trainer.learn() ?? this.state.optimizer.step(this.graph);
    if (!this.problem) this.past.push(before);
    this.show();
    return !this.problem;
  }

  play() {
    if (!this.steps.beside(this.step, 1)) this.go(this.steps.top[0]);
    const advance = () => {
      if (this.$("card").isConnected && !this.say.asking) this.next();
      // Playing never gives an answer away, and never changes a weight.
      if (!this.$("card").isConnected || this.say.asking || !this.steps.beside(this.step, 1))
        this.pause();
    };
    this.timer = window.setInterval(advance, PLAY_MS);
    this.$("play").textContent = "Pause";
    advance();
  }

  pause() {
    clearInterval(this.timer);
    this.timer = 0;
    this.$("play").textContent = "Play";
  }

  /** @param {number | null} node */
  choose(node) {
    this.playground?.pause();
    this.chosen = node;
    this.say.asking = this.$("predict").checked && (node !== null || this.step.phase !== "start");
    if (node !== null) {
      const reach = Math.max(3, Math.ceil(2 * Math.abs(this.graph.value(node)))) || 3;
      Object.assign(this.$("drag"), { min: -reach, max: reach });
      const shows = (/** @type {number} */ example) =>
        this.page.examples[example].some(({ cells }) =>
          cells.some((cell) => [cell.value, ...cell.inside, ...cell.weights].includes(node)),
        );
      this.example = [this.example, ...this.page.examples.keys()].find(shows) ?? this.example;
    }
    this.show("");
    this.$("speech").scrollTo(0, 0);
  }

  /**
   * Give a leaf the number in a field.
   * @param {number} node
   * @param {HTMLInputElement} field
   */
  edit(node, field) {
    if (!Number.isFinite(field.valueAsNumber)) return; // half typed
    const { graph } = this;
    const { term } = graph.nodes[node];
    const change = () => (graph.numbers[term] = field.valueAsNumber);
    this.problem =
      this.playground?.trainer.edit(term, field.valueAsNumber) ?? graph.attempt(change);
    field.ariaInvalid = String(Boolean(this.problem));
    this.show();
  }

  /** Put the numbers back. The settings stay. */
  reset() {
    if ("trainer" in this.state) this.state.reset();
    else this.graph.attempt(() => this.graph.numbers.set(this.graph.start));
    this.past = [];
    this.example = 0;
    this.go(this.steps.top[0]);
  }

  /** @param {string} [problem]  why the reader's last change was refused */
  show(problem = this.problem) {
    const { stage, page, playground } = this;
    this.problem = problem;
    stage.tiled = playground?.currentMap().isPlane ?? false;
    if (this.say.graph !== this.graph) this.changeModel();
    if (stage.columns !== page.examples[this.example]) stage.build(page.examples[this.example]);
    this.light();
    this.showControls();
    playground?.show(stage);
    const { title, text, detail = [] } = this.speech();
    const { size } = this.step;
    const tooMuch = this.say.asking && this.chosen === null && ["column", "example"].includes(size);
    const hint = tooMuch && make("p.notice", "Step into it for the numbers to work one unit out.");
    refill(this.$("trail"), this.chosen === null && this.trail());
    refill(this.$("title"), title);
    refill(this.$("text"), hint, ...text);
    refill(this.$("detail"), ...detail);
    refill(this.$("problem"), problem || playground?.trainer.problem);
  }

  /** Where an inner step is: "Layer 2 › z2[0] › edge 5 of 17". */
  trail() {
    const { step, say } = this;
    if (!step.parent) return "";
    const { parts } = step.parent;
    const noun = { column: "layer", cell: "unit", edge: "edge" }[String(step.size)] ?? "part";
    const crumbs = [`${noun} ${parts.indexOf(step) + 1} of ${parts.length}`];
    for (let outer = step; outer.parent; outer = outer.parent) {
      const { cell, column, example = 0 } = outer.parent;
      if (cell) crumbs.unshift(say.name(cell.value));
      else if (column) crumbs.unshift(capitalised(column.heading) || say.range(column.cells));
      else crumbs.unshift(`Example ${example + 1}`);
    }
    return crumbs.join(" › ");
  }

  /**
   * Paint the picture.
   * @param {number} [path]  the only one of the chosen node's paths to light
   */
  light(path) {
    const { step, chosen } = this;
    const { asking } = this.say;
    if (chosen === null) {
      // A playground is never idle: between passes it shows the whole forward pass.
      const time =
        step.phase === "start" && this.playground ? Infinity : asking ? step.start : step.end;
      const backward = step.phase === "backward" || step.phase === "update";
      const column = step.size === "column" ? step.column : undefined;
      this.painter.paint({ time, backward, nodes: step.nodes, edges: step.edges, column, asking });
    } else {
      const { edges, largest } = this.graph.paths(chosen, (path ?? 0) + 1);
      const lit = path === undefined ? edges : largest[path].edges;
      const time = asking ? this.steps.seeded : Infinity;
      const barrier = asking ? [] : this.graph.barrier([chosen]);
      const nodes = [chosen, ...barrier.map((edge) => edge.node)];
      this.painter.paint({ time, backward: true, nodes, edges: lit, chosen, asking });
    }
    this.$("stage").dataset.shows = this.painter.moment.backward ? "gradients" : "values";
  }

  showControls() {
    const { $, step, steps, chosen, graph, page } = this;
    const updating = step.phase === "update" && chosen === null;
    let outermost = step;
    while (outermost.parent) outermost = outermost.parent;
    const at = steps.top.indexOf(outermost);
    const last = steps.top.length - 1;
    Object.assign($("slider"), { max: last, value: at });
    $("count").textContent = `${at} / ${last}`;
    $("next").textContent = this.say.asking ? "Reveal" : "Next";
    const goesOn =
      this.say.asking || steps.beside(step, 1) || (step.phase === "update" && !page.frozen);
    // Not `disabled`: that would drop the focus, and the arrow keys with it.
    $("next").ariaDisabled = String(!goesOn);
    $("previous").ariaDisabled = String(!steps.beside(step, -1));
    $("into").ariaDisabled = String(!step.parts.length);
    $("out").ariaDisabled = String(!step.parent);
    const by = step.size === "example" ? "layer" : step.size === "column" ? "unit" : "edge";
    $("finer").textContent =
      step.parts.length && chosen === null ? `Step into it to go ${by} by ${by}.` : "";
    $("card").dataset.phase = chosen === null ? step.phase : "chosen";
    for (const phase of /** @type {const} */ (["forward", "backward", "update"])) {
      $(phase).ariaCurrent = chosen === null && step.phase === phase ? "step" : null;
      $(phase).ariaDisabled = String(!steps.top.some((other) => other.phase === phase));
    }
    $("example").value = String(this.example);

    const leaf =
      chosen !== null && !page.frozen && ["input", "parameter"].includes(graph.nodes[chosen].kind);
    $("editor").hidden = !leaf;
    if (leaf) {
      $("leaf-name").textContent = this.say.name(chosen);
      fillField($("leaf"), graph.value(chosen), Math.max(page.digits, 6));
      $("drag").value = String(graph.value(chosen));
    }
    $("updater").hidden = !updating;
    $("apply").hidden = Boolean(page.frozen);
    $("card").classList.toggle("network", page.network);
    for (const field of [$("rate"), $("train-rate")])
      fillField(field, this.state.optimizer.rate, 17);
  }

  /** @returns {Speech} */
  speech() {
    const { step, say, chosen, page, playground } = this;
    const { optimizer } = this.state;
    if (chosen !== null) return why(say, chosen, this.stage.home(chosen)?.spot.cell, optimizer);
    if (step.phase === "forward") return aboutForward(say, step);
    if (step.phase === "backward") return aboutBackward(say, step);
    if (step.phase === "update") return aboutUpdate(say, optimizer, playground?.trainer);
    if (playground) return aboutTraining(page, playground.training !== 0);
    return this.past.length ? laterRound(say, this.past) : firstRound(say, page);
  }
}
