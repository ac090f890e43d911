// What the panel says at each step.
/** @import { Cell } from "./types.js" */
/** @import { Edge } from "./graph.js" */
/** @import { Step, Steps } from "./steps.js" */
/** @import { Content } from "./writing.js" */
import { chain, equation, Notation, note, table } from "./notation.js";
import { times } from "./tape.js";
import { capitalised, counted, make } from "./writing.js";

/** @typedef {{title: string, text: Content[], detail?: Content[]}} Speech */

export class Words extends Notation {
  /** @param {Steps} steps @param {number} digits */
  constructor(steps, digits) {
    super(steps.graph, digits);
    this.steps = steps;
  }

  /** A step of the forward or the backward pass. @param {Step} step @returns {Speech} */
  about(step) {
    const forward = step.phase === "forward", { cell, column } = step;
    if (step.size === "whole") return this.seed();
    if (step.size === "edge") return this.edge(step);
    if (step.size === "example") return this.example(step);
    if (step.size === "column" && column?.cells.every(({ z }) => z !== null)) {
      return forward ? this.layerForward(step, column.cells) : this.layerBackward(step, column.cells);
    }
    if (step.size !== "column" && cell && cell.z !== null) {
      if (!forward) return this.unitBackward(step, cell, cell.z);
      if (step.size !== "node" || step.nodes[0] === cell.z) return this.unitForward(step, cell, cell.z);
    }
    const subject = cell ? this.name(step.size === "node" ? step.nodes[0] : cell.value) : column?.heading;
    if (!forward) return { title: `Back through ${subject || "these values"}`, text: this.shares(step.edges) };
    const title = `Compute ${step.size === "node" ? this.name(step.nodes[0]) : subject || "these values"}`;
    return { title, text: step.nodes.slice(-40).map((node) => this.definition(node)) };
  }

  /** e = a + d = 3 + 2 = 5. @param {number} node */
  definition(node) {
    const formula = this.formula(node), numbers = this.substituted(node);
    const value = this.answer(this.graph.value(node));
    return equation(this.link(node), formula, numbers !== formula && numbers, value);
  }

  /** @param {Step} step @returns {Speech} */
  example(step) {
    const which = `example ${(step.example ?? 0) + 1}`;
    if (step.phase === "forward") {
      const last = step.nodes[step.nodes.length - 1];
      const text = [note("The same weights, on other inputs."), this.definition(last)];
      return { title: `Forward through ${which}`, text };
    }
    const weights = step.nodes.filter((node) => this.graph.nodes[node].kind === "parameter");
    const detail = table(["", "before + this example", "so far"], weights, (node) => {
      const before = this.steps.gradient(node, step.start) ?? 0;
      const after = this.steps.gradient(node, step.end) ?? 0;
      return [this.link(node), this.sum([before, after - before]), this.answer(after)];
    });
    const text = [note("Every example uses the same weights, so their gradients add up.")];
    return { title: `Back through ${which}`, text, detail: [detail] };
  }

  /** @param {Step} step @param {Cell[]} cells @returns {Speech} */
  layerForward(step, cells) {
    const { activation, bias } = cells[0], linear = cells.every((cell) => cell.z === cell.value);
    const sum = `z = Σ weight · input${bias === null ? "" : " + bias"}`;
    const text = [
      note(`Each unit adds up its weighted inputs${linear ? "" : ", then applies its activation"}.`),
      make("p.math", sum),
      !linear && make("p.math", `h = ${activation || "f"}(z)`),
    ];
    const detail = table(linear ? ["unit", "z"] : ["unit", "z", "h"], cells, ({ z, value }) => [
      this.link(value),
      ...(linear ? [value] : [z ?? value, value]).map((node) => this.answer(this.graph.value(node))),
    ]);
    return { title: `Compute ${step.column?.heading}`, text, detail: [detail] };
  }

