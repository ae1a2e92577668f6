// A view, and the fragment of the address that holds it.
//
// A view has:
//   variable     what is shown
//   x, y         the axes. Without y it is a curve.
//   cell         for each input by name, its value in the form that the source keeps
//   picked       whether the cell's x and y are picked out
//   zoom         a range for x and one for y, or null for the whole
//   heights      of a curve: the least and the greatest value in sight, or null for all
//   fitsColours  whether the colours are those of the cells in sight

import { clamp } from "page/page.js";
import { rounded } from "page/numbers.js";
import { isRange, shareOf } from "page/ranges.js";
import * as source from "source/source.js";

const MOVED = "The address asked for a window that lies beyond what can be shown. This is the nearest one.";

export const shownRanges = (view) => view.zoom ?? source.wholeRanges(view);

function readRanges(text, count) {
  const ends = (text ?? "").split(",").map(parseFloat);
  const ranges = Array.from({ length: count }, (_, i) => ends.slice(2 * i, 2 * i + 2));
  return ends.length === 2 * count && ranges.every(isRange) ? ranges : null;
}

function rangeText([low, high]) {
  const digits = 7 + Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low));
  return [low, high].map((end) => rounded(end, clamp(Math.ceil(digits), 8, 17)));
}

const isNear = (range, other) => other.every((end, i) => Math.abs(shareOf(range, end) - i) < 0.01);

// Its `notice` says if it is not the view that was asked for.
export function viewFromFragment(fragment) {
  const fields = new URLSearchParams(fragment.slice(1));
  const zoom = readRanges(fields.get("zoom"), 2);
  const view = source.settled({
    ...source.viewOf(fields),
    zoom,
    heights: readRanges(fields.get("heights"), 1)?.[0] ?? null,
    fitsColours: fields.get("colours") === "view",
  });
  const isKept = !zoom || shownRanges(view).every((range, i) => isNear(range, zoom[i]));
  return { ...view, notice: view.notice || (isKept ? "" : MOVED) };
}

export function fragmentFromView(view) {
  const fields = new URLSearchParams({ show: view.variable.name, x: view.x.name, y: view.y?.name ?? "" });
  for (const [name, text] of source.fieldsOf(view)) fields.set(name, text);
  if (view.zoom) fields.set("zoom", view.zoom.flatMap(rangeText));
  if (view.heights) fields.set("heights", rangeText(view.heights));
  if (view.fitsColours) fields.set("colours", "view");
  return `#${fields}`.replaceAll("%2C", ",");
}
