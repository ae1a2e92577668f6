// The picture of a view of an atlas.

import { BETWEEN, content as atlas, look, named } from "page/page.js";
import { ONE_ROW } from "page/sources.js";
import { gridOf, phase, planeOf } from "source/arrays.js";
import { linesOf } from "source/lines.js";
import { alongT } from "source/places.js";
import { sliderAxes, wholeRanges } from "source/views.js";

const T_AXIS = { title: "t", log: false, toScale: [-Infinity, Infinity], bands: [] };
const NO_CELLS = { x: { edges: [], slots: [] }, y: ONE_ROW, kinds: [] };

export const equation = (axis, cell) => `${axis.symbol} = ${axis.labels[cell[axis.name]]}`;
export const rivalAxis = atlas.axes.find(({ colours, kept }) => colours && kept.length > 1);

// The variable of which a view draws curves, if any. Along one axis, the winner lies behind the scores.
function curveVariable({ x, y, variable }) {
  if (y) return null;
  return variable.kinds ? (x !== rivalAxis && named(atlas.variables, variable.score)) || null : variable;
}

// Whether each activation gets a curve.
export const overlays = (view) => Boolean(curveVariable(view)) && (sliderAxes(view).includes(rivalAxis) || Boolean(view.variable.kinds));

function cellsOf({ x, y, cell }, array, status, kinds) {
  const grids = { x: gridOf(x, array), y: y ? gridOf(y, array) : ONE_ROW };
  return { ...grids, value: planeOf(array, cell, x, y), status: planeOf(status, cell, x, y), kinds };
}

// Behind a curve lie the phases, or without phases only the cells that have none.
function shadingOf(view) {
  const { status } = view.variable;
  return alongT(view) ? NO_CELLS : cellsOf(view, status, status, phase ? look.phases.map((kind) => ({ ...kind })) : []);
}

function curvesOf(view, variable) {
  const along = (array, cell) => {
    const value = planeOf(array, cell, view.x);
    return view.x.keptGrid.slots.map((slot) => (slot === BETWEEN ? null : value(slot, 0)));
  };
  const places = view.x.keptGrid.slots.map((slot) => view.x.places[slot] ?? null);
  const curve = (cell) => ({ x: alongT(view) ? along(alongT(view), cell) : places, y: along(variable, cell) });
  if (!overlays(view)) return [curve(view.cell)];
  const { name, kept, labels, colours } = rivalAxis;
  // The curve that the slider chooses, and the readout follows, is the heaviest.
  const isChosen = (index) => index === view.cell[name] && variable === view.variable;
  return kept.map((index) => ({ ...curve({ ...view.cell, [name]: index }), name: labels[index], colour: colours[index], isChosen: isChosen(index) }));
}

function conditionsOf(view, lines) {
  const fixed = sliderAxes(view).filter((axis) => !(axis === rivalAxis && overlays(view)));
  const phrases = [...atlas.conditions, ...fixed.map((axis) => equation(axis, view.cell))];
  return phase && !lines ? [...phrases, "no exact lines in this view"] : phrases;
}

export function* pictures(view) {
  const { variable } = view;
  const [lines, heights] = [linesOf(view), curveVariable(view)];
  yield {
    variable,
    conditions: conditionsOf(view, lines),
    x: alongT(view) ? T_AXIS : view.x,
    y: view.y,
    ranges: view.zoom ?? wholeRanges(view),
    cells: heights === variable ? shadingOf(view) : cellsOf(view, variable, variable.status, variable.kinds),
    curves: heights && curvesOf(view, heights),
    heights,
    lines,
  };
}
