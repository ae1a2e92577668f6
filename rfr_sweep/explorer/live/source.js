// The source of the explorer's page: a server that solves each view. page/sources.js lists what a source exports.

export { menus, sliders, windows } from "source/controls.js";
export { saves } from "source/exports.js";
export { cellAt, nearestCell, positionsOf, stepped } from "source/lattice.js";
export { pictures } from "source/pictures.js";
export { explanation, readout } from "source/readout.js";
export { watchServer as start } from "source/server.js";
export { fieldsOf, settled, viewOf, wholeRanges } from "source/views.js";
