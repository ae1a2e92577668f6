// The present view: changing it, drawing it, and keeping it in the browser's history.

import { fragmentFromView, shownRanges, viewFromFragment } from "page/address.js";
import { showExplanation } from "page/explanation.js";
import { drawPicture } from "page/figure.js";
import { newestOnly } from "page/newest.js";
import { Refusal, element, showParagraphs } from "page/page.js";
import { planeAxes } from "page/ranges.js";
import { showMark, showReadout } from "page/readout.js";
import * as source from "source/source.js";

export let view = viewFromFragment(location.hash);
export let picture = null; // the one on the screen, which may be of an earlier view
let cursor = null; // the cell that the pointer or the keys have reached
let asked = {}; // what the picture and the explanation were last asked for
let isKeyHeld = false;

const listeners = [];
export const onChange = (listener) => listeners.push(listener);

const plot = element("plot");
const pictureKey = (of) => fragmentFromView({ ...of, picked: false });
const inPlane = (cell) => ({ ...view.cell, ...Object.fromEntries(planeAxes(view).map(({ name }) => [name, cell[name]])) });

// The cell in the readout.
export const readCell = () => (cursor ? inPlane(cursor) : view.picked ? view.cell : null);

// What is stale is of an earlier view. It keeps its own labels, and is greyed.
const markStale = (ids, isStale) => ids.forEach((id) => element(id).classList.toggle("stale", isStale));
const OF_THE_PICTURE = ["plot", "warnings"];

function showMarks() {
  const isAligned = picture && String(picture.ranges) === String(shownRanges(view));
  showMark(element("cursor"), view, isAligned ? cursor : null);
  showMark(element("pick"), view, isAligned && view.picked ? view.cell : null);
}

async function paint(next, of) {
  picture = next;
  await drawPicture(plot, picture, of);
  markStale(OF_THE_PICTURE, pictureKey(of) !== pictureKey(view));
  showParagraphs(element("warnings"), picture.warnings ?? []);
  element("refusal").textContent = "";
  element("progress").textContent = picture.progress ?? "";
  showMarks();
}

const redraw = newestOnly(async (signal) => {
  const of = view;
  try {
    for await (const next of source.pictures(of, signal)) await paint(next, of);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (signal.aborted) return;
    const isStale = picture && plot.classList.contains("stale");
    element("refusal").textContent = error.message + (isStale ? "\nThe picture is stale: it shows the last setting solved." : "");
    element("progress").textContent = "";
  }
});

// Shows the source's answer in the element `id`, or else `refused(message)`.
function answering(id, ask, show, refused) {
  return newestOnly(async (signal) => {
    const answer = await Promise.resolve(ask(signal)).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      return refused(error.message);
    });
    await show(answer);
    if (!signal.aborted) markStale([id], false);
  });
}

const askReadout = (signal) => readCell() && source.readout(view, readCell(), signal);
const askExplanation = (signal) => (view.picked ? source.explanation(view, signal) : null);
const reread = answering("cell", askReadout, showReadout, () => null);
const explain = answering("explanation", askExplanation, showExplanation, (message) => ({ notes: [message] }));

function draw() {
  const wanted = { picture: pictureKey(view), pick: view.picked && fragmentFromView({ ...view, zoom: null }) };
  for (const listener of listeners) listener();
  showMarks();
  if (wanted.picture !== asked.picture) {
    markStale([...OF_THE_PICTURE, "cell"], true);
    redraw();
  }
  if (wanted.pick !== asked.pick) {
    markStale(["explanation"], true);
    explain();
  }
  asked = wanted;
  reread();
}

export function drawAfresh() {
  asked = {};
  draw();
}

export function point(cell) {
  cursor = cell;
  showMarks();
  reread();
}

// Browsers limit how often the address may change, so a key that is held counts once.
export function remember(how = "pushState") {
  const fragment = fragmentFromView(view);
  if (!isKeyHeld && fragment !== fragmentFromView(viewFromFragment(location.hash))) history[how](null, "", fragment);
}

// A step of a drag: the address follows only at its end.
export function preview(changes) {
  const before = view;
  view = source.settled({ ...view, notice: "", ...changes });
  if (view.x.name !== before.x.name || view.y?.name !== before.y?.name) cursor = null;
  draw();
}

export function change(changes, how) {
  preview(changes);
  remember(how);
}

addEventListener("keydown", (event) => (isKeyHeld = event.repeat), { capture: true });
for (const release of ["keyup", "blur"]) {
  addEventListener(release, () => {
    const wasHeld = isKeyHeld;
    isKeyHeld = false;
    if (wasHeld) remember();
  });
}
addEventListener("hashchange", () => {
  [view, cursor] = [viewFromFragment(location.hash), null];
  draw();
});
