// The mouse, a finger and the keys on the plot. Plotly only draws.
//
// A spot is a place in the plot's frame, as shares of its width and its height.

import { shownRanges } from "page/address.js";
import { heightRange } from "page/curves.js";
import { clamp, element, plotFrame } from "page/page.js";
import { atShare, isRange, middleOf, unscaled } from "page/ranges.js";
import { spotOf } from "page/readout.js";
import { change, picture, point, preview, readCell, remember, view } from "page/state.js";
import * as source from "source/source.js";

const LEAST_DRAG = 8; // pixels
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
const MIDDLE = [0.5, 0.5];
const WHEEL_PAUSE = 250; // milliseconds, after which a turn of the wheel is one step back

const isInFrame = (spot) => spot.every((share) => share >= 0 && share <= 1);

function spotUnder({ clientX, clientY }) {
  const frame = plotFrame();
  return frame ? [(clientX - frame.left) / frame.width, (frame.bottom - clientY) / frame.height] : [NaN, NaN];
}

function cellUnder(event) {
  const spot = spotUnder(event);
  return isInFrame(spot) ? source.cellAt(view, shownRanges(view).map((range, i) => atShare(range, spot[i]))) : null;
}

// What a zoom starts from: the ranges, and of a curve the scale and range of its heights.
const presentWindow = () => ({ ranges: shownRanges(view), heights: picture?.curves && heightRange(picture, view) });

// The changes that fill the frame with a part of it: a pair of shares across, and a pair up or null.
function showing(across, up, { ranges, heights } = presentWindow()) {
  const part = (range, shares) => {
    const ends = shares?.map((share) => atShare(range, share));
    return ends && isRange(ends) ? ends : range;
  };
  const zoom = [part(ranges[0], across), part(ranges[1], view.y && up)];
  return heights && up ? { zoom, heights: part(heights.range, up).map((end) => unscaled(heights, end)) } : { zoom };
}

// A curve's heights follow a zoom only once they have been chosen.
const showingAlike = (across, up, from) => showing(across, view.y || view.heights ? up : null, from);

const centredOn = (spot, factor) => showingAlike(...spot.map((share) => [share - factor / 2, share + factor / 2]));

// On `cell` if it is in sight, and else on the middle.
export function zoomBy(factor, cell = view.picked ? view.cell : null) {
  const spot = cell && spotOf(view, cell);
  change(centredOn(spot && isInFrame(spot) ? spot : MIDDLE, factor));
}

export const resetZoom = () => change({ zoom: null, heights: null });

export function clearPick() {
  point(null);
  change({ picked: false });
}

function pick(cell) {
  point(null);
  change({ cell, picked: true });
}

// Where the keys start from.
function focusCell() {
  const cell = readCell();
  return cell && isInFrame(spotOf(view, cell)) ? cell : source.nearestCell(view, shownRanges(view).map(middleOf));
}

function move(steps, length) {
  const cell = source.stepped(view, focusCell(), steps.map((step) => step * length));
  point(cell);
  if (!isInFrame(spotOf(view, cell))) change(centredOn(spotOf(view, cell), 1));
}

function actionOf({ key, shiftKey }) {
  if (key in MOVES) return () => move(MOVES[key], shiftKey ? 10 : 1);
  if (key === "Enter" || key === " ") return () => pick(focusCell());
  if (key === "+" || key === "=") return () => zoomBy(1 / 2, readCell());
  if (key === "-") return () => zoomBy(2, readCell());
  return { 0: resetZoom, Escape: clearPick }[key];
}

