// Where the reader is in the pass, and what they have chosen or changed. `show` draws it all.
/** @import { Graph } from "../numbers/graph.js" */
/** @import { Optimizer } from "../numbers/optimizer.js" */
/** @import { State } from "../training/state.js" */
/** @import { Step } from "../numbers/steps.js" */
/** @import { Speech } from "../panel/notation.js" */
/** @import { Find } from "../main.js" */
import { aboutBackward } from "../panel/backward.js";
import { Code } from "../code/code.js";
import { ColumnSteps } from "../numbers/columns.js";
import { showControls, trailOf } from "./dashboard.js";
import { aboutForward } from "../panel/forward.js";
import { Notation } from "../panel/notation.js";
import { Painter } from "../picture/paint.js";
import { Playground } from "../playground/playground.js";
import { aboutTraining, firstRound, laterRound } from "../panel/rounds.js";
import { Revealed } from "../practice/revealed.js";
import { light } from "./lighting.js";
import { Quiz } from "./quiz.js";
import { Undo } from "./undo.js";
import { Stage } from "../picture/stage.js";
import { CodeSteps } from "../code/statements.js";
import { aboutUpdate } from "../panel/update.js";
import { Views } from "../views/views.js";
import { why } from "../panel/why.js";
import { refill, upTo } from "../text/writing.js";

const PLAY_MS = 1600;
const NETWORK_VIEWS = ["network", "probabilities", "matrices", "hidden"];

export class Stepper {
  /** @type {number[][]} the root's value before and after each update so far */
  past = [];
  /** The route to where the reader was in the pass of the other picture. */
  otherPlace = [0];
  problem = "";
  timer = 0;
  /** @type {(() => unknown)[]} functions to call each time that the page has been drawn */
  listeners = [];
  undo = new Undo(this);

  /**
   * @param {State | {graph: Graph, optimizer: Optimizer}} state  a playground's, or a walk's
   * @param {Find} $
   */
  constructor(state, $) {
    this.state = state;
    this.$ = $;
    this.quiz = new Quiz(this);
    this.say = new Notation(new Revealed(this.newSteps()), state.graph.page.digits);
    this.stage = new Stage($("frame"), this.say);
    this.painter = new Painter(this.stage);
    this.playground = "trainer" in state ? new Playground(state, $, this.show.bind(this)) : null;
    this.stage.onplace = () => {
      this.painter.paint(this.painter.moment);
      const { scale, fitting } = this.stage.camera; // zooming in may have made room for tiles
      if (scale !== fitting) this.playground?.currentMap().drawTiles(this.stage);
    };

    this.example = this.steps.lead;
    this.code = new Code(this);
    this.views = new Views(this);
  }

  get graph() {
    return this.state.graph;
  }

  get page() {
    return this.graph.page;
  }

  /** Each place where η can be set. */
  get rateFields() {
    return [this.$("rate"), this.$("train-rate"), this.$("surface-rate")];
  }

  get steps() {
    return this.say.steps;
  }

  get revealed() {
    return this.say.revealed;
  }

  get step() {
    return this.revealed.step;
  }

  /** The node whose gradient is being explained, or null. */
  get chosen() {
    return this.revealed.chosen;
  }

  /** Whether the pass goes through a function's statements, rather than a picture's columns. */
  get byStatements() {
    return this.steps instanceof CodeSteps;
  }

  /** Whether it should, in the view that is chosen. */
  get wantsStatements() {
    return Boolean(this.page.trace?.isPictured) && !NETWORK_VIEWS.includes(this.$("view").value);
  }

  /** Whether the picture in the frame is the one by variables. */
  get isBoxed() {
    return this.stage.camera.subject === this.code.board;
  }

  /** @param {number} [lead]  the example that goes first */
  newSteps(lead) {
    const { graph } = this;
    const { trace } = graph.page;
    return trace && this.wantsStatements
      ? new CodeSteps(graph, trace)
      : new ColumnSteps(graph, lead);
  }

