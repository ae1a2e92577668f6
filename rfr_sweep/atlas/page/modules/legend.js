// The legend on the screen. Plotly's gives each entry the width of the longest, which takes a phone's
// plot four rows and moves the frame whenever the lines arrive. Saved pictures have Plotly's.

import { add, element } from "page/page.js";

const SYMBOLS = { "triangle-up": "▲", "triangle-down": "▼", "triangle-up-open": "△", "triangle-down-open": "▽" };
const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

// The properties of an element that looks like the trace.
function sampleOf({ type, mode, marker, line, opacity = 1 }) {
  if (type === "bar") return { className: marker.pattern ? "swatch hatched" : "swatch", style: `background-color: ${marker.color}; opacity: ${opacity}` };
  if (mode === "markers" && marker.symbol) return { textContent: SYMBOLS[marker.symbol], style: `color: ${marker.color}` };
  if (!line) return { className: "dot", style: `background-color: ${marker.color}` };
  return { className: "stroke", style: `border-top: ${line.width}px ${line.dash ? "dashed" : "solid"} ${line.color}` };
}

// Returns the height that it takes.
export function showLegend(traces) {
  const legend = element("legend");
  legend.replaceChildren();
  for (const trace of traces.filter(({ showlegend }) => showlegend !== false)) {
    const entry = add(legend, "span");
    add(entry, "i", sampleOf(trace));
    entry.append(trace.name.replace(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity]));
  }
  return legend.offsetHeight;
}
