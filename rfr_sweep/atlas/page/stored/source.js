// The source of an atlas's page: the cells that the page itself holds. page/sources.js lists what a source exports.

import { content, element } from "page/page.js";

export { cellAt, nearestCell, positionsOf, stepped } from "source/places.js";
export { pictures } from "source/pictures.js";
export { explanation, readout } from "source/readout.js";
export { fieldsOf, menus, settled, sliders, viewOf, wholeRanges } from "source/views.js";

export const windows = () => [];
export const saves = ["png", "svg"].map((id) => ({ id, text: `Save ${id.toUpperCase()}`, title: "The plot as it is shown" }));

export function start() {
  element("explanation").hidden = !content.activation;
}