  /** @param {number} [lead] */
  planSteps(lead) {
    const revealed = new Revealed(this.newSteps(lead));
    revealed.isOn = this.revealed.isOn;
    this.say = this.stage.notation = new Notation(revealed, this.page.digits);
    this.painter = new Painter(this.stage);
    this.example = this.steps.lead;
    this.quiz.askAfresh();
  }

  /** Variables and Network each have a pass, and each keeps the reader's place in it. */
  turnToOtherPass() {
    const place = this.otherPlace;
    this.otherPlace = this.steps.route(this.step);
    this.planSteps();
    this.quiz.arriveAt(this.steps.atRoute(place) ?? this.step);
  }

  /** Start a pass through another of a lab's models. */
  changeModel() {
    this.pause();
    if (this.page.trace?.isPictured && !this.say.graph.page.trace?.isPictured)
      this.$("view").value = "variables";
    this.planSteps();
    this.otherPlace = [0];
    this.views = new Views(this);
    this.stage.columns = [];
    this.stage.build(this.page.examples[0]);
    if (!this.isBoxed) this.stage.refit(); // The board is fitted once it has the new model's boxes.
  }

  /** Fit the picture to its frame. */
  refit() {
    if (this.isBoxed) this.code.board.refit(this.page.direction);
    else this.stage.refit();
  }

  /**
   * Put another row through the network, and stay at the same place in the pass.
   * @param {number} example
   */
  showExample(example) {
    if (this.playground) {
      this.quiz.askAfresh();
      return this.show(this.playground.state.choose(example));
    }
    const [route, { phase }] = [this.steps.route(this.step), this.step];
    const lead = this.steps.top[route[0]].size !== "example";
    const inner = route.slice(1, this.step.example === undefined ? 1 : undefined);
    this.planSteps(example);
    const { top } = this.steps;
    const first = top.find((step) => step.phase === phase && step.example === example);
    this.go(lead ? inner.reduce((step, i) => step?.parts[i] ?? step, top[route[0]]) : first);
  }

  /** @param {Step | undefined} step */
  go(step) {
    if (!step) return;
    this.quiz.arriveAt(step);
    if (step.phase === "start") this.example = this.steps.lead;
    this.choose(null);
  }

  /** Bring what is explained into view. The cell that changes comes last, so that it wins. */
  follow() {
    if (this.isBoxed) return this.code.follow();
    const { edges, nodes } = this.painter.moment;
    const near = edges.slice(0, this.chosen === null ? 9 : 1);
    const around = near.flatMap((edge) => [edge.node, this.graph.source(edge)]);
    for (const node of nodes.length ? [...around, nodes[0]] : (this.steps.top[1]?.nodes ?? [])) {
      const cell = this.stage.home(node);
      if (cell) this.stage.camera.reveal(cell.element);
    }
  }

  /** @param {boolean} isOn */
  setPredict(isOn) {
    this.$("predict").checked = this.revealed.isOn = isOn;
    this.quiz.askAfresh();
    this.choose(this.chosen);
  }

  next() {
    if (this.say.asking) {
      this.quiz.giveUp();
      this.showAnswer();
    } else if (this.step.phase !== "update") this.go(this.steps.beside(this.step, 1));
    else this.updateAndRestart(1);
  }

  check() {
    this.quiz.check();
    this.showAnswer();
  }

  showAnswer() {
    if (this.timer) this.play(); // afresh, so that the answer stays for a whole beat
    this.show();
  }

  /** Whether a field holds a number that was refused. Nothing is updated until that is mended. */
  get refusing() {
    return Boolean(this.$("card").querySelector("[aria-invalid=true]"));
  }

  /**
   * Move the parameters.
   * @returns {boolean} whether that could be done
   */
  update() {
    if (this.page.frozen || this.refusing) return false;
    const before = this.graph.value(this.graph.root);
    this.problem = this.playground?.trainer.learn() ?? this.state.optimizer.step(this.graph);
    if (this.problem) return false;
    this.past.push([before, this.graph.value(this.graph.root)]);
    return true;
  }

