// The exact boundaries. `atlas.lines` holds those of one pair of axes, plane by plane.
//
// Its `shares` are points (x, y), as shares of the axes' lengths, with NaN between two lines. Its
// `values` give each plane's row in `bounds`, or -1 if it was not searched. A row has the first and
// last point of each kind.

const LINE_LOOKS = {
  continuous: { mode: "lines", line: { color: INK, width: 1.5 } },
  jump: { mode: "lines", line: { color: INK, width: 1.5, dash: "5px,3px" } },
  triple: { mode: "markers", name: "triple point", marker: { symbol: "diamond", size: 9, color: INK } },
  critical: { mode: "markers", name: "critical point", marker: { size: 8, color: INK } },
};

function shareOf(axis, place) {
  const [low, high] = wholeRange(axis);
  return (scaled(axis, place) - low) / (high - low);
}

function placeAt(axis, share) {
  const [low, high] = wholeRange(axis);
  return Number.isNaN(share) ? null : unscaled(axis, low + share * (high - low));
}

// Where lines cross the height `level`, as uprights.
function uprights(points, level) {
  return points.slice(1).flatMap(([x1, y1], i) => {
    const [x0, y0] = points[i];
    if (!(Math.min(y0, y1) <= level && level < Math.max(y0, y1))) return [];
    const x = x0 + ((x1 - x0) * (level - y0)) / (y1 - y0);
    return [[x, 0], [x, 1], [NaN, NaN]];
  });
}

// The points of each kind, as shares of the view's axes, or null if the page has none for this view.
function linesOf(view) {
  const { lines } = atlas;
  const isTheirPlane = planeAxes(view).every(({ name }) => lines?.plane.includes(name));
  if (!isTheirPlane || valueAt(lines, view.cell) < 0) return null;
  const along = lines.plane.indexOf(view.x.name);
  const across = named(atlas.axes, lines.plane[1 - along]);
  const level = across ? Math.fround(shareOf(across, across.places[view.cell.get(across)])) : 0.5;
  return Object.entries(lines.bounds[valueAt(lines, view.cell)]).flatMap(([kind, [first, last]]) => {
    const points = wholeNumbers(first, last).map((i) => [lines.shares[2 * i + along], lines.shares[2 * i + 1 - along]]);
    const shown = view.y ? points : LINE_LOOKS[kind].line ? uprights(points, level) : [];
    return shown.length ? [[kind, shown]] : [];
  });
}

// On a colour scale a halo sets them off.
function lineTraces(view, lines, hasHalo) {
  const traces = lines.map(([kind, points]) => ({
    type: "scatter",
    name: kind,
    x: points.map(([x]) => placeAt(view.x, x)),
    y: points.map(([, y]) => (view.y ? placeAt(view.y, y) : y)),
    ...structuredClone(LINE_LOOKS[kind]),
  }));
  const halo = { name: "halo", line: { color: "white", width: 3 }, opacity: 0.8, showlegend: false };
  return [...traces.filter(({ line }) => hasHalo && line).map((trace) => ({ ...trace, ...halo })), ...traces];
}
