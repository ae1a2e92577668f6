// The traces of a map: its cells, in flat colours or on a scale.

const COLOUR_BAR = { x: 1.02, xpad: 10, ypad: 16, thickness: 14 };
const OUTLIERS = 0.01; // at each end. The risks diverge at the interpolation threshold.
const LOG_FROM = 20; // the ratio of a scale's ends

// `read(value)` of an array for each slot of its grid, or of another's, by row and column.
function overSlots(view, array, read = (value) => value, gridArray = array) {
  const corner = new Map(view.cell);
  for (const axis of planeAxes(view)) corner.set(axis, axis.kept[0]);
  const start = offset(array, corner);
  const steps = (axis) => {
    const offsets = array.offsets.get(axis);
    return gridOf(axis, gridArray).slots.map((slot) => (slot === GAP ? null : offsets[slot] - offsets[axis.kept[0]]));
  };
  const columns = steps(view.x);
  return (view.y ? steps(view.y) : [0]).map((row) =>
    columns.map((column) => (row === null || column === null ? null : read(array.values[start + row + column]))),
  );
}

function heatmap(view, array, z, colours) {
  const y = view.y ? gridOf(view.y, array).edges : [0, 1];
  return { type: "heatmap", x: gridOf(view.x, array).edges, y, z, showscale: false, ...colours };
}

// Cells in flat colours, with a legend. `z` holds indices into `kinds`, or null.
function flatTraces(view, array, kinds, z) {
  const count = kinds.length;
  const colorscale = kinds.flatMap(({ colour }, i) => [[i / count, colour], [(i + 1) / count, colour]]);
  const present = [...kinds.keys()].filter((kind) => z.some((row) => row.includes(kind)));
  const legend = present.map((kind) => ({
    type: "scatter",
    mode: "markers",
    x: [null],
    y: [null],
    name: plain(kinds[kind].label),
    legendrank: kind === NOT_COMPUTED ? count : kind,
    marker: { symbol: "square", size: 14, color: kinds[kind].colour, line: { color: INK, width: 0.7 } },
  }));
  return present.length ? [heatmap(view, array, z, { colorscale, zmin: -0.5, zmax: count - 0.5 }), ...legend] : [];
}

const kindTraces = (view) => flatTraces(view, view.variable, view.variable.kinds, overSlots(view, view.variable));

const apartIndex = ({ apart }, value) => apart.findIndex((other) => Number(other.value) === value);

// The values that are in sight, and have a place on a colour bar, in ascending order.
function valuesInSight(view) {
  const [isColumnShown, isRowShown] = planeAxes(view).map((axis, i) => {
    const [{ edges }, [low, high]] = [gridOf(axis, view.variable), shownRanges(view)[i]];
    return (_, slot) => scaled(axis, edges[slot + 1]) > low && scaled(axis, edges[slot]) < high;
  });
  const values = overSlots(view, view.variable).filter(isRowShown).flatMap((row) => row.filter(isColumnShown));
  return Float64Array.from(values.filter((value) => Number.isFinite(value) && apartIndex(view.variable, value) < 0)).sort();
}

// The variable's scale over all the page, or one for what is in sight.
function colourScale(view) {
  const { variable } = view;
  const values = view.fitsColours ? valuesInSight(view) : [];
  const cuts = [Math.floor(values.length * OUTLIERS), 0];
  const ends = cuts.map((cut) => [values[cut], values.at(-1 - cut)]).find(([low, high]) => low < high);
  if (!ends) return variable;
  const reach = Math.max(...ends.map(Math.abs));
  const [low, high] = variable.low === -variable.high ? [-reach, reach] : ends; // white stays at 0
  const log = low > 0 && high > LOG_FROM * low;
  return { ...variable, low, high, log, overflows: [values[0] < low, values.at(-1) > high] };
}

// Plotly's colour bars have no arrows for the values beyond their ends, so these are drawn on.
function overflowArrows({ overflows, colours }) {
  const { x, xpad, ypad, thickness } = COLOUR_BAR;
  return [0, 1].filter((end) => overflows[end]).map((end) => {
    const base = end ? -ypad : ypad;
    return {
      type: "path",
      path: `M${xpad},${base}L${xpad + thickness},${base}L${xpad + thickness / 2},0Z`,
      xref: "paper", xsizemode: "pixel", xanchor: x,
      yref: "paper", ysizemode: "pixel", yanchor: end,
      fillcolor: colours.at(-end)[1],
      line: { color: INK, width: 1 },
    };
  });
}

function valueTraces(view, scale, width) {
  const { variable } = view;
  const level = (value) => scaled(scale, clamp(value, scale.low, scale.high));
  const values = overSlots(view, variable);
  const z = values.map((row) => row.map((value) => (value === null || Number.isNaN(value) ? null : level(value))));
  const ticks = roundValues(scale.low, scale.high, scale.log, 8);
  const title = { text: width < NARROW ? "" : plain(variable.symbol), side: "right" };
  const colorbar = { ...COLOUR_BAR, title, tickvals: ticks.map(level), ticktext: formatValues(ticks) };
  const colours = { colorscale: scale.colours, zmin: level(scale.low), zmax: level(scale.high), showscale: true, colorbar };
  const kindOf = (status, value) => {
    if (status === NOT_COMPUTED || status === UNDEFINED) return status;
    if (Number.isNaN(value)) return UNDEFINED;
    const index = apartIndex(variable, value);
    return index < 0 ? null : atlas.phases.length + index;
  };
  const statuses = overSlots(view, variable.status, undefined, variable);
  const kinds = statuses.map((row, j) => row.map((status, i) => kindOf(status, values[j][i])));
  return [heatmap(view, variable, z, colours), ...flatTraces(view, variable, [...atlas.phases, ...variable.apart], kinds)];
}

// The bars that set the bands for 0 and ∞ apart.
function gapShapes(axis, along, across) {
  return (axis?.slots ?? []).flatMap((slot, i) => slot !== GAP ? [] : {
    type: "rect",
    [`${along}0`]: axis.edges[i],
    [`${along}1`]: axis.edges[i + 1],
    [`${across}ref`]: "paper",
    [`${across}0`]: 0,
    [`${across}1`]: 1,
    fillcolor: atlas.gapColour,
    line: { width: 0 },
  });
}
