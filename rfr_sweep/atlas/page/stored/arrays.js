// The atlas's arrays. A cell has, for each axis by name, an index along it.
//
// Every cell has a status, which is its phase in a task with phases. Numbers take far more room, so
// only the cells at each axis's `kept` indices have them.

import { unpack } from "page/numbers.js";
import { BETWEEN, content as atlas, leastBy, named } from "page/page.js";

// Gives an array its `values`, and what each index of each axis adds to a cell's offset in them.
async function load(array) {
  array.offsets = new Map(atlas.axes.map((axis) => [axis, axis.keys.map(() => 0)]));
  let stride = 1;
  for (const axis of array.dims.map((name) => named(atlas.axes, name)).reverse()) {
    const held = array.hasEveryCell ? [...axis.keys.keys()] : axis.kept;
    const offsets = array.offsets.get(axis).fill(NaN);
    held.forEach((index, position) => (offsets[index] = position * stride));
    stride *= held.length;
  }
  array.values = await unpack(array.values);
}

export const nearestKept = (axis, index) => leastBy(axis.kept, (kept) => Math.abs(kept - index));

// The slots of an axis, joined round the kept ones.
function keptGrid(axis) {
  if (axis.kept.length === axis.keys.length) return { slots: axis.slots, edges: axis.edges };
  const owners = axis.slots.map((slot) => (slot === BETWEEN ? BETWEEN : nearestKept(axis, slot)));
  const startsRun = (_, i) => owners[i] !== owners[i - 1];
  return { slots: owners.filter(startsRun), edges: axis.edges.filter(startsRun) };
}

for (const axis of atlas.axes) axis.keptGrid = keptGrid(axis);
const ofActivation = atlas.activation ? [atlas.activation.isLimit, ...atlas.activation.moments] : [];
const arrays = [atlas.status, atlas.lines, ...ofActivation, ...atlas.variables.flatMap((variable) => [variable, variable.status])];
await Promise.all(arrays.filter((array) => array?.values).map(load));
if (atlas.lines) atlas.lines.shares = await unpack(atlas.lines.shares);
for (const variable of atlas.variables) variable.status ??= atlas.status;

export const phase = named(atlas.variables, "phase");
if (phase) Object.assign(phase, atlas.status);

export const gridOf = (axis, array) => (array.hasEveryCell ? axis : axis.keptGrid);

const offset = (array, cell, axes = atlas.axes) => axes.reduce((sum, axis) => sum + array.offsets.get(axis)[cell[axis.name]], 0);

// Undefined for a cell that the array does not hold.
export const valueAt = (array, cell) => array.values[offset(array, cell)];

// Returns a function from a column and a row to the array's value, in the plane through `cell`.
export function planeOf(array, cell, x, y) {
  const start = offset(array, cell, atlas.axes.filter((axis) => axis !== x && axis !== y));
  const [{ values }, across, up] = [array, array.offsets.get(x), array.offsets.get(y) ?? [0]];
  return (column, row) => values[start + across[column] + up[row]];
}

// The nearest cell that has numbers and the same phase as `cell`, or else `cell` itself.
export function withNumbers(cell) {
  let corners = [cell];
  for (const { name, kept } of atlas.axes) {
    const around = new Set([kept.findLast((index) => index <= cell[name]), kept.find((index) => index >= cell[name])]);
    corners = corners.flatMap((corner) => [...around].map((index) => ({ ...corner, [name]: index })));
  }
  const regimes = [atlas.status, ...atlas.variables.filter(({ hasEveryCell }) => hasEveryCell)];
  const alike = corners.filter((corner) => regimes.every((array) => valueAt(array, corner) === valueAt(array, cell)));
  const distance = (corner) => Math.hypot(...atlas.axes.map(({ name }) => corner[name] - cell[name]));
  return alike.length ? leastBy(alike, distance) : cell;
}
