// The page's data. A cell is a Map from each axis to an index along it.
//
// Every cell has a status, which is its phase in a task with phases. Numbers take far more room, so
// only the cells at each axis's `kept` indices have them.

const NOT_COMPUTED = 0;
const UNDEFINED = 4;
const GAP = -1;
const ARRAYS = { int8: Int8Array, int32: Int32Array, float32: Float32Array, float64: Float64Array };

const element = (id) => document.getElementById(id);
const named = (list, name) => list.find((item) => item.name === name);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const leastBy = (items, size) => items.reduce((best, item) => (size(item) < size(best) ? item : best));

async function unpack({ dtype, bytes }) {
  const text = atob(bytes);
  const deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const width = ARRAYS[dtype].BYTES_PER_ELEMENT;
  if (width === 1) return new ARRAYS[dtype](planes.buffer);
  const count = planes.length / width;
  const joined = new Uint8Array(planes.length);
  for (let byte = 0; byte < width; byte++) {
    for (let i = 0; i < count; i++) joined[i * width + byte] = planes[byte * count + i];
  }
  return new ARRAYS[dtype](joined.buffer);
}

// Gives an array its `values`, and what each index of each axis adds to a cell's offset in them.
async function load(array) {
  array.offsets = new Map(atlas.axes.map((axis) => [axis, axis.keys.map(() => 0)]));
  let stride = 1;
  for (const axis of array.dims.map((name) => named(atlas.axes, name)).reverse()) {
    const held = array.isWhole ? [...axis.keys.keys()] : axis.kept;
    const offsets = array.offsets.get(axis).fill(NaN);
    held.forEach((index, position) => (offsets[index] = position * stride));
    stride *= held.length;
  }
  array.values = await unpack(array.values);
}

const nearestKept = (axis, index) => leastBy(axis.kept, (kept) => Math.abs(kept - index));

// The slots of an axis, joined round the kept ones.
function keptGrid(axis) {
  if (axis.kept.length === axis.keys.length) return axis;
  const owners = axis.slots.map((slot) => (slot === GAP ? GAP : nearestKept(axis, slot)));
  const startsRun = (_, i) => owners[i] !== owners[i - 1];
  return { slots: owners.filter(startsRun), edges: axis.edges.filter(startsRun) };
}

const atlas = JSON.parse(element("content").textContent);
for (const axis of atlas.axes) axis.keptGrid = keptGrid(axis);
const arrays = [atlas.status, atlas.lines, ...atlas.variables.flatMap((variable) => [variable, variable.status])];
await Promise.all(arrays.filter((array) => array?.values).map(load));
if (atlas.lines) atlas.lines.shares = await unpack(atlas.lines.shares);
for (const variable of atlas.variables) variable.status ??= atlas.status;
const phase = named(atlas.variables, "phase");
if (phase) Object.assign(phase, atlas.status);

const gridOf = (axis, array) => (array.isWhole ? axis : axis.keptGrid);

function offset(array, cell) {
  return atlas.axes.reduce((sum, axis) => sum + array.offsets.get(axis)[cell.get(axis)], 0);
}

// Undefined for a cell that the array does not hold.
const valueAt = (array, cell) => array.values[offset(array, cell)];

// The nearest cell that has numbers and the same phase as `cell`, or else `cell` itself.
function withNumbers(cell) {
  let corners = [cell];
  for (const [axis, index] of cell) {
    const around = new Set([axis.kept.findLast((kept) => kept <= index), axis.kept.find((kept) => kept >= index)]);
    corners = corners.flatMap((corner) => [...around].map((kept) => new Map(corner).set(axis, kept)));
  }
  const alike = corners.filter((corner) => valueAt(atlas.status, corner) === valueAt(atlas.status, cell));
  const distance = (corner) => Math.hypot(...atlas.axes.map((axis) => corner.get(axis) - cell.get(axis)));
  return alike.length ? leastBy(alike, distance) : cell;
}

function formatValue(value, digits = Math.min(atlas.digits ?? 6, 6)) {
  if (Number.isNaN(value)) return "undefined";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  const rounded = Number(value.toPrecision(digits));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e6);
  return plain ? String(rounded) : rounded.toExponential();
}

// As many digits as it takes to tell neighbours apart, and at least six.
function formatValues(values) {
  for (let digits = 6; ; digits++) {
    const texts = values.map((value) => formatValue(value, digits));
    if (digits === 17 || new Set(texts).size === texts.length) return texts;
  }
}

function valueText(variable, cell) {
  const [status, value] = [valueAt(variable.status, cell), valueAt(variable, cell)];
  if (status === NOT_COMPUTED) return atlas.phases[status].label;
  if (value === undefined) return status === UNDEFINED ? "undefined" : "not on this page";
  return variable.kinds ? variable.kinds[value].label : formatValue(value);
}

const equation = (axis, index) => `${axis.symbol} = ${axis.labels[index]}`;
