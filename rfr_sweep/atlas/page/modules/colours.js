// The colour scale of a variable that is a number, and its bar.

import { NARROW, plain, roundValues } from "page/labels.js";
import { formatValues } from "page/numbers.js";
import { BETWEEN, clamp, look } from "page/page.js";
import { scaled } from "page/ranges.js";

const BAR = { x: 1.02, xpad: 10, ypad: 16, thickness: 14 };
const OUTLIERS = 0.01; // at each end. The risks diverge at the interpolation threshold.
const LOG_FROM = 20; // the ratio of a scale's ends
const SHADES = 256;

export const channels = (colour) => [1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16));

// A pixel of a canvas as one number.
export const pixelOf = (rgb) => new Uint32Array(Uint8ClampedArray.of(...rgb, 255).buffer)[0];

// The values that are in sight, and have a place on a colour bar, in ascending order.
function valuesInSight({ cells, ranges, variable, x, y }) {
  const [columns, rows] = [[x, cells.x], [y, cells.y]].map(([axis, { edges, slots }], i) =>
    slots.filter((slot, k) => slot !== BETWEEN && scaled(axis, edges[k + 1]) > ranges[i][0] && scaled(axis, edges[k]) < ranges[i][1]),
  );
  const values = Float64Array.from(rows.flatMap((row) => columns.map((column) => cells.value(column, row))));
  return values.filter((value) => Number.isFinite(value) && !variable.apart.some((other) => Number(other.value) === value)).sort();
}

// The variable's own scale, or one for what is in sight.
export function colourScale(picture, fitsColours) {
  const { variable } = picture;
  const values = fitsColours ? valuesInSight(picture) : [];
  const cuts = [Math.floor(values.length * OUTLIERS), 0];
  const ends = cuts.map((cut) => [values[cut], values.at(-1 - cut)]).find(([low, high]) => low < high);
  if (!ends) return variable;
  const reach = Math.max(...ends.map(Math.abs));
  const [low, high] = variable.low === -variable.high ? [-reach, reach] : ends; // white stays at 0
  const log = !variable.curveRange && low > 0 && high > LOG_FROM * low; // a share stays linear
  return { ...variable, low, high, log, overflows: [values[0] < low, values.at(-1) > high] };
}

// Returns a function from a value to its pixel. The scale's `colours` are evenly spaced.
export function shading(scale) {
  const stops = scale.colours.map(([, colour]) => channels(colour));
  const shades = Uint32Array.from({ length: SHADES }, (_, shade) => {
    const place = (shade / (SHADES - 1)) * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    return pixelOf(stops[below].map((channel, i) => channel + (place - below) * (stops[below + 1][i] - channel)));
  });
  const [low, high] = [scaled(scale, scale.low), scaled(scale, scale.high)];
  return (value) => shades[Math.round(((scaled(scale, clamp(value, scale.low, scale.high)) - low) / (high - low)) * (SHADES - 1))];
}

export function colourBar(scale, width) {
  const ticks = roundValues(scale.low, scale.high, scale.log, 8);
  const [cmin, cmax, ...tickvals] = [scale.low, scale.high, ...ticks].map((value) => scaled(scale, value));
  const title = { text: width < NARROW ? "" : plain(scale.symbol), side: "right" };
  const colorbar = { ...BAR, title, tickvals, ticktext: formatValues(ticks) };
  const marker = { color: [cmin], cmin, cmax, colorscale: scale.colours, showscale: true, colorbar };
  return { name: "scale", mode: "markers", x: [null], y: [null], marker, showlegend: false };
}

// Plotly's colour bars have no arrows for the values beyond their ends, so these are drawn on.
export function overflowArrows({ overflows, colours }) {
  const { x, xpad, ypad, thickness } = BAR;
  return [0, 1].filter((end) => overflows[end]).map((end) => {
    const base = end ? -ypad : ypad;
    return {
      type: "path",
      path: `M${xpad},${base}L${xpad + thickness},${base}L${xpad + thickness / 2},0Z`,
      xref: "paper", xsizemode: "pixel", xanchor: x,
      yref: "paper", ysizemode: "pixel", yanchor: end,
      fillcolor: colours.at(-end)[1],
      line: { color: look.ink, width: 1 },
    };
  });
}
