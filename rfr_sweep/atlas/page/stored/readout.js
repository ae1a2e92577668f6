// What an atlas says of one cell.

import { formatValue, formatValues } from "page/numbers.js";
import { NOT_COMPUTED, UNDEFINED, content as atlas, isGap, look, named } from "page/page.js";
import { planeAxes } from "page/ranges.js";
import { variableRow } from "page/sources.js";
import { valueAt } from "source/arrays.js";
import { equation, overlays, rivalAxis } from "source/pictures.js";

const winner = named(atlas.variables, "winner");
const format = (value) => formatValue(value, Math.min(atlas.digits ?? 6, 6));
const placeText = (view, cell) => planeAxes(view).map((axis) => equation(axis, cell)).join(", ");

function valueText(variable, cell) {
  const [status, value] = [valueAt(variable.status, cell), valueAt(variable, cell)];
  if (status === NOT_COMPUTED || (variable.kinds && isGap(status))) return look.phases[status].label;
  if (value === undefined) return status === UNDEFINED ? "undefined" : "not on this page";
  return variable.kinds ? (variable.kinds[value].text ?? variable.kinds[value].label) : format(value);
}

function coordinateRow(axis, cell) {
  axis.texts ??= axis.keys.every((key) => Number.isFinite(Number(key)) || key === "inf")
    ? formatValues(axis.keys.map((key) => (key === "inf" ? Infinity : Number(key))))
    : axis.labels;
  return { name: axis.name, key: axis.symbol, title: axis.title, text: axis.texts[cell[axis.name]] };
}

// Every activation's value: of what decides the winner, or of the curves that are overlaid.
function rivalsOf(view, cell) {
  const variable = named(atlas.variables, view.variable.score) ?? (overlays(view) && view.variable);
  if (!variable) return null;
  const { name, kept, labels, colours } = rivalAxis;
  const rows = kept.map((index) => ({ key: labels[index], text: valueText(variable, { ...cell, [name]: index }), colour: colours[index] }));
  return { title: variable.title, rows };
}

// A view that chooses no activation has the winner's numbers, and in a tie those of a leader.
function ofTheWinner(view, cell) {
  if (!winner || !view.variable.ignores.includes(rivalAxis.name)) return cell;
  const score = named(atlas.variables, winner.score);
  const scores = rivalAxis.kept.map((index) => (score ? valueAt(score, { ...cell, [rivalAxis.name]: index }) : NaN));
  const index = [valueAt(winner, cell), scores.indexOf(Math.min(...scores))].find((found) => rivalAxis.kept.includes(found));
  return { ...cell, [rivalAxis.name]: index ?? cell[rivalAxis.name] };
}

export function readout(view, pointed) {
  const cell = ofTheWinner(view, pointed);
  const rows = (leads) => atlas.variables.filter(({ isLeading = false }) => isLeading === leads).map((each) => variableRow(each, valueText(each, cell)));
  return {
    headline: `${placeText(view, cell)}: ${valueText(view.variable, cell)}`,
    rows: [...rows(true), ...atlas.axes.map((axis) => coordinateRow(axis, cell)), ...rows(false)],
    rivals: rivalsOf(view, cell),
  };
}

// The sum of each moment times its polynomial, which on a sphere depends on the dimension.
function polynomial(moments, cell) {
  const { bases, axis } = atlas.activation;
  const { x, polynomials } = bases[Math.max(named(atlas.axes, axis)?.kept.indexOf(cell[axis]) ?? 0, 0)];
  return { x, y: x.map((_, i) => moments.reduce((sum, moment, k) => sum + moment * polynomials[k][i], 0)) };
}

export function explanation(view) {
  if (!atlas.activation) return null;
  const { moments, isLimit, limitNote } = atlas.activation;
  const [place, status, at] = [placeText(view, view.cell), valueAt(atlas.status, view.cell), (array) => valueAt(array, view.cell)];
  if (isGap(status)) return { notes: [`At ${place} the optimum is ${look.phases[status].label}.`] };
  if (at(isLimit) === undefined) return { notes: [`This page has no numbers at ${place}.`] };
  const values = moments.map((moment) => (moment.variable && !at(isLimit) ? at(named(atlas.variables, moment.variable)) : at(moment)));
  const listed = moments.flatMap(({ symbol, variable }, k) => (values[k] || variable ? `${symbol} = ${format(values[k])}` : [])).join(", ");
  return {
    notes: at(isLimit) ? [`At ${place} a moment is infinite. ${limitNote} It has ${listed}.`] : [`At ${place}: the polynomial with ${listed}.`],
    activation: { ...polynomial(values, view.cell), name: at(isLimit) ? "σ" : "optimal" },
  };
}