  /** A neuron's sum, or as much of it as the step has added. @param {Step} step @param {Cell} cell @param {number} z @returns {Speech} */
  unitForward(step, cell, z) {
    const { graph } = this, partial = step.term !== undefined;
    const count = partial ? (step.term ?? 0) + 1 : cell.weights.length;
    const terms = cell.weights.slice(0, count).map((weight, i) => [weight, cell.sources[i]]);
    if (!partial && cell.bias !== null) terms.push([cell.bias]);
    const factors = (/** @type {number[]} */ term) => term.map((node) => graph.value(node));
    const products = terms.map((term) => factors(term).reduce((a, b) => a * b));
    const sum = partial ? products.reduce((a, b) => a + b) : graph.value(z);
    const detail = table([], [...terms.keys()], (i) => [
      make("span", this.link(terms[i][0]), ...terms[i].slice(1).flatMap((x) => [" · ", this.link(x)])),
      terms[i].length > 1 && `= ${this.product(factors(terms[i]))}`,
      make("span", "= ", partial && i === step.term ? this.answer(products[i]) : this.number(products[i])),
    ]);
    const adding = terms.length > 1 && !(partial && this.asking) && this.sum(products);
    const after = step.nodes.filter((node) => node !== z);
    return {
      title: partial ? `Add term ${count} of ${cell.weights.length}` : `Compute ${this.name(after.length ? cell.value : z)}`,
      text: [note("Multiply each input by its weight."), detail],
      detail: [
        equation(partial ? "so far" : this.link(z), adding, this.answer(sum)),
        // An activation's working would give its sum away.
        ...after.map((node) =>
          this.asking ? equation(this.link(node), this.formula(node), "?") : this.definition(node)),
      ],
    };
  }

  /** @returns {Speech} */
  seed() {
    const root = this.name(this.graph.root);
    const text = [
      equation(this.gradient(this.graph.root), this.answer(1)),
      note(`A value's gradient says how fast ${root} moves when that value does. ${root} moves exactly as fast as itself. From here the chain rule works back, one edge at a time.`),
    ];
    return { title: `Start back from ${root}`, text };
  }

  /** The chain rule for one edge, in symbols and in numbers. @param {Edge} edge */
  chainRule(edge) {
    const { graph } = this, { node } = edge, input = graph.source(edge);
    const shared = graph.uses[input].length > 1;
    return chain(
      [shared ? "this share" : this.gradient(input), this.answer(graph.share(edge))],
      "=",
      [this.gradient(node), this.number(graph.grads[node])],
      "·",
      [this.derivative(node, input), this.number(graph.local(edge))],
    );
  }

  /** @param {Step} step @returns {Speech} */
  edge(step) {
    const { graph } = this, [edge] = step.edges, { node } = edge, input = graph.source(edge);
    const formula = this.localFormula(edge), local = graph.local(edge), first = node === graph.root;
    const since = graph.nodes[node].inputs.length > 9
      ? `By the formula for ${this.name(node)},` : `${this.name(node)} = ${this.formula(node)}, so`;
    const sides = [formula, first ? this.answer(local) : this.number(local)];
    const slope = make("p.math", this.derivative(node, input), ...sides.flatMap((side) => side ? [" = ", side] : []));
    // The root's own gradient is 1, so from there the local derivative is all that there is.
    const text = [note(since + this.along(edge)), slope, !first && note("By the chain rule,"), !first && this.chainRule(edge)];

    const uses = graph.uses[input].length, so = this.steps.received(input, step.end).length;
    const before = this.steps.gradient(input, step.start), share = graph.share(edge);
    const adding = before !== null && (this.asking ? `${this.sum([before])} + this share` : this.sum([before, share]));
    const detail = uses === 1 ? [] : [
      note(`${this.name(input)} is used ${uses} times, and the shares add up. This is share ${so} of ${uses}.`),
      equation(so < uses ? "so far" : this.gradient(input), adding, this.answer((before ?? 0) + share)),
    ];
    return { title: `Back from ${this.name(node)} to ${this.name(input)}`, text, detail };
  }

  /** What some edges pass back, under the formula of each node that they enter. @param {Edge[]} edges */
  shares(edges) {
    const { graph } = this, nodes = [...new Set(edges.map((edge) => edge.node))].slice(0, 40);
    return nodes.flatMap((node) => [
      note(`${this.name(node)} = ${this.formula(node)}, so`),
      table([], edges.filter((edge) => edge.node === node), (edge) => {
        const input = graph.source(edge), shared = graph.uses[input].length > 1;
        const working = node === graph.root ? this.localFormula(edge)
          : this.asking && node !== nodes[0] ? "" : this.product([graph.grads[node], graph.local(edge)]);
        const gradient = this.link(input, this.inlineGradient(input));
        return [
          make("span", gradient, shared && " gains"),
          working && `${shared ? "" : "= "}${working}`,
          make("span", "= ", this.answer(graph.share(edge))),
        ];
      }),
    ]);
  }

  /** The edge from a neuron's sum to its output, if the one leads only and straight to the other. @param {Cell} cell */
  activationEdge({ z, value }) {
    const uses = z === null ? [] : this.graph.uses[z];
    return uses.length === 1 && uses[0].node === value ? uses[0] : undefined;
  }

