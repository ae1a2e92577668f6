// The controls. Text from the store only ever goes into the page as text.

const PLOT_OPTIONS = { displayModeBar: false, responsive: true, doubleClick: false, showTips: false };
const element = (id) => document.getElementById(id);

let view = viewFromFragment(location.hash);

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addRow(table, key, text) {
  const row = add(table, "tr");
  add(row, "th", { textContent: key });
  add(row, "td", { textContent: text });
  return row;
}

function showReadout(cell) {
  const table = element("readout");
  table.replaceChildren();
  element("readout-hint").hidden = true;
  for (const axis of atlas.axes) {
    const key = axis.keys[cell.get(axis)];
    const text = Number.isNaN(Number(key)) ? axis.labels[cell.get(axis)] : formatValue(Number(key));
    addRow(table, axis.symbol, text).dataset.name = axis.name;
  }
  for (const variable of atlas.variables) {
    const row = addRow(table, variable.name.replaceAll("_", " "), valueText(variable, cell));
    if (/^(mu|d_|alpha|beta)/.test(variable.name)) row.firstChild.textContent = variable.symbol;
    row.dataset.name = variable.name;
    row.title = variable.title;
  }
}

async function showActivation() {
  const [mu1, muStar] = ["mu1", "mu_star"].map((name) => named(atlas.variables, name).values[offset(view.cell)]);
  const drawable = view.picked && Number.isFinite(mu1 + muStar);
  const place = [view.x, view.y].filter(Boolean).map((axis) => equation(axis, view.cell.get(axis))).join(", ");
  let note = `At ${place}: the smoothest σ with μ₁ = ${formatValue(mu1)} and μ★ = ${formatValue(muStar)}.`;
  if (!view.picked) note = "Click a cell to draw its activation.";
  else if (mu1 === Infinity) note = `At ${place} the optimum is linear, and its slope grows without bound.`;
  else if (!drawable) note = `At ${place} the optimum is ${atlas.phases[atlas.status[offset(view.cell)]].label}.`;
  element("activation-note").textContent = note;
  element("activation").hidden = !drawable;
  if (drawable) await Plotly.react("activation", { ...activationFigure(mu1, muStar), config: PLOT_OPTIONS });
}

async function draw() {
  delete document.body.dataset.drawn;
  await Plotly.react("plot", { ...mainFigure(view, element("plot").clientWidth), config: PLOT_OPTIONS });
  if (atlas.activation) await showActivation();
  if (view.picked) showReadout(view.cell);
  document.body.dataset.drawn = "";
}

function remember() {
  history.replaceState(null, "", fragmentFromView(view));
}

function change(changes) {
  Object.assign(view, changes);
  remember();
  return draw();
}

function showControls() {
  element("variable").value = view.variable.name;
  element("x").value = view.x.name;
  element("y").value = view.y?.name ?? "";
  element("sliders").replaceChildren();
  for (const axis of sliderAxes(view).filter(({ keys }) => keys.length > 1)) {
    const label = add(element("sliders"), "label", { title: axis.title });
    const shown = add(label, "output", { textContent: equation(axis, view.cell.get(axis)) });
    const range = { type: "range", name: axis.name, max: axis.keys.length - 1, ariaLabel: axis.title };
    const slider = add(label, "input", { ...range, value: view.cell.get(axis) });
    slider.oninput = () => {
      view.cell.set(axis, slider.valueAsNumber);
      shown.textContent = equation(axis, slider.valueAsNumber);
      draw();
    };
    slider.onchange = remember; // browsers limit how often the address may change
  }
}

// Choosing the axis that the other role has swaps the two.
function chooseAxis(role, other) {
  const axis = named(atlas.axes, element(role).value) ?? null;
  const changes = { [role]: axis, zoom: null };
  if (axis === view[other]) changes[other] = view[role] ?? atlas.axes.find((spare) => spare !== axis);
  change(changes);
  showControls();
}

function cellAt({ points: [point] }) {
  const [row, column] = Array.isArray(point.pointIndex) ? point.pointIndex : [0, point.pointIndex];
  const cell = new Map(view.cell).set(view.x, view.x.slots[column]);
  if (view.y) cell.set(view.y, view.y.slots[row]);
  return [...cell.values()].includes(GAP) ? null : cell;
}

function listenToPlot(plot) {
  plot.on("plotly_hover", (event) => cellAt(event) && showReadout(cellAt(event)));
  plot.on("plotly_unhover", () => view.picked && showReadout(view.cell));
  plot.on("plotly_click", (event) => cellAt(event) && change({ cell: cellAt(event), picked: true }));
  plot.on("plotly_doubleclick", () => change({ zoom: null }));
  plot.on("plotly_relayout", (changed) => {
    if (!Object.keys(changed).some((key) => key.includes("range"))) return;
    change({ zoom: [...plot.layout.xaxis.range, ...plot.layout.yaxis.range] });
  });
}

function fillPage() {
  // The store's names fit in a menu. The plot spells them out.
  for (const { name, title } of atlas.variables) add(element("variable"), "option", { value: name, text: name, title });
  for (const { name, symbol, title } of atlas.axes) {
    let text = symbol === name ? name : `${name} (${symbol})`;
    if (name === "node" && named(atlas.variables, "t")) text = "t (by node)";
    for (const role of ["x", "y"]) add(element(role), "option", { value: name, text, title });
  }
  element("y").add(new Option("none (a curve)", ""));
  element("y").disabled = atlas.axes.length === 1;
  element("activation-section").hidden = !atlas.activation;
  for (const note of atlas.notes) add(element("notes"), "p", { textContent: note });
  for (const [heading, rows] of atlas.sections) {
    add(element("about"), "h2", { textContent: heading });
    const table = add(element("about"), "table");
    for (const [key, text] of rows) addRow(table, key, text);
  }
}

fillPage();
showControls();
element("variable").onchange = (event) => {
  change({ variable: named(atlas.variables, event.target.value) });
  showControls();
};
element("x").onchange = () => chooseAxis("x", "y");
element("y").onchange = () => chooseAxis("y", "x");
for (const format of ["png", "svg"]) {
  const size = { ...SAVED_SIZE, scale: format === "png" ? 3 : 1 };
  element(`save-${format}`).onclick = () => Plotly.downloadImage("plot", { format, filename: view.variable.name, ...size });
}
window.onhashchange = () => {
  view = viewFromFragment(location.hash);
  showControls();
  draw();
};
await draw();
listenToPlot(element("plot"));