  /**
   * Make some updates and, unless one is refused, go back to the start of the pass.
   * @param {number} count
   */
  updateAndRestart(count) {
    if (upTo(count).every(() => this.update())) this.go(this.steps.top[0]);
    else this.show();
  }

  /** Step on at each beat. That never gives an answer away, and never changes a weight. */
  play() {
    this.pause();
    const over = () => !this.$("card").isConnected || !this.steps.beside(this.step, 1);
    this.timer = window.setInterval(() => {
      if (!over() && !this.say.asking) this.next();
      if (over()) this.pause();
    }, PLAY_MS);
    this.$("play").textContent = "Pause";
  }

  pause() {
    clearInterval(this.timer);
    this.timer = 0;
    this.$("play").textContent = "Play";
  }

  /** @param {number | null} node */
  choose(node) {
    this.playground?.pause();
    this.revealed.chosen = node;
    this.quiz.clear();
    if (node !== null) {
      const reach = Math.max(3, Math.ceil(2 * Math.abs(this.graph.value(node)))) || 3;
      Object.assign(this.$("drag"), { min: -reach, max: reach });
    }
    this.show("");
    this.$("speech").scrollTo(0, 0);
    this.follow();
  }

  /**
   * Give leaves other numbers. The path on the loss surface then starts afresh.
   * @param {number[]} nodes
   * @param {number[]} numbers
   * @returns {string} why not, or ""
   */
  edit(nodes, numbers) {
    const { graph, playground } = this;
    const change = () => graph.setNumbers(nodes, numbers);
    const problem = playground?.trainer.edit(nodes, numbers) ?? graph.attempt(change);
    if (!problem && graph.movable.includes(nodes[0])) this.state.optimizer.trail = [];
    if (!problem) this.quiz.askAfresh();
    this.show(problem);
    return problem;
  }

  /** Put the numbers back. The settings stay. */
  reset() {
    if ("trainer" in this.state) this.state.reset();
    else this.graph.attempt(() => this.graph.numbers.set(this.graph.start));
    [this.past, this.state.optimizer.trail] = [[], []];
    this.undo = new Undo(this);
    this.views.surface.fit();
    this.quiz.askAfresh();
    this.go(this.steps.top[0]);
  }

  /** @param {string} [problem]  why the reader's last change was refused */
  show(problem = this.problem) {
    const { stage, playground } = this;
    this.problem = problem;
    stage.tiled = !this.wantsStatements && (playground?.currentMap().isPlane ?? false);
    if (this.say.graph !== this.graph) this.changeModel();
    if (this.byStatements !== this.wantsStatements) this.turnToOtherPass();
    this.quiz.followOptimizer();
    this.$("card").dataset.view = this.$("view").value;
    this.$("listing").hidden = !this.code.hasSource;
    light(this);
    this.code.show();
    showControls(this);
    playground?.show(stage);
    this.views.show();
    const { title, text, detail = [] } = this.speech();
    this.quiz.show();
    refill(this.$("trail"), this.chosen === null && trailOf(this));
    refill(this.$("title"), title);
    refill(this.$("text"), ...text);
    refill(this.$("detail"), ...detail);
    refill(this.$("problem"), problem || playground?.trainer.problem);
    for (const listener of this.listeners) listener();
  }

  /** @returns {Speech} */
  speech() {
    const { step, say, chosen, page, playground } = this;
    const { optimizer } = this.state;
    const aboutCode = this.byStatements && this.code.speech();
    if (aboutCode) return aboutCode;
    if (chosen !== null) return why(say, chosen, this.stage.home(chosen)?.spot.cell, optimizer);
    if (step.phase === "forward") return aboutForward(say, step);
    if (step.phase === "backward") return aboutBackward(say, step);
    if (step.phase === "update") return aboutUpdate(say, optimizer, playground?.trainer);
    if (playground) return aboutTraining(page, playground);
    return this.past.length ? laterRound(say, this.past) : firstRound(say, page);
  }
}
