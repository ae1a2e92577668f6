// The Plotly figure of a picture. A picture carries its own labels, so it never shows under others.
//
// A picture has:
//   variable    its name, symbol and title, and either `kinds` or a scale, as content.py gives them
//   conditions  the phrases of its caption
//   x, y        the axes, with their titles and what labels.js needs for ticks. A curve has no y.
//   ranges      what is in sight of each
//   cells       as cells.js takes them. Behind a curve they are the shading.
//   curves      as curves.js takes them, or null
//   lines       as lines.js takes them
//   progress, warnings    text to show beside it, if any

import { cellLayers } from "page/cells.js";
import { curveTraces, heightAxis } from "page/curves.js";
import { FONT, NARROW, ticksOf, wrapped, wrappedTitle } from "page/labels.js";
import { showLegend } from "page/legend.js";
import { lineTraces } from "page/lines.js";
import { BETWEEN, element, look, plotFrame, sizeOf } from "page/page.js";

export const FRAME = { showline: true, mirror: true, linecolor: look.ink, ticks: "outside", showgrid: false, zeroline: false };
const LINE_HEIGHT = 1.3; // Plotly's, in font sizes
const LEGEND = { orientation: "h", x: 0.5, xref: "container", xanchor: "center", y: 0, yref: "container", yanchor: "bottom" };
const SEE_THROUGH = { paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)" };
const FILLS_FRAME = { xref: "x domain", yref: "y domain", x: 0, y: 1, sizex: 1, sizey: 1, sizing: "stretch", layer: "below" };
const SAVED = { width: 820, height: 720, scale: 3 };

function heading({ variable, conditions }, width) {
  const [size, captionSize] = width < NARROW ? [14, 11] : [18, 13];
  const lines = wrapped([variable.title], width - 16, size);
  const phrases = conditions.map((phrase, i) => (i < conditions.length - 1 ? `${phrase},  ` : phrase));
  const caption = wrapped(phrases, width - 16, captionSize);
  const subtitle = { text: caption.join("<br>"), font: { size: captionSize } };
  // Plotly anchors a title of several lines by its first line's foot, and one of one line by its head.
  const pad = { t: 8 + (lines.length > 1 ? 0.7 * size : 0) };
  return {
    title: { text: lines.join("<br>"), font: { size }, subtitle, y: 1, yanchor: "top", pad },
    top: (width < NARROW ? 20 : 28) + LINE_HEIGHT * (size * lines.length + captionSize * caption.length),
  };
}

function axisLayout(axis, range, isZoomed, pixels, isAcross = false) {
  const title = wrappedTitle(axis.title, pixels - 110, pixels < NARROW ? 12 : 15);
  const layout = { ...FRAME, title: { ...title, standoff: 6 }, range: [...range], automargin: true };
  return { ...layout, ...ticksOf(axis, range, isZoomed, pixels, isAcross), type: axis.log ? "log" : "linear" };
}

// The bars that set the bands for 0 and ∞ apart.
function bandBars(axis, along, across) {
  return (axis?.slots ?? []).flatMap((slot, i) => slot !== BETWEEN ? [] : {
    type: "rect",
    [`${along}0`]: axis.edges[i],
    [`${along}1`]: axis.edges[i + 1],
    [`${across}ref`]: "paper",
    [`${across}0`]: 0,
    [`${across}1`]: 1,
    fillcolor: look.gapColour,
    line: { width: 0 },
  });
}

// The cells are painted with `sharpness` pixels for each of the figure's. `legendRoom(traces)` is the
// height to leave free at the bottom.
function figureOf(picture, view, { width, height }, sharpness, legendRoom) {
  const { x, y, ranges, curves } = picture;
  const cells = cellLayers(picture, view, { width, height }, sharpness);
  const data = [...(curves ? curveTraces(picture) : []), ...cells.traces, ...lineTraces(picture)];
  const [{ title, top }, isNarrow] = [heading(picture, width), width < NARROW];
  const layout = {
    title,
    width,
    height,
    // Room for the usual ticks, so that the frame stands still while the picture changes.
    margin: { t: top, r: isNarrow ? 18 : 26, b: (isNarrow ? 44 : 54) + legendRoom(data), l: isNarrow ? 54 : 78 },
    font: isNarrow ? { ...FONT, size: 11 } : FONT,
    showlegend: false,
    shapes: [...bandBars(x, "x", "y"), ...bandBars(y, "y", "x"), ...cells.shapes],
    hovermode: false,
    dragmode: false,
    xaxis: axisLayout(x, ranges[0], Boolean(view.zoom), width, true),
    yaxis: y ? axisLayout(y, ranges[1], Boolean(view.zoom), height) : { visible: false, range: [0, 1] },
    ...(curves && { yaxis2: { ...FRAME, ...heightAxis(picture, view) } }),
  };
  return { data, layout, backdrop: cells.backdrop };
}

function fillCanvas(canvas, pixels) {
  Object.assign(canvas, { width: pixels.width, height: pixels.height }).getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}

// The backdrop goes on one canvas. As images, the browser would keep a copy of each picture of a drag.
export async function drawPicture(plot, picture, view) {
  const { data, layout, backdrop } = figureOf(picture, view, sizeOf(plot), devicePixelRatio, showLegend);
  await Plotly.react(plot, data, { ...layout, ...SEE_THROUGH }, { displayModeBar: false });
  const [frame, outer] = [plotFrame(), plot.getBoundingClientRect()];
  Object.assign(fillCanvas(element("backdrop"), backdrop.pixels).style, {
    left: `${frame.left - outer.left}px`,
    top: `${frame.top - outer.top}px`,
    width: `${frame.width}px`,
    height: `${frame.height}px`,
    opacity: backdrop.opacity,
  });
}

export function savePicture(picture, view, format) {
  const { data, layout, backdrop } = figureOf(picture, view, SAVED, SAVED.scale, () => 0);
  const source = fillCanvas(document.createElement("canvas"), backdrop.pixels).toDataURL();
  const images = [{ ...FILLS_FRAME, source, opacity: backdrop.opacity }];
  const figure = { data, layout: { ...layout, images, showlegend: true, legend: LEGEND } };
  return Plotly.downloadImage(figure, { ...SAVED, format, filename: picture.variable.name, scale: format === "png" ? SAVED.scale : 1 });
}
