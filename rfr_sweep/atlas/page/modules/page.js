// What Python wrote into the page, and small helpers. Text only ever goes into the page as text.

export const element = (id) => document.getElementById(id);
export const content = JSON.parse(element("content").textContent);
export const { look } = content; // the colours and marks that the figures have too

// The numbers of the two phases that hold no optimum.
export const NOT_COMPUTED = 0;
export const UNDEFINED = 4;
export const isGap = (status) => status === NOT_COMPUTED || status === UNDEFINED;
export const BETWEEN = -1; // the slot between a band for 0 or ∞ and the rest of its axis

export const named = (list, name) => list.find((item) => item.name === name);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const leastBy = (items, size) => items.reduce((best, item) => (size(item) < size(best) ? item : best));
export const sizeOf = (box) => ({ width: box.clientWidth, height: box.clientHeight });
export const plotFrame = () => element("plot").querySelector(".nsewdrag")?.getBoundingClientRect();

export function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

export function addRow(table, key, text) {
  const row = add(table, "tr");
  add(row, "th", { textContent: key });
  add(row, "td", { textContent: text });
  return row;
}

export function showParagraphs(parent, texts) {
  parent.replaceChildren();
  for (const text of texts) add(parent, "p", { textContent: text });
}

// What a source throws when it has no answer. The message is for the reader.
export class Refusal extends Error {}
