// Plotly figures of a view: a map, a curve, and the activation of one cell.

const INK = "#1a1a1a";
const FONT = { family: "system-ui, sans-serif", size: 13, color: INK };
const FRAME = { showline: true, mirror: true, linecolor: INK, ticks: "outside", showgrid: false, zeroline: false };
const CHARACTER_WIDTH = 7;
const SAVED_SIZE = { width: 820, height: 720 };
const COLOUR_BAR = { x: 1.02, xpad: 10, ypad: 16, thickness: 14 };

// Plotly reads a few HTML tags in its labels, links among them.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

const scaled = (axis, place) => (axis.log ? Math.log10(place) : place);

const AUTOMATIC_TICKS = { tickmode: "auto", nticks: 5, tickformat: "~g", minorloglabels: "complete" };

function axisLayout(axis, isZoomed) {
  const printed = { tickvals: axis.ticks, ticktext: axis.tickLabels.map(plain) };
  const ticks = isZoomed && !axis.fixedTicks ? AUTOMATIC_TICKS : printed;
  const range = [axis.edges[0], axis.edges.at(-1)].map((edge) => scaled(axis, edge));
  return {
    ...FRAME,
    ...ticks,
    title: { text: plain(axis.title) },
    type: axis.log ? "log" : "linear",
    automargin: true,
    range,
  };
}

// `read(offset)` for each slot of the view, by row and column. A gap beside a band is null.
function overSlots(view, read) {
  const corner = new Map([...view.cell, [view.x, 0], [view.y, 0]]);
  const [start, across, up] = [offset(corner), stride(view.x), view.y ? stride(view.y) : 0];
  return (view.y?.slots ?? [0]).map((row) =>
    view.x.slots.map((column) => (row === GAP || column === GAP ? null : read(start + row * up + column * across))),
  );
}

function heatmap(view, z, colours) {
  const y = view.y?.edges ?? [0, 1];
  return { type: "heatmap", x: view.x.edges, y, z, hoverinfo: "none", showscale: false, ...colours };
}

// Cells in flat colours, with a legend. `kindAt(offset)` is an index into `kinds`, or null.
function flatTraces(view, kinds, kindAt) {
  const z = overSlots(view, kindAt);
  const count = kinds.length;
  const colorscale = kinds.flatMap(({ colour }, i) => [[i / count, colour], [(i + 1) / count, colour]]);
  const present = new Set(z.flat());
  const legend = [...kinds.keys()].filter((kind) => present.has(kind)).map((kind) => ({
    type: "scatter",
    mode: "markers",
    x: [null],
    y: [null],
    name: kinds[kind].label,
    legendrank: kind === NOT_COMPUTED ? count : kind,
    marker: { symbol: "square", size: 14, color: kinds[kind].colour, line: { color: INK, width: 0.7 } },
  }));
  return [heatmap(view, z, { colorscale, zmin: -0.5, zmax: count - 0.5 }), ...legend];
}

const phaseTraces = (view, isShown) => flatTraces(view, atlas.phases, (at) => (isShown(at) ? atlas.status[at] : null));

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

function logTicks(low, high) {
  const decades = [];
  for (let exponent = Math.floor(Math.log10(low)); 10 ** exponent <= high; exponent++) decades.push(exponent);
  const mantissas = decades.length > 4 ? [1] : [1, 2, 5];
  const values = decades.flatMap((exponent) => mantissas.map((mantissa) => mantissa * 10 ** exponent));
  return { tickvals: values.map(Math.log10), ticktext: values.map(formatValue) };
}

function valueTraces(view) {
  const { values, low, high, log, colours, symbol, apart } = view.variable;
  const level = (value) => scaled({ log }, Math.min(Math.max(value, low), high));
  const z = overSlots(view, (at) => (Number.isNaN(values[at]) ? null : level(values[at])));
  const colorbar = { ...COLOUR_BAR, title: { text: plain(symbol), side: "right" }, ...(log ? logTicks(low, high) : {}) };
  const map = heatmap(view, z, { colorscale: colours, zmin: level(low), zmax: level(high), showscale: true, colorbar });
  const kindAt = (at) => {
    if ([NOT_COMPUTED, UNDEFINED].includes(atlas.status[at])) return atlas.status[at];
    if (Number.isNaN(values[at])) return UNDEFINED;
    const index = apart.findIndex(({ value }) => Number(value) === values[at]);
    return index < 0 ? null : atlas.phases.length + index;
  };
  return [map, ...flatTraces(view, [...atlas.phases, ...apart], kindAt)];
}

// A landscape's nodes follow a curve, and are drawn where they lie along t.
const alongT = (view) => view.x.name === "node" && !view.y && named(atlas.variables, "t");

// Arrowheads on the frame, for the values that it cannot hold.
function beyondTraces(x, values, range) {
  const [low, high] = range ?? [-Infinity, Infinity];
  const kinds = [
    ["∞", "triangle-up", 1, (value) => value === Infinity],
    ["−∞", "triangle-down", 0, (value) => value === -Infinity],
    ["above the scale", "triangle-up-open", 1, (value) => Number.isFinite(value) && value > high],
    ["below the scale", "triangle-down-open", 0, (value) => Number.isFinite(value) && value < low],
  ];
  return kinds.filter(([, , , holds]) => values.some(holds)).map(([name, symbol, height, holds]) => ({
    type: "scatter",
    mode: "markers",
    name,
    x,
    y: values.map((value) => (holds(value) ? height : null)),
    marker: { symbol, size: 9, color: INK },
    cliponaxis: false,
    hoverinfo: "none",
  }));
}

