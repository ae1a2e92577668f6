// The mouse, a finger and the keys on the plot. Plotly handles only the dragging of a zoom box.

const LEAST_DRAG = 8; // pixels. Plotly zooms from here on.
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

function cellUnder({ clientX, clientY }) {
  const frame = plotFrame();
  const shares = [(clientX - frame.left) / frame.width, (frame.bottom - clientY) / frame.height];
  if (!shares.every((share) => share >= 0 && share <= 1)) return null;
  return cellAt(view, shownRanges(view).map(([low, high], i) => low + shares[i] * (high - low)));
}

function isInSight(cell) {
  return planeAxes(view).every((axis, i) => {
    const [position, [low, high]] = [positionOf(view, axis, cell.get(axis)), shownRanges(view)[i]];
    return position >= low && position <= high;
  });
}

// Where the keys and the zoom buttons start from.
function focusCell() {
  if (readCell() && isInSight(readCell())) return readCell();
  const middles = shownRanges(view).map(([low, high]) => (low + high) / 2);
  return inPlane(new Map(planeAxes(view).map((axis, i) => [axis, nearestTo(view, axis, middles[i])])));
}

const zoomBy = (factor) => change({ zoom: zoomAbout(view, focusCell(), factor) });
const resetZoom = () => change({ zoom: null });

function clearPick() {
  cursor = null;
  change({ picked: false });
}

function pick(cell) {
  cursor = null;
  change({ cell, picked: true });
  const isBelow = element("cell").getBoundingClientRect().top >= element("plot").getBoundingClientRect().bottom;
  if (isBelow) element("cell").scrollIntoView({ block: "nearest" });
}

function move(steps, length) {
  const cell = new Map(focusCell());
  for (const [i, axis] of planeAxes(view).entries()) {
    const from = axis.kept.indexOf(nearestKept(axis, cell.get(axis)));
    cell.set(axis, axis.kept[clamp(from + steps[i] * length, 0, axis.kept.length - 1)]);
  }
  point(cell);
  if (view.zoom && !isInSight(cell)) change({ zoom: zoomAbout(view, cell, 1) });
}

function actionOf({ key, shiftKey }) {
  if (key in MOVES) return () => move(MOVES[key], shiftKey ? 10 : 1);
  if (key === "Enter" || key === " ") return () => pick(focusCell());
  if (key === "+" || key === "=") return () => zoomBy(1 / 2);
  if (key === "-") return () => zoomBy(2);
  return { 0: resetZoom, Escape: clearPick }[key];
}

function onKey(event) {
  const action = actionOf(event);
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
  const cell = readCell();
  element("announcement").textContent = cell ? `${placeText(view, cell)}: ${valueText(view.variable, cell)}` : "";
}

// The browser counts clicks by when they were made, and Plotly by when it gets round to them, which
// fails on a busy machine. So the first click picks at once, and a second takes that back.
function listenForClicks(plot) {
  let [press, before] = [null, null];
  plot.addEventListener("mousedown", (event) => (press = event.button === 0 ? event : null), { capture: true });
  addEventListener("mouseup", (event) => {
    const down = press;
    press = null;
    if (!down || Math.max(Math.abs(event.clientX - down.clientX), Math.abs(event.clientY - down.clientY)) >= LEAST_DRAG) return;
    plot.focus({ preventScroll: true });
    if (down.detail > 1 && (before?.zoom || before?.picked)) {
      const how = before.fragment === location.hash ? "pushState" : "replaceState";
      return change({ cell: before.cell, picked: before.picked, zoom: null }, how);
    }
    before = { ...view, fragment: location.hash };
    if (cellUnder(down)) pick(cellUnder(down));
  });
}

function listenToPlot(plot) {
  listenForClicks(plot);
  // Kept from Plotly, a touch scrolls the page, and a tap arrives as a click.
  plot.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
  // Without a pick the last cell stays in the readout, and follows the sliders.
  const leave = () => view.picked && point(null);
  plot.addEventListener("mousemove", (event) => (cellUnder(event) ? point(cellUnder(event)) : leave()));
  plot.addEventListener("mouseleave", leave);
  plot.addEventListener("focus", () => plot.matches(":focus-visible") && point(focusCell()));
  plot.addEventListener("keydown", onKey);
  plot.on("plotly_relayout", (changed) => {
    if (!Object.keys(changed).some((key) => key.includes("range"))) return;
    const zoom = [...plot.layout.xaxis.range, ...plot.layout.yaxis.range];
    drawnFigure = null;
    change({ zoom: isZoom(zoom) ? zoom : view.zoom });
  });
}