  /** @param {Step} step @param {Cell[]} cells @returns {Speech} */
  layerBackward(step, cells) {
    const { graph } = this, edges = cells.map((cell) => this.activationEdge(cell));
    const direct = edges.every(Boolean), linear = cells.every((cell) => cell.z === cell.value);
    const flat = edges.filter((edge) => edge && graph.local(edge) === 0).length;
    /** @param {string} of @param {string} from @param {Content} factor */
    const rule = (of, from, factor) => make("p.math", this.gradient(of), " = ", this.gradient(from), " · ", factor);
    const shared = cells.some((cell) => graph.uses[cell.weights[0]].length > 1);
    const text = [
      make("div.rules", !linear && rule("z", "h", this.derivative("h", "z")), rule("w", "z", "input")),
      note(
        "Each weight w gets its unit's gradient times its own input",
        shared && ", which adds to its other shares",
        ". Each input gets the same times w, summed over the units.",
        flat > 0 && ` A slope of 0 stops the gradient at ${counted(flat, "unit")}.`,
      ),
    ];
    const head = ["unit", ...(direct ? [this.gradient("h"), this.derivative("h", "z")] : []), this.gradient("z")];
    const detail = table(head, [...cells.keys()], (i) => {
      const { z, value } = cells[i], edge = edges[i], grad = graph.grads[z ?? value];
      const given = direct && edge ? [this.number(graph.grads[value]), this.number(graph.local(edge))] : [];
      return [this.link(value), ...given, linear ? this.number(grad) : this.answer(grad)];
    });
    const sources = [...new Set(cells.flatMap((cell) => cell.sources))];
    const handed = table(["input", this.gradient("input")], sources.filter((node) => step.nodes.includes(node)), (node) => {
      const whole = this.steps.received(node, step.end).length === graph.uses[node].length;
      return [this.link(node), make("span", this.answer(this.steps.gradient(node, step.end) ?? 0), !whole && " so far")];
    });
    return { title: `Back through ${step.column?.heading}`, text, detail: [make("div.rules", detail, handed)] };
  }

  /** @param {Step} step @param {Cell} cell @param {number} z @returns {Speech} */
  unitBackward(step, cell, z) {
    const { graph } = this, activation = this.activationEdge(cell), upstream = graph.grads[z];
    const withheld = this.asking && cell.value !== z;
    const text = activation ? [this.chainRule(activation)]
      : cell.value === z ? [equation(this.gradient(z), this.number(upstream))]
      : this.shares(step.edges.filter((edge) => edge.node !== z));
    const detail = table([], step.edges.filter((edge) => edge.node === z), (edge) => {
      const input = graph.source(edge), shared = graph.uses[input].length > 1, local = graph.local(edge);
      const working = withheld ? `? · ${this.product([1, local]).slice(4)}` : this.product([upstream, local]);
      return [
        make("span", this.link(input, this.inlineGradient(input)), shared && " gains"),
        `${shared ? "" : "= "}${working}`,
        make("span", "= ", this.answer(times(upstream, local))),
      ];
    });
    const how = note("A weight gets this times its input, and an input this times its weight.");
    return { title: `Back through ${this.name(cell.value)}`, text, detail: [how, detail] };
  }

  /** w − η · ∂L/∂w in numbers, and the result. @param {number} node @param {number} rate */
  move(node, rate) {
    const w = this.graph.value(node), grad = this.graph.grads[node], moved = w - rate * grad;
    const working = this.working("{0} − {1} · {2}", [w, rate, grad], [1, -grad, -rate], moved);
    return [`← ${working}`, make("span", "= ", this.answer(moved))];
  }

  /** @param {number} rate @param {boolean} frozen @returns {Speech} */
  update(rate, frozen) {
    const { graph } = this, root = this.name(graph.root), now = graph.value(graph.root);
    const noun = graph.nodes[graph.movable[0]].kind, after = frozen ? null : graph.preview(rate);
    const outcome = typeof after === "string" ? make("p.problem", capitalised(after))
      : after !== null && note(`That takes ${root} from `, this.number(now), " to ", this.answer(after), ".",
        after > now && !this.asking && " It rises: try a smaller η.");
    const text = [make("p.math", "w ← w − η · ", this.gradient("w")), outcome];
    const detail = graph.movable.length <= 4
      ? table([], graph.movable, (node) => [this.link(node), ...this.move(node, rate)])
      : table(["", "w", this.gradient("w"), "new w"], graph.movable, (node) => {
        const w = graph.value(node), grad = graph.grads[node];
        return [this.link(node), this.number(w), this.number(grad), this.answer(w - rate * grad)];
      });
    return { title: `Update each ${noun}`, text, detail: [detail] };
  }
}