function onKey(event) {
  const action = actionOf(event);
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

let wheelTimer;

// The spot under the pointer stays where it is. Where a zoom can go no further, the page scrolls.
function onWheel(event) {
  const [spot, before] = [spotUnder(event), String(shownRanges(view))];
  if (!isInFrame(spot)) return;
  const factor = 2 ** clamp(event.deltaY / (event.deltaMode ? 9 : event.ctrlKey ? 60 : 300), -1, 1);
  preview(showingAlike(...spot.map((share) => [share * (1 - factor), share + (1 - share) * factor])));
  if (String(shownRanges(view)) !== before) event.preventDefault();
  clearTimeout(wheelTimer);
  wheelTimer = setTimeout(remember, WHEEL_PAUSE);
}

// A drag has `to(event)` for each of its steps, and `end(event)`.
function panning(press) {
  const [from, start] = [presentWindow(), spotUnder(press)];
  return {
    to: (event) => preview(showingAlike(...spotUnder(event).map((share, i) => [0, 1].map((end) => end + start[i] - share)), from)),
    end: () => remember(),
  };
}

// A box that is only a line leaves the other axis as it is.
function boxing(press) {
  const [box, frame, outer] = [element("box"), plotFrame(), element("plot").getBoundingClientRect()];
  const sides = (event) =>
    [frame.width, frame.height].map((length, i) => {
      const ends = [press, event].map((corner) => clamp(spotUnder(corner)[i], 0, 1)).sort((a, b) => a - b);
      return (ends[1] - ends[0]) * length >= LEAST_DRAG ? ends : null;
    });
  return {
    to(event) {
      const [[left, right], [bottom, top]] = sides(event).map((side) => side ?? [0, 1]);
      box.hidden = false;
      box.style.left = `${frame.left - outer.left + left * frame.width}px`;
      box.style.top = `${frame.bottom - outer.top - top * frame.height}px`;
      box.style.width = `${(right - left) * frame.width}px`;
      box.style.height = `${(top - bottom) * frame.height}px`;
    },
    end: (event) => change(showing(...sides(event))),
  };
}

// Returns a function that says whether the last press became a drag.
function listenForDrags(plot) {
  let [press, drag] = [null, null];
  plot.addEventListener("pointerdown", (event) => {
    [press, drag] = [event.button === 0 && isInFrame(spotUnder(event)) ? event : null, null];
    if (press) plot.setPointerCapture(event.pointerId);
  });
  plot.addEventListener("pointermove", (event) => {
    if (!press) return;
    const isFar = Math.max(Math.abs(event.clientX - press.clientX), Math.abs(event.clientY - press.clientY)) >= LEAST_DRAG;
    if (isFar) drag ??= press.shiftKey || plot.classList.contains("panning") ? panning(press) : boxing(press);
    drag?.to(event);
  });
  for (const ending of ["pointerup", "pointercancel"]) { // a finger that scrolls the page cancels
    plot.addEventListener(ending, (event) => {
      if (press && ending === "pointerup") drag?.end(event);
      press = null;
      element("box").hidden = true;
    });
  }
  return () => Boolean(drag);
}

// The first click picks at once, and a second takes that back.
function listenForClicks(plot, wasDragged) {
  let before = null;
  plot.addEventListener("click", (event) => {
    if (wasDragged()) return;
    plot.focus({ preventScroll: true });
    if (event.detail > 1 && (before?.zoom || before?.heights || before?.picked)) {
      const how = before.fragment === location.hash ? "pushState" : "replaceState";
      return change({ cell: before.cell, picked: before.picked, zoom: null, heights: null }, how);
    }
    before = { ...view, fragment: location.hash };
    if (cellUnder(event)) pick(cellUnder(event));
  });
}

export function listenToPlot(plot) {
  listenForClicks(plot, listenForDrags(plot));
  // Without a pick the last cell stays in the readout, and follows the sliders.
  const leave = () => view.picked && point(null);
  plot.addEventListener("mousemove", (event) => (cellUnder(event) ? point(cellUnder(event)) : leave()));
  plot.addEventListener("mouseleave", leave);
  plot.addEventListener("focus", () => plot.matches(":focus-visible") && point(focusCell()));
  plot.addEventListener("keydown", onKey);
  plot.addEventListener("wheel", onWheel, { passive: false });
}
