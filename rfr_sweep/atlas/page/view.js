// A view of the data, and the URL's fragment that holds it.
//
// A position is in Plotly's units for a range: the logarithm of a place on a logarithmic axis.

const scaled = (axis, place) => (axis.log ? Math.log10(place) : place);
const unscaled = (axis, position) => (axis.log ? 10 ** position : position);
const wholeRange = (axis) => [axis.edges[0], axis.edges.at(-1)].map((edge) => scaled(axis, edge));

const planeAxes = (view) => [view.x, view.y].filter(Boolean);
const isCurve = (view) => !view.y && !view.variable.kinds;

function sliderAxes(view) {
  return atlas.axes.filter((axis) => !planeAxes(view).includes(axis) && !view.variable.ignores.includes(axis.name));
}

// The axis whose values each get a curve.
const overlaidAxis = (view) =>
  isCurve(view) && sliderAxes(view).find(({ colours, kept }) => colours && kept.length > 1);

// A landscape's nodes follow a curve, and are drawn where they lie along t.
const alongT = (view) => view.x.name === "node" && !view.y && named(atlas.variables, "t");

function positionOf(view, axis, index) {
  const t = alongT(view);
  return t ? valueAt(t, new Map(view.cell).set(axis, index)) : scaled(axis, axis.places[index]);
}

function wholeRanges(view) {
  return [alongT(view) ? [-0.02, 1.02] : wholeRange(view.x), view.y ? wholeRange(view.y) : [0, 1]];
}

const shownRanges = (view) => (view.zoom ? [view.zoom.slice(0, 2), view.zoom.slice(2)] : wholeRanges(view));

const nearestTo = (view, axis, position) =>
  leastBy(axis.kept, (index) => Math.abs(positionOf(view, axis, index) - position) || 0);

// The cell at a position along each axis of the plane, or null in a gap or beyond the ends.
function cellAt(view, positions) {
  const cell = new Map(view.cell);
  if (alongT(view)) return cell.set(view.x, nearestTo(view, view.x, positions[0]));
  for (const [i, axis] of planeAxes(view).entries()) {
    const { edges, slots } = gridOf(axis, view.variable);
    cell.set(axis, slots[edges.findIndex((edge) => scaled(axis, edge) > positions[i]) - 1] ?? GAP);
  }
  return [...cell.values()].includes(GAP) ? null : withNumbers(cell);
}

// The zoom that is `factor` times as wide as now, and centred on `cell` as far as the ends allow.
function zoomAbout(view, cell, factor) {
  const whole = wholeRanges(view);
  const zoom = shownRanges(view).flatMap(([low, high], i) => {
    const [axis, [first, last]] = [planeAxes(view)[i], whole[i]];
    const half = ((high - low) * factor) / 2;
    if (!axis || 2 * half >= (last - first) * (1 - 1e-4)) return whole[i];
    const centre = clamp(positionOf(view, axis, cell.get(axis)), first + half, last - half);
    return [centre - half, centre + half];
  });
  if (zoom.every((end, i) => end === whole.flat()[i])) return null;
  return isZoom(zoom) ? zoom : view.zoom;
}

// Narrower than this, Plotly cannot tell the ends of a range apart.
const isRange = (low, high) => high - low > 1e-12 * Math.max(Math.abs(low), Math.abs(high));
const isZoom = (ends) => ends.length === 4 && isRange(ends[0], ends[1]) && isRange(ends[2], ends[3]);

// Sliders stop only where there are numbers.
function settled(view) {
  const cell = new Map(view.cell);
  for (const [axis, index] of cell) if (!planeAxes(view).includes(axis)) cell.set(axis, nearestKept(axis, index));
  return { ...view, cell };
}

// The fragment holds values and not indices, so that a link outlives a finer or thinner atlas.
function nearestIndex(axis, key) {
  if (axis.keys.includes(key)) return axis.keys.indexOf(key);
  const distances = axis.keys.map((other) => Math.abs(parseFloat(other) - parseFloat(key)));
  const nearest = distances.indexOf(Math.min(...distances.filter(Number.isFinite)));
  return nearest < 0 ? axis.start : nearest;
}

function viewFromFragment(fragment) {
  const given = new URLSearchParams(fragment.slice(1));
  const x = named(atlas.axes, given.get("x")) ?? named(atlas.axes, atlas.start.x);
  const y = named(atlas.axes, given.get("y") ?? atlas.start.y) ?? null;
  const zoom = (given.get("zoom") ?? "").split(",").map(parseFloat);
  const view = settled({
    x,
    y: y === x ? null : y,
    variable: named(atlas.variables, given.get("show")) ?? named(atlas.variables, atlas.start.variable),
    cell: new Map(atlas.axes.map((axis) => [axis, nearestIndex(axis, given.get(axis.name))])),
    picked: given.has(x.name),
    zoom: isZoom(zoom) ? zoom : null,
    fitsColours: given.get("colours") === "view",
  });
  return { ...view, cell: withNumbers(view.cell) };
}

function rangeText([low, high]) {
  const digits = 5 + Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low));
  return [low, high].map((end) => end.toPrecision(clamp(Math.ceil(digits), 6, 17)));
}

function fragmentFromView(view) {
  const fields = new URLSearchParams({ show: view.variable.name, x: view.x.name, y: view.y?.name ?? "" });
  for (const axis of view.picked ? atlas.axes : sliderAxes(view)) {
    fields.set(axis.name, axis.keys[view.cell.get(axis)]);
  }
  if (view.zoom) fields.set("zoom", shownRanges(view).flatMap(rangeText).join(","));
  if (view.fitsColours) fields.set("colours", "view");
  return `#${fields}`;
}
