// The views that an atlas has, the controls that choose them, and their part of the address.

import { content as atlas, named } from "page/page.js";
import { planeAxes, within } from "page/ranges.js";
import { axisMenus, variableMenu } from "page/sources.js";
import { nearestKept, withNumbers } from "source/arrays.js";
import { alongT, wholeRange } from "source/places.js";

export function sliderAxes(view) {
  return atlas.axes.filter((axis) => !planeAxes(view).includes(axis) && !view.variable.ignores.includes(axis.name));
}

export function wholeRanges(view) {
  return [alongT(view) ? [-0.02, 1.02] : wholeRange(view.x), view.y ? wholeRange(view.y) : [0, 1]];
}

// Sliders stop only where there are numbers, and a zoom stays within the data.
export function settled(view) {
  const [cell, whole] = [{ ...view.cell }, wholeRanges(view)];
  for (const axis of atlas.axes) if (!planeAxes(view).includes(axis)) cell[axis.name] = nearestKept(axis, cell[axis.name]);
  const zoom = whole.map((range, i) => (view.zoom && planeAxes(view)[i] ? within(view.zoom[i], range) : range));
  return { ...view, cell, zoom: String(zoom) === String(whole) ? null : zoom };
}

// The address holds values and not indices, so that a link outlives a finer or thinner atlas.
function nearestIndex(axis, key) {
  if (axis.keys.includes(key)) return axis.keys.indexOf(key);
  const distances = axis.keys.map((other) => Math.abs(parseFloat(other) - parseFloat(key)));
  const nearest = distances.indexOf(Math.min(...distances.filter(Number.isFinite)));
  return nearest < 0 ? axis.start : nearest;
}

export function viewOf(fields) {
  const x = named(atlas.axes, fields.get("x")) ?? named(atlas.axes, atlas.start.x);
  const y = named(atlas.axes, fields.get("y") ?? atlas.start.y) ?? null;
  const { cell, ...view } = settled({
    x,
    y: y === x ? null : y,
    variable: named(atlas.variables, fields.get("show")) ?? named(atlas.variables, atlas.start.variable),
    cell: Object.fromEntries(atlas.axes.map((axis) => [axis.name, nearestIndex(axis, fields.get(axis.name))])),
    picked: fields.has(x.name),
  });
  return { ...view, cell: withNumbers(cell) };
}

export const fieldsOf = (view) => (view.picked ? atlas.axes : sliderAxes(view)).map(({ name, keys }) => [name, keys[view.cell[name]]]);

for (const axis of atlas.axes) {
  axis.text = axis.symbol === axis.name ? axis.name : `${axis.name} (${axis.symbol})`;
  if (axis.name === "node" && named(atlas.variables, "t")) axis.text = "t (by node)";
}

export const menus = (view) => [variableMenu(view, atlas.variables), ...axisMenus(view, atlas.axes)];

export function sliders(view) {
  return sliderAxes(view).filter(({ kept }) => kept.length > 1).map(({ name, symbol, title, kept, labels }) => ({
    name,
    symbol,
    title,
    meaning: title.toLowerCase() === symbol ? "" : title.split("  ")[0].toLowerCase(),
    text: labels[view.cell[name]],
    position: kept.indexOf(view.cell[name]),
    last: kept.length - 1,
    slide: (position) => ({ cell: { ...view.cell, [name]: kept[position] } }),
  }));
}