function curveTraces(view) {
  const [y] = overSlots(view, (at) => view.variable.values[at]);
  const t = alongT(view);
  const x = t ? overSlots(view, (at) => t.values[at])[0] : view.x.slots.map((slot) => view.x.places[slot] ?? null);
  const mode = hasRoots(view.variable) ? "markers" : "lines+markers"; // roots change their numbers
  const curve = { type: "scatter", mode, x, y, hoverinfo: "none", showlegend: false };
  Object.assign(curve, { line: { color: INK }, marker: { size: x.length > 40 ? 3 : 7 }, yaxis: "y2" });
  const curves = [curve, ...beyondTraces(x, y, view.variable.curveRange)];
  if (t) return curves;
  const hasPhases = Boolean(named(atlas.variables, "phase"));
  const [shading, ...legend] = phaseTraces(view, (at) => hasPhases || atlas.status[at] === NOT_COMPUTED);
  return [...curves, ...[{ ...shading, hoverinfo: "skip" }, ...legend].map((trace) => ({ ...trace, opacity: 0.45 }))];
}

function pickMarker(view, isCurve) {
  const place = (axis) => (axis ? axis.places[view.cell.get(axis)] : 0.5);
  const value = (variable) => variable.values[offset(view.cell)];
  return {
    type: "scatter",
    x: [alongT(view) ? value(alongT(view)) : place(view.x)],
    y: [isCurve ? value(view.variable) : place(view.y)],
    yaxis: isCurve ? "y2" : "y",
    marker: { size: 11, color: "white", line: { color: INK, width: 2 } },
    hoverinfo: "skip",
    showlegend: false,
  };
}

// Plotly does not wrap a title, so this gives the lines that fit in `width` pixels.
function captionLines(view, width) {
  const phrases = [...atlas.conditions, ...sliderAxes(view).map((axis) => equation(axis, view.cell.get(axis)))];
  const lines = [];
  for (const phrase of phrases) {
    const longer = `${lines.at(-1)},  ${phrase}`;
    if (lines.length && longer.length * CHARACTER_WIDTH <= width) lines[lines.length - 1] = longer;
    else lines.push(phrase);
  }
  return lines.map(plain);
}

function mainFigure(view, width) {
  const caption = captionLines(view, Math.min(width, SAVED_SIZE.width));
  const isPhase = view.variable.name === "phase";
  const isCurve = !view.y && !isPhase;
  const data = isPhase ? phaseTraces(view, () => true) : isCurve ? curveTraces(view) : valueTraces(view);
  const layout = {
    font: FONT,
    title: { text: plain(view.variable.title), subtitle: { text: caption.join("<br>") }, y: 1, yanchor: "top", pad: { t: 20 } },
    margin: { t: 62 + 17 * caption.length, r: 20, b: 50, l: 60 },
    legend: { orientation: "h", x: 0.5, xanchor: "center", y: 0, yref: "container", yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    showlegend: true,
    shapes: [
      ...gapShapes(view.x, "x", "y"),
      ...gapShapes(view.y, "y", "x"),
      ...(isPhase || isCurve ? [] : overflowArrows(view.variable)),
    ],
    hovermode: isCurve ? "x" : "closest",
    xaxis: alongT(view) ? { ...FRAME, title: { text: "t" }, range: [-0.02, 1.02] } : axisLayout(view.x, view.zoom),
    yaxis: view.y ? axisLayout(view.y, view.zoom) : { visible: false, range: [0, 1], fixedrange: true },
  };
  if (isCurve) {
    const type = view.variable.logCurves ? "log" : "linear";
    const title = { text: plain(view.variable.symbol) };
    layout.yaxis2 = { ...FRAME, ...AUTOMATIC_TICKS, title, type, overlaying: "y", automargin: true, fixedrange: true };
    if (view.variable.curveRange) layout.yaxis2.range = [...view.variable.curveRange];
  }
  if (view.zoom) [layout.xaxis.range, layout.yaxis.range] = [view.zoom.slice(0, 2), view.zoom.slice(2)];
  return { data: view.picked ? [...data, pickMarker(view, isCurve)] : data, layout };
}

function activationFigure(mu1, muStar) {
  const { x, ...basis } = atlas.activation;
  const optimal = x.map((_, i) => mu1 * basis.mu1[i] + muStar * basis.mu_star[i]);
  const line = (name, y, style) => ({ type: "scatter", mode: "lines", name, x, y, line: style, hoverinfo: "skip" });
  const axis = { ...FRAME, zeroline: true, zerolinecolor: "#ccc", fixedrange: true };
  return {
    data: [
      line("optimal", optimal, { color: atlas.curveColours[0], width: 2.5 }),
      line("ReLU", x.map((value) => Math.max(value, 0)), { color: atlas.curveColours[1], dash: "dot" }),
    ],
    layout: {
      font: { ...FONT, size: 12 },
      margin: { t: 28, r: 6, b: 26, l: 34 },
      paper_bgcolor: "rgba(0,0,0,0)",
      legend: { orientation: "h", x: 0.5, xanchor: "center", y: 1, yanchor: "bottom" },
      xaxis: axis,
      yaxis: { ...axis, automargin: true },
    },
  };
}
