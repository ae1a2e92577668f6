// Where an atlas's cells lie in a view.

import { BETWEEN, clamp, content as atlas, leastBy, named } from "page/page.js";
import { planeAxes, scaled } from "page/ranges.js";
import { gridOf, nearestKept, valueAt, withNumbers } from "source/arrays.js";

// A landscape's nodes follow a curve, and are drawn where they lie along t.
export const alongT = (view) => view.x.name === "node" && !view.y && named(atlas.variables, "t");

export const wholeRange = (axis) => [axis.edges[0], axis.edges.at(-1)].map((edge) => scaled(axis, edge));

function positionOf(view, axis, index) {
  const t = alongT(view);
  return t ? valueAt(t, { ...view.cell, node: index }) : scaled(axis, axis.places[index]);
}

// The view's cell, with `indexOf(axis, i)` along each axis of the plane.
const cellWith = (view, indexOf) => ({ ...view.cell, ...Object.fromEntries(planeAxes(view).map((axis, i) => [axis.name, indexOf(axis, i)])) });

export const positionsOf = (view, cell) => planeAxes(view).map((axis) => positionOf(view, axis, cell[axis.name]));

export function nearestCell(view, positions) {
  return cellWith(view, (axis, i) => leastBy(axis.kept, (index) => Math.abs(positionOf(view, axis, index) - positions[i]) || 0));
}

// Null beside a band, and beyond the ends.
export function cellAt(view, positions) {
  if (alongT(view)) return nearestCell(view, positions);
  const cell = cellWith(view, (axis, i) => {
    const { edges, slots } = gridOf(axis, view.variable);
    return slots[edges.findIndex((edge) => scaled(axis, edge) > positions[i]) - 1] ?? BETWEEN;
  });
  return Object.values(cell).includes(BETWEEN) ? null : withNumbers(cell);
}

export function stepped(view, cell, steps) {
  return cellWith(view, (axis, i) => {
    const from = axis.kept.indexOf(nearestKept(axis, cell[axis.name]));
    return axis.kept[clamp(from + steps[i], 0, axis.kept.length - 1)];
  });
}
