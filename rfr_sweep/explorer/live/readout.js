// What the explorer says of one cell. Each is solved afresh.

import { formatValue } from "page/numbers.js";
import { clamp, isGap, look } from "page/page.js";
import { planeAxes } from "page/ranges.js";
import { variableRow } from "page/sources.js";
import { pointRequest } from "source/lattice.js";
import { ask } from "source/server.js";
import { endsOf, numberOf } from "source/views.js";

const GRACE = 120; // milliseconds, so that a moving pointer still gets answers

// With enough digits to tell neighbouring cells apart.
function coordinateRow(axis, range, cell) {
  const [[low, high], value] = [endsOf(axis, range), numberOf(cell[axis.name])];
  const digits = clamp(Math.ceil(5 + Math.log10(Math.abs(value) / (high - low))) || 0, 6, 13);
  return { name: axis.name, key: axis.symbol, title: axis.title, text: formatValue(value, digits) };
}

export async function readout(view, cell, signal) {
  const numbers = await ask("numbers", pointRequest(view, cell), signal, { grace: GRACE });
  const phase = Number(numbers.phase);
  const text = ({ name, kinds }) => (name === "phase" || (kinds && isGap(phase)) ? look.phases[phase].label : formatValue(Number(numbers[name])));
  const place = planeAxes(view).map((axis, i) => coordinateRow(axis, view.zoom[i], cell));
  const shown = view.variable.name === "phase" ? text(view.variable) : `${view.variable.symbol} = ${text(view.variable)}`;
  return {
    headline: `${place.map(({ key, text }) => `${key} = ${text}`).join(", ")}: ${shown}`,
    rows: [...place, ...view.model.variables.map((variable) => variableRow(variable, text(variable)))],
  };
}

export async function explanation(view, signal) {
  const request = pointRequest(view, view.cell);
  const answer = await ask("explanation", request, signal, { grace: GRACE });
  const place = planeAxes(view).map((axis, i) => coordinateRow(axis, view.zoom[i], view.cell));
  const notes = answer.notes.with(0, `At ${place.map(({ key, text }) => `${key} = ${text}`).join(", ")}. ${answer.notes[0]}`);
  return { ...answer, notes, prove: answer.hasProof && (() => ask("proof", request)) };
}
