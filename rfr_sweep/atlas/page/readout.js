// What the page says of one cell. Text from the store only ever goes into the page as text.

const sizeOf = (box) => ({ width: box.clientWidth, height: box.clientHeight });

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addRow(table, key, text) {
  const row = add(table, "tr");
  add(row, "th", { textContent: key });
  add(row, "td", { textContent: text });
  return row;
}

function coordinateText(axis, index) {
  axis.texts ??= axis.keys.every((key) => Number.isFinite(Number(key)) || key === "inf")
    ? formatValues(axis.keys.map((key) => (key === "inf" ? Infinity : Number(key))))
    : axis.labels;
  return axis.texts[index];
}

const placeText = (view, cell) => planeAxes(view).map((axis) => equation(axis, cell.get(axis))).join(", ");

// Every activation's value: of the curves that are overlaid, or of what decides the winner.
function showRivals(view, cell) {
  const [table, axis] = [element("rivals"), atlas.axes.find(({ colours }) => colours)];
  const variable = overlaidAxis(view) ? view.variable : named(atlas.variables, view.variable.score);
  table.replaceChildren();
  if (!cell || !variable) return;
  add(table, "caption", { textContent: variable.title });
  for (const index of axis.kept) {
    const row = addRow(table, axis.labels[index], valueText(variable, new Map(cell).set(axis, index)));
    row.style.setProperty("--curve", axis.colours[index]);
  }
}

// `cell` is null for an empty readout.
function showReadout(cell) {
  const table = element("readout");
  table.replaceChildren();
  element("readout-hint").hidden = Boolean(cell);
  if (!cell) return;
  for (const axis of atlas.axes) addRow(table, axis.symbol, coordinateText(axis, cell.get(axis))).dataset.name = axis.name;
  for (const variable of atlas.variables) {
    const key = /^(mu|d_|alpha|beta)/.test(variable.name) ? variable.symbol : variable.name.replaceAll("_", " ");
    Object.assign(addRow(table, key, valueText(variable, cell)), { title: variable.title }).dataset.name = variable.name;
  }
}

function activationNote(view, mu1, muStar) {
  const [place, status] = [placeText(view, view.cell), valueAt(atlas.status, view.cell)];
  const moments = () => `μ₁ = ${formatValue(mu1)} and μ★ = ${formatValue(muStar)}`;
  if (!view.picked) return "Pick a cell to draw its activation.";
  if (Number.isFinite(mu1 + muStar)) return `At ${place}: the smoothest σ with ${moments()}.`;
  if (mu1 === Infinity && muStar === 0) return `At ${place} the optimum is linear, and its slope grows without bound.`;
  if (mu1 + muStar === Infinity) return `At ${place} the optimum is a limit, with ${moments()}.`;
  return `At ${place} the optimum is ${atlas.phases[status].label}.`;
}

async function showActivation(view) {
  const [mu1, muStar] = ["mu1", "mu_star"].map((name) => valueAt(named(atlas.variables, name), view.cell));
  const box = element("activation");
  element("activation-note").textContent = activationNote(view, mu1, muStar);
  box.hidden = !(view.picked && Number.isFinite(mu1 + muStar));
  if (!box.hidden) await Plotly.react(box, activationFigure(mu1, muStar, view.cell, sizeOf(box)));
}

// Marks lie over the plot and are no part of it, so they move without a redraw and are never saved.
function showMark(mark, view, cell) {
  const frame = plotFrame();
  const [across, up = 0.5] = planeAxes(view).map((axis, i) => {
    const [low, high] = shownRanges(view)[i];
    return cell ? (positionOf(view, axis, cell.get(axis)) - low) / (high - low) : NaN;
  });
  mark.hidden = !(frame && across >= 0 && across <= 1 && up >= 0 && up <= 1);
  if (mark.hidden) return;
  const outer = element("plot").getBoundingClientRect();
  mark.classList.toggle("upright", !view.y);
  mark.style.left = `${frame.left - outer.left + across * frame.width}px`;
  mark.style.top = `${frame.bottom - outer.top - up * frame.height}px`;
  mark.style.height = view.y ? "" : `${frame.height}px`;
}

const plotFrame = () => element("plot").querySelector(".nsewdrag")?.getBoundingClientRect();
