// The explorer's views, and their part of the address.
//
// A view also has a `model`, from the server's catalogue. Its cell has the value of each of that model's
// inputs, as it was typed. Of two inputs that say the same, such as snr and f1, it has one.

import { rounded } from "page/numbers.js";
import { clamp, content, named } from "page/page.js";
import { middleOf, planeAxes, scaled, unscaled, within } from "page/ranges.js";

const NARROWEST = 1e-5; // a window's width over its place

export const numberOf = (text) => (text.trim() ? Number(text.replace("−", "-").replace(/^(inf|∞)$/i, "Infinity")) : NaN);
export const otherOf = (name) => content.pairs.find((pair) => pair.includes(name))?.find((other) => other !== name);
export const inputsOf = (view) => view.model.inputs.filter(({ name }) => name in view.cell);
export const fixedInputs = (view) => inputsOf(view).filter(({ name }) => !named(planeAxes(view), name));

const isOpening = (model) => model.name === content.opening.model;
export const defaultsOf = (model) => (isOpening(model) ? content.opening.values : {});

// An input as an axis: with the window that a spec gave it, or else its slider's.
export function axisOf(model, name) {
  const input = named(model.inputs, name);
  return input?.isAxis ? { ...input, ...content.opening.windows[name] } : null;
}

export const limitsOf = (axis) => (axis.log ? axis.logLimits : axis.limits);

// The values at the ends of a range, with enough digits to keep it to a thousandth of its width.
export function endsOf(axis, range) {
  const [low, high] = range.map((end) => unscaled(axis, end));
  const digits = Math.ceil(4 + Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low)));
  const short = (end) => (axis.isWhole ? Math.round(end) : rounded(end, clamp(digits, 6, 15)));
  return [low, high].map((end) => clamp(short(end), ...limitsOf(axis)));
}

// The nearest range that is wide enough, and within the input's limits.
function allowed(axis, range) {
  const place = unscaled(axis, middleOf(range));
  const least = axis.isWhole ? Math.max(3, NARROWEST * place) : NARROWEST * Math.max(Math.abs(place), axis.log ? 0 : 1e-6);
  const half = (axis.log ? Math.log10(1 + least / place) : least) / 2;
  const wide = range[1] - range[0] < 1.5 * half ? [middleOf(range) - half, middleOf(range) + half] : range;
  return endsOf(axis, within(wide, limitsOf(axis).map((end) => scaled(axis, end)))).map((end) => scaled(axis, end));
}

function wholeRange(axis) {
  const low = axis.log && axis.low <= 0 ? axis.high / 1000 : axis.low;
  return allowed(axis, [low, axis.high].map((end) => scaled(axis, end)));
}

export const wholeRanges = (view) => [wholeRange(view.x), view.y ? wholeRange(view.y) : [0, 1]];

function settledAxes({ model, x, y }) {
  const own = (axis) => axis && named(model.inputs, axis.name)?.isAxis && { ...axisOf(model, axis.name), log: axis.log };
  const spare = (taken) => axisOf(model, ["psi1", "psi2"].find((name) => ![name, otherOf(name)].includes(taken?.name)));
  const across = own(x) || spare(y);
  const clashes = [across.name, otherOf(across.name)].includes(y?.name);
  return { x: across, y: y && ((!clashes && own(y)) || spare(across)) };
}

// Of a pair, an axis goes first, then the one that has a value, then the spec's, and then the model's first.
function settledCell({ model, cell }, axes) {
  const [defaults, found] = [defaultsOf(model), {}];
  const rank = (name) => [named(axes, name), name in cell, name in defaults].reduce((sum, is) => 2 * sum + Boolean(is), 0);
  for (const { name, default: own } of model.inputs) {
    const other = otherOf(name);
    if (!(other in found) && !(other && rank(other) > rank(name))) found[name] = cell[name] ?? defaults[name] ?? own;
  }
  return found;
}

// The zoom is always given, so that an address means the same to an explorer that opened on another spec.
export function settled(view) {
  const { model } = view;
  const { x, y } = settledAxes(view);
  const isSame = x.name === view.x?.name && y?.name === view.y?.name;
  const zoom = wholeRanges({ x, y }).map((range, i) => (isSame && view.zoom && [x, y][i] ? allowed([x, y][i], view.zoom[i]) : range));
  const variable = named(model.variables, view.variable?.name) ?? named(model.variables, y ? model.firstVariable : "objective");
  return { ...view, x, y, zoom, variable, cell: settledCell(view, planeAxes({ x, y })) };
}

export function viewOf(fields) {
  const model = named(content.models, fields.get("model")) ?? named(content.models, content.opening.model);
  const opening = isOpening(model) && content.opening.axes.length ? content.opening.axes : ["psi1", "psi2"];
  const scales = (fields.get("scales") ?? "").split(",");
  const [x, y] = ["x", "y"].map((role, i) => {
    const axis = axisOf(model, fields.get(role) ?? opening[i]);
    return axis && { ...axis, log: { log: true, linear: false }[scales[i]] ?? axis.log };
  });
  const cell = Object.fromEntries(model.inputs.filter(({ name }) => fields.has(name)).map(({ name }) => [name, fields.get(name)]));
  const isLacking = fields.has("model") && fields.get("model") !== model.name;
  const notice = isLacking ? `This explorer has no model "${fields.get("model")}", so this is another view. A spec's own spectra need the explorer to be started with that spec.` : "";
  return { model, x, y, cell, notice, variable: named(model.variables, fields.get("show")), picked: fields.has(x?.name) };
}

export function fieldsOf(view) {
  const values = (view.picked ? inputsOf(view) : fixedInputs(view)).map(({ name }) => [name, view.cell[name]]);
  return [["model", view.model.name], ...values, ["scales", planeAxes(view).map(({ log }) => (log ? "log" : "linear"))]];
}
