// The exact boundaries and their special points, with the marks that the figures have.
//
// A picture's `lines` are {paths, regions}, or null. `paths` has for each kind of line or point a list
// of [x, y], with [null, null] between two lines. On a curve the lines are uprights, from y = 0 to 1.
// A region is {phase, regime, rings}: its kind on a map of phases and on a staircase, its outline, and its holes.

import { look } from "page/page.js";

const WIDTH = 1.6; // pixels

function lookOf(kind) {
  if (kind in look.dots) {
    const { face, edge, size } = look.dots[kind];
    const marker = { size: 1.25 * size * WIDTH, color: face, line: { color: edge, width: 1.2 } };
    return { name: `${kind} point`, mode: "markers", marker };
  }
  const dash = look.dashes[kind].map((length) => `${length * WIDTH}px`).join(",");
  return { name: kind, mode: "lines", line: { color: look.ink, width: WIDTH, ...(dash && { dash }) } };
}

// On a colour scale a halo sets the lines off.
export function lineTraces({ lines, cells }) {
  const kinds = [...Object.keys(look.dashes), ...Object.keys(look.dots)].filter((kind) => lines?.paths[kind]?.length);
  const traces = kinds.map((kind) => ({ x: lines.paths[kind].map(([x]) => x), y: lines.paths[kind].map(([, y]) => y), ...lookOf(kind) }));
  const halo = { name: "halo", line: { color: "white", width: 2 * WIDTH }, opacity: 0.8, showlegend: false };
  return [...traces.filter(({ line }) => line && !cells.kinds).map((trace) => ({ ...trace, ...halo })), ...traces];
}
