// Questions about the cells of a picture.
/** @import { Cell, Column } from "../types.js" */

/**
 * A column's neurons. It may also hold inputs that a later layer reads.
 * @param {Column} [column]
 */
export const unitsOf = (column) => column?.cells.filter(({ z }) => z !== null) ?? [];

/**
 * The nodes that some cells pass on.
 * @param {{value: number}[]} cells
 */
export const valuesOf = (cells) => cells.map(({ value }) => value);

/**
 * A neuron's weights, and then its bias if it has one.
 * @param {Cell} cell
 */
export const parametersOf = ({ weights, bias }) => (bias === null ? weights : [...weights, bias]);

/**
 * The nodes that a cell stands for, in the order in which they are worked out.
 * @param {Cell} cell
 */
export const nodesOf = ({ inside, value }) => [...inside, value];

/**
 * The activation that some cells share, or "".
 * @param {Cell[]} cells
 */
export const activationOf = ([{ activation }, ...others]) =>
  others.every((cell) => cell.activation === activation) ? activation : "";
