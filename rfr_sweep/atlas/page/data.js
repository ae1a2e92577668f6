// The page's data, and the view of it that the URL's fragment holds.

const NOT_COMPUTED = 0;
const UNDEFINED = 4;
const GAP = -1;
const ARRAYS = { int8: Int8Array, float32: Float32Array, float64: Float64Array };

async function unpack({ dtype, bytes }) {
  const text = atob(bytes);
  const deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const width = ARRAYS[dtype].BYTES_PER_ELEMENT;
  const count = planes.length / width;
  const joined = new Uint8Array(planes.length);
  for (let byte = 0; byte < width; byte++) {
    for (let i = 0; i < count; i++) joined[i * width + byte] = planes[byte * count + i];
  }
  return new ARRAYS[dtype](joined.buffer);
}

const atlas = JSON.parse(document.getElementById("content").textContent);
atlas.status = await unpack(atlas.status);
for (const variable of atlas.variables) variable.values = await unpack(variable.values);

const named = (list, name) => list.find((item) => item.name === name);

// A cell is a Map from each axis to an index along it.
function offset(cell) {
  return atlas.axes.reduce((sum, axis) => sum * axis.keys.length + cell.get(axis), 0);
}

function stride(axis) {
  const later = atlas.axes.slice(atlas.axes.indexOf(axis) + 1);
  return later.reduce((product, other) => product * other.keys.length, 1);
}

function formatValue(value) {
  if (Number.isNaN(value)) return "undefined";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  const rounded = Number(value.toPrecision(6));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e6);
  return plain ? String(rounded) : rounded.toExponential();
}

function valueText(variable, cell) {
  const status = atlas.status[offset(cell)];
  if (variable.name === "phase" || status === NOT_COMPUTED) return atlas.phases[status].label;
  return formatValue(variable.values[offset(cell)]);
}

const equation = (axis, index) => `${axis.symbol} = ${axis.labels[index]}`;
const hasRoots = (variable) => variable.name === "critical_t";

function sliderAxes(view) {
  const others = atlas.axes.filter((axis) => axis !== view.x && axis !== view.y);
  return others.filter((axis) => axis.name !== "root" || hasRoots(view.variable));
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
  return {
    x,
    y: y === x ? null : y,
    variable: named(atlas.variables, given.get("show")) ?? named(atlas.variables, atlas.start.variable),
    cell: new Map(atlas.axes.map((axis) => [axis, nearestIndex(axis, given.get(axis.name))])),
    picked: given.has(x.name),
    zoom: zoom.length === 4 && zoom.every(Number.isFinite) ? zoom : null,
  };
}

function fragmentFromView(view) {
  const fields = new URLSearchParams({ show: view.variable.name, x: view.x.name, y: view.y?.name ?? "" });
  for (const axis of view.picked ? atlas.axes : sliderAxes(view)) {
    fields.set(axis.name, axis.keys[view.cell.get(axis)]);
  }
  if (view.zoom) fields.set("zoom", view.zoom.map((end) => end.toPrecision(6)).join(","));
  return `#${fields}`;
}
