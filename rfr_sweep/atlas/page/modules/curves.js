// A variable along one axis. A curve is {x, y}, and where there are several also {name, colour, isChosen}.

import { plain, roundValues } from "page/labels.js";
import { formatValues } from "page/numbers.js";
import { look } from "page/page.js";
import { isRange, scaled, unscaled, within } from "page/ranges.js";

// The variable whose values the curves are.
const heightsOf = (picture) => picture.heights ?? picture.variable;

function wholeHeights(picture, scale) {
  if (heightsOf(picture).curveRange) return heightsOf(picture).curveRange;
  const positions = picture.curves.flatMap(({ y }) => y.map((value) => (value === null ? NaN : scaled(scale, value)))).filter(Number.isFinite);
  const [low, high] = positions.length ? [Math.min(...positions), Math.max(...positions)] : [0, 1];
  const margin = isRange([low, high]) ? (high - low) / 20 : Math.abs(low) / 10 || 1;
  return [low - margin, high + margin];
}

// The vertical axis: whether it is logarithmic, and the range of it that is in sight.
export function heightRange(picture, { heights }) {
  const scale = { log: heightsOf(picture).logCurves };
  const [whole, chosen] = [wholeHeights(picture, scale), heights?.map((height) => scaled(scale, height))];
  return { ...scale, range: chosen && isRange(chosen) ? within(chosen, whole) : whole };
}

export function heightAxis(picture, view) {
  const { log, range } = heightRange(picture, view);
  const tickvals = roundValues(...range.map((end) => unscaled({ log }, end)), log, 7);
  const ticks = { tickmode: "array", tickvals, ticktext: formatValues(tickvals) };
  const title = { text: plain(heightsOf(picture).symbol) };
  return { ...ticks, title, range: [...range], type: log ? "log" : "linear", overlaying: "y", automargin: true };
}

// Arrowheads on the frame, for the values that it cannot hold.
function beyondTraces(curves, [low, high]) {
  const kinds = [
    ["∞", "triangle-up", 1, (value) => value === Infinity],
    ["−∞", "triangle-down", 0, (value) => value === -Infinity],
    ["above the scale", "triangle-up-open", 1, (value) => Number.isFinite(value) && value > high],
    ["below the scale", "triangle-down-open", 0, (value) => Number.isFinite(value) && value < low],
  ];
  return kinds.flatMap(([name, symbol, height, holds]) =>
    curves.filter(({ y }) => y.some(holds)).map(({ x, y, line }, i) => ({
      mode: "markers",
      name,
      showlegend: i === 0,
      x,
      y: y.map((value) => (holds(value) ? height : null)),
      marker: { symbol, size: 9, color: line.color },
      cliponaxis: false,
    })),
  );
}

export function curveTraces(picture) {
  const { isScattered, curveRange } = heightsOf(picture);
  const traces = picture.curves.map(({ x, y, name, colour, isChosen }) => ({
    mode: isScattered ? "markers" : x.length > 200 ? "lines" : "lines+markers",
    name: plain(name ?? ""),
    showlegend: Boolean(name),
    x,
    y,
    line: { color: colour ?? look.ink, width: name ? (isChosen ? 3.5 : 1.5) : 2 },
    marker: { size: x.length > 40 ? 3 : 7 },
    yaxis: "y2",
  }));
  return [...traces, ...beyondTraces(traces, curveRange ?? [-Infinity, Infinity])];
}
