// The numbers of one cell, and the marks that show where it is.
//
// A readout is {headline, rows: [{name, key, title, text}]}. Where activations compete it also has
// `rivals`: {title, rows: [{key, text, colour}]}.

import { shownRanges } from "page/address.js";
import { add, addRow, element, plotFrame } from "page/page.js";
import { shareOf } from "page/ranges.js";
import * as source from "source/source.js";

// Where a cell lies in the frame, as shares of its width and its height.
export function spotOf(view, cell) {
  const [across, up = 0.5] = source.positionsOf(view, cell).map((position, i) => shareOf(shownRanges(view)[i], position));
  return [across, up].map((share) => Math.round(share * 1e6) / 1e6); // a cell on the frame is in it
}

function showRivals(rivals) {
  const table = element("rivals");
  table.replaceChildren();
  if (!rivals) return;
  add(table, "caption", { textContent: rivals.title });
  for (const { key, text, colour } of rivals.rows) addRow(table, key, text).style.setProperty("--curve", colour);
}

// Null empties it.
export function showReadout(readout) {
  const table = element("readout");
  table.replaceChildren();
  for (const { name, key, title, text } of readout?.rows ?? []) Object.assign(addRow(table, key, text), { title }).dataset.name = name;
  showRivals(readout?.rivals);
  element("readout-hint").hidden = Boolean(readout);
  // A screen reader follows the keys, and not every move of the mouse.
  element("headline").ariaLive = element("plot").matches(":focus-visible") ? "polite" : "off";
  element("headline").textContent = readout?.headline ?? "";
}

// Marks lie over the plot and are no part of it, so they move without a redraw and are never saved.
export function showMark(mark, view, cell) {
  const frame = cell && plotFrame();
  const [across, up] = frame ? spotOf(view, cell) : [];
  mark.hidden = !(across >= 0 && across <= 1 && up >= 0 && up <= 1);
  if (mark.hidden) return;
  const outer = element("plot").getBoundingClientRect();
  mark.classList.toggle("upright", !view.y);
  mark.style.left = `${frame.left - outer.left + across * frame.width}px`;
  mark.style.top = `${frame.bottom - outer.top - up * frame.height}px`;
  mark.style.height = view.y ? "" : `${frame.height}px`;
}
