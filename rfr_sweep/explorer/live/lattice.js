// Where the explorer's cells lie. The pointer and the keys stop on the lattice that a view exports.

import { rounded } from "page/numbers.js";
import { clamp } from "page/page.js";
import { atShare, planeAxes, scaled, shareOf, unscaled } from "page/ranges.js";
import { endsOf, fixedInputs, numberOf } from "source/views.js";

const FEWEST = 128;

// Along each axis: as many as the picture has, unless that is still coarse.
export let cellCount = FEWEST;
export const followPicture = ({ num }) => (cellCount = Math.max(num, FEWEST));

// What the server takes for a view, with `num` cells along each axis.
export function viewRequest(view, num) {
  const axes = planeAxes(view).map((axis, i) => {
    const [low, high] = endsOf(axis, view.zoom[i]);
    return { name: axis.name, low, high, log: axis.log };
  });
  const values = Object.fromEntries(fixedInputs(view).map(({ name }) => [name, view.cell[name]]));
  return { model: view.model.name, values, axes, num, output: view.variable.name };
}

export const pointRequest = (view, cell) => ({ model: view.model.name, values: cell });

export const positionsOf = (view, cell) => planeAxes(view).map((axis) => scaled(axis, numberOf(cell[axis.name])));

// The cell so many `steps` from the one nearest to the `positions`. A spec's range has 13 digits too.
function cellNear(view, positions, steps) {
  const [cell, last] = [{ ...view.cell }, cellCount - 1];
  for (const [i, axis] of planeAxes(view).entries()) {
    const index = clamp(Math.round(shareOf(view.zoom[i], positions[i]) * last) + steps[i], 0, last);
    let value = rounded(unscaled(axis, atShare(view.zoom[i], index / last)), 13);
    if (axis.isWhole) { // a step is at least 1
      const least = Math.round(unscaled(axis, positions[i])) + steps[i];
      value = steps[i] ? Math[steps[i] > 0 ? "max" : "min"](Math.round(value), least) : Math.round(value);
    }
    cell[axis.name] = String(clamp(value, ...endsOf(axis, view.zoom[i])));
  }
  return cell;
}

export const cellAt = (view, positions) => cellNear(view, positions, [0, 0]);
export const nearestCell = cellAt;
export const stepped = (view, cell, steps) => cellNear(view, positionsOf(view, cell), steps);
