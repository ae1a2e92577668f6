// Stretches of an axis.
//
// A place is in the axis's own units. A position is proportional to distance on the screen, so it is
// the logarithm of a place on a logarithmic axis. A range is a pair of positions.

import { clamp } from "page/page.js";

export const scaled = (axis, place) => (axis.log ? Math.log10(place) : place);
export const unscaled = (axis, position) => (axis.log ? 10 ** position : position);
export const planeAxes = (view) => [view.x, view.y].filter(Boolean);

export const shareOf = ([low, high], position) => (position - low) / (high - low);
export const atShare = ([low, high], share) => low + share * (high - low);
export const middleOf = (range) => atShare(range, 0.5);

// Narrower than this, Plotly cannot tell the ends of a range apart.
export const isRange = ([low, high]) => high - low > 1e-12 * Math.max(Math.abs(low), Math.abs(high));

// The range moved, and if need be narrowed, to lie within `limits`.
export function within([low, high], limits) {
  const [first, last] = limits;
  if (high - low >= (last - first) * (1 - 1e-4)) return limits;
  const shift = clamp(0, first - low, last - high);
  return [low + shift, high + shift];
}
