// The traces of a variable along one axis: one curve, or one for each value of an overlaid axis.

// Arrowheads on the frame, for the values that it cannot hold.
function beyondTraces(curves, range) {
  const [low, high] = range ?? [-Infinity, Infinity];
  const kinds = [
    ["∞", "triangle-up", 1, (value) => value === Infinity],
    ["−∞", "triangle-down", 0, (value) => value === -Infinity],
    ["above the scale", "triangle-up-open", 1, (value) => Number.isFinite(value) && value > high],
    ["below the scale", "triangle-down-open", 0, (value) => Number.isFinite(value) && value < low],
  ];
  return kinds.flatMap(([name, symbol, height, holds]) =>
    curves.filter(({ y }) => y.some(holds)).map(({ x, y, line }, i) => ({
      type: "scatter",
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

function curve(view, look) {
  const [y] = overSlots(view, view.variable);
  const t = alongT(view);
  const x = t ? overSlots(view, t)[0] : view.x.keptGrid.slots.map((slot) => view.x.places[slot] ?? null);
  const mode = view.variable.isScattered ? "markers" : "lines+markers";
  return { type: "scatter", mode, x, y, marker: { size: x.length > 40 ? 3 : 7 }, yaxis: "y2", ...look };
}

// The curve that the slider chooses, and the readout follows, is the heaviest.
function overlaidCurves(view, axis) {
  return axis.kept.map((index) => {
    const line = { color: axis.colours[index], width: index === view.cell.get(axis) ? 3.5 : 1.5 };
    return curve({ ...view, cell: new Map(view.cell).set(axis, index) }, { name: plain(axis.labels[index]), line });
  });
}

function curveTraces(view) {
  const axis = overlaidAxis(view);
  const curves = axis ? overlaidCurves(view, axis) : [curve(view, { line: { color: INK }, showlegend: false })];
  const traces = [...curves, ...beyondTraces(curves, view.variable.curveRange)];
  if (alongT(view)) return traces;
  const { status } = view.variable;
  const shades = overSlots(view, status, (kind) => (phase || kind === NOT_COMPUTED ? kind : null));
  return [...traces, ...flatTraces(view, status, atlas.phases, shades).map((trace) => ({ ...trace, opacity: 0.45 }))];
}
