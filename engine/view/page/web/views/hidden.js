// The hidden space: the rows and the grid of the inputs, in the coordinates that a layer gives them.
/** @import { Column } from "../types.js" */
/** @import { Notation } from "../panel/notation.js" */
/** @import { Task } from "../numbers/rows.js" */
import { around, Chart, grid } from "./chart.js";
import { drawDots, drawGround, drawRing, keyed, legend } from "./field.js";
import { axesFor, inner, middleOf } from "./projection.js";
import { unitsOf, valuesOf } from "../numbers/cells.js";
import { make, upTo } from "../text/writing.js";

const MESH = 25; // points along a line of the inputs' grid; every third starts a line
const GROUND = 40; // points a side at which the rest of the network is tried

/**
 * The lines of the inputs' grid, in the numbers of some terms. One input has a single line.
 * @param {Notation} say
 * @param {Task} task
 * @param {number[]} terms
 */
function mesh({ graph }, { rows, inputs }, terms) {
  if (inputs.length > 2) return [];
  const given = rows.map((row) => row.inputs);
  const spans = around(given, 0.5 / (MESH - 1)); // so that the outermost lines meet the rows
  const points = graph.probe(inputs, grid(spans, MESH, inputs.length))(terms);
  if (points.some(([x]) => Number.isNaN(x))) return []; // nothing lies between two words
  if (inputs.length === 1) return [points];
  const line = (/** @type {number} */ first, /** @type {number} */ gap) =>
    upTo(MESH).map((i) => points[first + i * gap]);
  return upTo(MESH).flatMap((i) => (i % 3 ? [] : [line(i * MESH, 1), line(i, MESH)]));
}

export class HiddenSpace {
  /** @type {Map<number, {seen: string, axes: number[][]}>} each layer's, and for which points */
  projections = new Map();

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Notation} say
   * @param {Task} task
   * @param {Column[]} columns
   * @param {number} k  the layer's place among them
   */
  draw(canvas, say, task, columns, k) {
    const { graph } = say;
    const units = valuesOf(unitsOf(columns[k]));
    const [terms, next] = [graph.termsOf(units), unitsOf(columns[k + 1])];
    const vectors = task.rows.map((row) => row.after(k));
    // The boundary is straight if the outputs are units that read this layer and nothing else.
    const last = `${graph.termsOf(valuesOf(next))}` === `${task.outputs}`;
    const straight = last && next.every(({ sources }) => `${sources}` === `${units}`);
    const weights = straight ? next.map((unit) => graph.numbersOf(unit.weights)) : [];
    const lines = mesh(say, task, terms);

    const [seen, before] = [`${middleOf(vectors)} ${weights}`, this.projections.get(k)];
    const spread = vectors.length > 2 ? vectors : [...vectors, ...lines.flat()];
    const axes = before?.seen === seen ? before.axes : axesFor(spread, weights, before?.axes);
    this.projections.set(k, { seen, axes });
    const flat = (/** @type {number[]} */ h) => axes.map((axis) => inner(axis, h));
    const [points, here] = [vectors.map(flat), flat(graph.numbersOf(units))];
    const bent = lines.map((line) => line.map(flat));

    const projected = units.length > 2;
    const names = projected ? ["direction 1", "direction 2"] : units.map((unit) => say.name(unit));
    const chart = new Chart(canvas, around([...points, ...bent.flat()], 0.12), names);
    if (straight || !projected) {
      // The chart is a plane through the middle of the rows. Each point of it is a value of h.
      const [middle, [u, v]] = [middleOf(vectors), axes];
      const [x0, y0] = flat(middle);
      const hs = grid(chart.spans, GROUND).map(([x, y]) =>
        middle.map((h, i) => h + (x - x0) * u[i] + (y - y0) * v[i]),
      );
      drawGround(chart, task, graph.probe(terms, hs)(task.outputs));
    }
    chart.stroke(bent, 1, "#888a");
    drawDots(chart, task, points);
    drawRing(chart, here);

    const how = `Its ${units.length} units are projected on two directions, along which `;
    const which = straight ? "the outputs and the rows differ most." : "the rows differ most.";
    const slice = "The ground is a slice, so a row may lie on another class's colour.";
    const text = [
      `The rows as ${columns[k].heading} describes them.`,
      projected && how + which,
      straight && task.classes > 0 && "Here the output layer's boundary is straight.",
      straight && projected && weights.length > 3 && task.classes > 0 && slice,
    ];
    const at = names.map((name, i) => make("div", `${name} = `, say.number(here[i])));
    const key = [...legend(task, false), lines.length > 0 && keyed("line", "input grid", "#888")];
    return { chart, points, key, text, numbers: [keyed("ring", "this example"), ...at] };
  }
}
