// The present view: changing it, drawing it, and keeping it in the browser's history.

let view = viewFromFragment(location.hash);
let cursor = null; // the cell that the pointer or the keys have reached, by its place in the plane
let drawing = null; // the promise of the drawing that is under way
let drawnFigure = null; // what the plot was last drawn from
let isKeyHeld = false;

const inPlane = (cell) => new Map([...view.cell, ...planeAxes(view).map((axis) => [axis, cell.get(axis)])]);
const readCell = () => (cursor ? inPlane(cursor) : view.picked ? view.cell : null);

function showCell() {
  showReadout(readCell());
  showRivals(view, readCell());
  showMark(element("cursor"), view, cursor);
  showMark(element("pick"), view, view.picked ? view.cell : null);
  element("clear-pick").hidden = !view.picked;
}

function point(cell) {
  cursor = cell;
  showCell();
}

// A large map is slow to draw, so a pick does not redraw it, and a slider skips the views between.
async function drawLatest() {
  await new Promise((resolve) => setTimeout(resolve));
  drawing = null;
  const size = sizeOf(element("plot"));
  const figure = JSON.stringify([fragmentFromView({ ...view, picked: false }), size]);
  if (figure !== drawnFigure) await Plotly.react("plot", mainFigure(view, size));
  drawnFigure = figure;
  if (atlas.activation) await showActivation(view);
  showCell();
  if (!drawing) document.body.dataset.drawn = "";
}

function draw() {
  delete document.body.dataset.drawn;
  showCell();
  showControls();
  return (drawing ??= drawLatest());
}

// Browsers limit how often the address may change, so a key that is held counts once.
function remember(how = "pushState") {
  const fragment = fragmentFromView(view);
  if (!isKeyHeld && fragment !== fragmentFromView(viewFromFragment(location.hash))) history[how](null, "", fragment);
}

function change(changes, how) {
  view = settled({ ...view, ...changes });
  remember(how);
  draw();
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
