// Plotly figures of a view: a map, a curve, and the activation of one cell.

const INK = "#1a1a1a";
const FONT = { family: "system-ui, sans-serif", size: 13, color: INK };
const FRAME = { showline: true, mirror: true, linecolor: INK, ticks: "outside", showgrid: false, zeroline: false };

// Plotly reads a few HTML tags in its labels, links among them.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

const scaled = (axis, place) => (axis.log ? Math.log10(place) : place);

const AUTOMATIC_TICKS = { tickmode: "auto", tickformat: "~g", minorloglabels: "complete" };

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

function phaseTraces(view, isShown) {
  const z = overSlots(view, (at) => (isShown(at) ? atlas.status[at] : null));
  const count = atlas.phases.length;
  const colorscale = atlas.phases.flatMap(({ colour }, i) => [[i / count, colour], [(i + 1) / count, colour]]);
  const present = new Set(z.flat());
  const legend = [...atlas.phases.keys()].filter((phase) => present.has(phase)).map((phase) => ({
    type: "scatter",
    mode: "markers",
    x: [null],
    y: [null],
    name: atlas.phases[phase].label,
    legendrank: phase === NOT_COMPUTED ? count : phase,
    marker: { symbol: "square", size: 14, color: atlas.phases[phase].colour, line: { color: INK, width: 0.7 } },
  }));
  return [heatmap(view, z, { colorscale, zmin: -0.5, zmax: count - 0.5 }), ...legend];
}

function logTicks(low, high) {
  const decades = [];
  for (let exponent = Math.floor(Math.log10(low)); 10 ** exponent <= high; exponent++) decades.push(exponent);
  const mantissas = decades.length > 4 ? [1] : [1, 2, 5];
  const values = decades.flatMap((exponent) => mantissas.map((mantissa) => mantissa * 10 ** exponent));
  return { tickvals: values.map(Math.log10), ticktext: values.map(formatValue) };
}

function valueTraces(view) {
  const { values, low, high, log, colours, symbol } = view.variable;
  const level = (value) => scaled({ log }, Math.min(Math.max(value, low), high));
  const z = overSlots(view, (at) => (Number.isNaN(values[at]) ? null : level(values[at])));
  const colorbar = { title: { text: plain(symbol) }, thickness: 14, ...(log ? logTicks(low, high) : {}) };
  const map = heatmap(view, z, { colorscale: colours, zmin: level(low), zmax: level(high), showscale: true, colorbar });
  return [map, ...phaseTraces(view, (at) => [NOT_COMPUTED, UNDEFINED].includes(atlas.status[at]))];
}

// A landscape's nodes follow a curve, and are drawn where they lie along t.
const alongT = (view) => view.x.name === "node" && !view.y && named(atlas.variables, "t");

function curveTraces(view) {
  const [y] = overSlots(view, (at) => view.variable.values[at]);
  const t = alongT(view);
  const x = t ? overSlots(view, (at) => t.values[at])[0] : view.x.slots.map((slot) => view.x.places[slot] ?? null);
  const curve = { type: "scatter", mode: "lines+markers", x, y, hoverinfo: "none", showlegend: false };
  Object.assign(curve, { line: { color: INK }, marker: { size: x.length > 40 ? 3 : 7 }, yaxis: "y2" });
  if (t) return [curve];
  const hasPhases = Boolean(named(atlas.variables, "phase"));
  const [shading, ...legend] = phaseTraces(view, (at) => hasPhases || atlas.status[at] === NOT_COMPUTED);
  return [curve, ...[{ ...shading, hoverinfo: "skip" }, ...legend].map((trace) => ({ ...trace, opacity: 0.45 }))];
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

function caption(view) {
  const phrases = [...atlas.conditions, ...sliderAxes(view).map((axis) => equation(axis, view.cell.get(axis)))];
  return phrases.map(plain).join(",  ");
}

function mainFigure(view) {
  const isPhase = view.variable.name === "phase";
  const isCurve = !view.y && !isPhase;
  const data = isPhase ? phaseTraces(view, () => true) : isCurve ? curveTraces(view) : valueTraces(view);
  const layout = {
    font: FONT,
    title: { text: plain(view.variable.title), subtitle: { text: caption(view) } },
    margin: { t: 70, r: 20, b: 50, l: 60 },
    legend: { orientation: "h", x: 0.5, xanchor: "center", y: 0, yref: "container", yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    showlegend: true,
    hovermode: isCurve ? "x" : "closest",
    xaxis: alongT(view) ? { ...FRAME, title: { text: "t" }, range: [-0.02, 1.02] } : axisLayout(view.x, view.zoom),
    yaxis: view.y ? axisLayout(view.y, view.zoom) : { visible: false, range: [0, 1], fixedrange: true },
  };
  if (isCurve) {
    const type = view.variable.logCurves ? "log" : "linear";
    const title = { text: plain(view.variable.symbol) };
    layout.yaxis2 = { ...FRAME, ...AUTOMATIC_TICKS, title, type, overlaying: "y", automargin: true, fixedrange: true };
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
