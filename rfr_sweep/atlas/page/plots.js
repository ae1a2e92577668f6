// Plotly figures: of a view, and of the activation of one cell.

const FRAME = { showline: true, mirror: true, linecolor: INK, ticks: "outside", showgrid: false, zeroline: false };
const PLOT_OPTIONS = { displayModeBar: false, doubleClick: false, showTips: false, showAxisRangeEntryBoxes: false };
const LINE_HEIGHT = 1.3; // Plotly's, in font sizes

function captionOf(view, hasLines) {
  const fixed = sliderAxes(view).filter((axis) => axis !== overlaidAxis(view));
  const phrases = [...atlas.conditions, ...fixed.map((axis) => equation(axis, view.cell.get(axis)))];
  if (phase && !hasLines) phrases.push("no exact lines in this view");
  return phrases.map((phrase, i) => (i < phrases.length - 1 ? `${phrase},  ` : phrase));
}

function heading(view, hasLines, width) {
  const [size, captionSize] = width < NARROW ? [15, 12] : [18, 13];
  const lines = wrapped([view.variable.title], width - 16, size);
  const caption = wrapped(captionOf(view, hasLines), width - 16, captionSize);
  const subtitle = { text: caption.join("<br>"), font: { size: captionSize } };
  // Plotly anchors a title of several lines by its first line's foot, and one of one line by its head.
  const pad = { t: 10 + (lines.length > 1 ? 0.7 * size : 0) };
  return {
    title: { text: lines.join("<br>"), font: { size }, subtitle, y: 1, yanchor: "top", pad },
    margin: { t: 30 + LINE_HEIGHT * (size * lines.length + captionSize * caption.length), r: 16, b: 50, l: 50 },
  };
}

function axisLayout(view, axis, range, pixels) {
  const title = wrappedTitle(alongT(view) ? "t" : axis.title, pixels - 110, pixels < NARROW ? 13 : 15);
  const layout = { ...FRAME, title: { ...title, standoff: 8 }, range, automargin: true };
  if (alongT(view)) return layout;
  return { ...layout, ...ticksOf(axis, view.zoom && range, pixels), type: axis.log ? "log" : "linear" };
}

function heightLayout({ logCurves, symbol, curveRange }) {
  return {
    ...FRAME,
    ...(curveRange ? { range: [...curveRange] } : {}),
    tickmode: "auto",
    nticks: 5,
    tickformat: "~g",
    minorloglabels: "complete",
    title: { text: plain(symbol) },
    type: logCurves ? "log" : "linear",
    overlaying: "y",
    automargin: true,
    fixedrange: true,
  };
}

function mainFigure(view, { width, height }) {
  const scale = view.y && !view.variable.kinds ? colourScale(view) : null;
  const cells = scale ? valueTraces(view, scale, width) : isCurve(view) ? curveTraces(view) : kindTraces(view);
  const [lines, [across, up]] = [linesOf(view), shownRanges(view)];
  const layout = {
    ...heading(view, Boolean(lines), width),
    width,
    height,
    font: width < NARROW ? { ...FONT, size: 12 } : FONT,
    legend: { orientation: "h", x: 0.5, xref: "container", xanchor: "center", y: 0, yref: "container", yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    showlegend: true,
    shapes: [...gapShapes(view.x, "x", "y"), ...gapShapes(view.y, "y", "x"), ...(scale ? overflowArrows(scale) : [])],
    hovermode: false,
    xaxis: axisLayout(view, view.x, across, width),
    yaxis: view.y ? axisLayout(view, view.y, up, height) : { visible: false, range: [0, 1], fixedrange: true },
  };
  if (isCurve(view)) layout.yaxis2 = heightLayout(view.variable);
  return { data: [...cells, ...lineTraces(view, lines ?? [], Boolean(scale))], layout, config: PLOT_OPTIONS };
}

function activationFigure(mu1, muStar, cell, { width, height }) {
  const { x, curvatures, axis: sphere } = atlas.activation;
  const curvature = curvatures[cell.get(named(atlas.axes, sphere)) ?? 0];
  const optimal = x.map((value) => mu1 * value + muStar * curvature * (value * value - 1));
  const line = (name, y, style) => ({ type: "scatter", mode: "lines", name, x, y, line: style });
  const axis = { ...FRAME, zeroline: true, zerolinecolor: "#ccc" };
  return {
    data: [
      line("optimal", optimal, { color: atlas.curveColours[0], width: 2.5 }),
      line("ReLU", x.map((value) => Math.max(value, 0)), { color: atlas.curveColours[1], dash: "dot" }),
    ],
    layout: {
      width,
      height,
      font: { ...FONT, size: 12 },
      margin: { t: 28, r: 6, b: 26, l: 34 },
      paper_bgcolor: "rgba(0,0,0,0)",
      legend: { orientation: "h", x: 0.5, xanchor: "center", y: 1, yanchor: "bottom" },
      xaxis: axis,
      yaxis: { ...axis, automargin: true },
    },
    config: { staticPlot: true },
  };
}
