// The pictures of a view: a coarse one at once, then finer ones and the exact lines, as time allows.

import { formatValue, unpack } from "page/numbers.js";
import { Refusal, clamp, content, element, look, sizeOf } from "page/page.js";
import { middleOf, planeAxes, scaled, unscaled } from "page/ranges.js";
import { ONE_ROW } from "page/sources.js";
import { followPicture, viewRequest } from "source/lattice.js";
import { ask } from "source/server.js";
import { fixedInputs, numberOf } from "source/views.js";

const GRACE = 120; // milliseconds that a first picture may still take, so that a drag shows some
const NOTICEABLE = 250; // milliseconds, after which a wait for it is announced
const [SHARP, FINEST] = [512, 1024]; // cells along an axis
const MOST_FOR_LINES = 256;
const [PROMPT, BEFORE_LINES, LONGEST] = [0.3, 0.15, 2.5]; // seconds of solving

// As many cells as the plot has pixels, in round numbers.
function screenCells() {
  const { width, height } = sizeOf(element("plot"));
  return clamp(256 * Math.ceil((Math.max(width - 80, height - 170) * devicePixelRatio) / 256), SHARP, FINEST);
}

// Two, four or eight times as many: the nearest to what is solved promptly.
function finer({ num, seconds }) {
  const doublings = clamp(Math.round(Math.log2(PROMPT / seconds) / 2), 1, 3);
  return Math.min(num * 2 ** doublings, num < SHARP ? SHARP : screenCells());
}

function gridOf(axis, places) {
  const positions = places.map((place) => scaled(axis, place));
  const middles = positions.slice(1).map((position, i) => unscaled(axis, middleOf([positions[i], position])));
  return { edges: [places[0], ...middles, places.at(-1)], slots: [...places.keys()] };
}

function equation({ symbol, name, options }, cell) {
  const number = numberOf(cell[name]);
  return options ? `${name} ${cell[name]}` : `${symbol} = ${Number.isNaN(number) ? cell[name] : formatValue(number, 10)}`;
}

async function solved(view, num, signal, grace) {
  const answer = await ask("cells", viewRequest(view, num), signal, { grace });
  const [status, values = status] = await Promise.all([answer.status, answer.values].filter(Boolean).map(unpack));
  const [x, y = ONE_ROW] = planeAxes(view).map((axis, i) => gridOf(axis, answer.places[i]));
  const variable = { ...view.variable, ...answer.scale };
  const isCurve = !view.y && !variable.kinds;
  const reading = (array) => (column, row) => array[row * x.slots.length + column];
  const shown = isCurve ? { value: reading(status), kinds: look.phases.map((kind) => ({ ...kind })) } : { value: reading(values), kinds: variable.kinds };
  const [across, up = null] = planeAxes(view).map((axis) => ({ ...axis, toScale: [-Infinity, Infinity], bands: [] }));
  return {
    variable,
    conditions: fixedInputs(view).map((input) => equation(input, view.cell)),
    x: across,
    y: up,
    ranges: view.zoom,
    cells: { x, y, status: reading(status), ...shown },
    curves: isCurve ? [{ x: answer.places[0], y: [...values] }] : null,
    warnings: [...content.opening.notes, ...answer.warnings],
    size: `${answer.places.map(({ length }) => length).join(" × ")} cells`,
    isDraft: num < SHARP / 2,
    seconds: view.model.isQuick ? 0 : answer.seconds, // a quick model is slow only while something compiles
    num,
  };
}

function firstPicture(view, signal) {
  const timer = setTimeout(() => (element("progress").textContent = "solving…"), NOTICEABLE);
  return solved(view, view.model.firstCells, signal, GRACE).finally(() => clearTimeout(timer));
}

// The `lines` or null, and the `warnings` of their search. If it fails, the cells are still right.
async function searched(view, num, signal) {
  try {
    const lines = await ask("lines", viewRequest(view, Math.min(num, MOST_FOR_LINES)), signal);
    return { lines, warnings: lines?.warnings ?? [] };
  } catch (error) {
    if (!(error instanceof Refusal || signal.aborted)) throw error;
    return { lines: null, warnings: [`No exact lines: ${error.message}`] };
  }
}

function withLines(picture, found, next) {
  const outcome = found && (found.lines ? "exact lines" : "no exact lines in this view");
  const warnings = [...new Set([...picture.warnings, ...(found?.warnings ?? [])])];
  return { ...picture, lines: found?.lines, warnings, progress: [picture.size, outcome, next].filter(Boolean).join(" · ") };
}

// Lines take longest, so their search starts beside the sharp picture, or after a slow one. Refining
// waits for it once the picture is sharp, or if the lines will fill the picture anyway.
export async function* pictures(view, signal) {
  let picture = await firstPicture(view, signal);
  let [search, found] = [null, null]; // the promise of `searched`, and what it gave
  const startSearch = (num) => (search ??= searched(view, num, signal).then((outcome) => (found = outcome)));
  for (;;) {
    const isFirst = picture.num === view.model.firstCells; // whose time may hold that of compiling
    const canRefine = picture.num < screenCells() && (isFirst || picture.seconds < LONGEST);
    if (!isFirst && picture.seconds > BEFORE_LINES) startSearch(picture.num);
    const areLinesNext = !found && (!canRefine || picture.num >= SHARP || (search && view.variable.fills));
    const next = areLinesNext ? "finding the lines…" : canRefine ? "refining…" : null;
    followPicture(picture);
    yield withLines(picture, found, next);
    if (!next) return;
    if (areLinesNext) {
      await startSearch(picture.num);
    } else {
      if (finer(picture) >= SHARP) startSearch(SHARP);
      picture = await solved(view, finer(picture), signal);
    }
    signal.throwIfAborted();
  }
}
