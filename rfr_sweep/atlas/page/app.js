// The controls, and the page's start.

const SAVED_SIZE = { width: 820, height: 720 };

function addSlider(axis) {
  const label = add(element("sliders"), "label", { title: axis.title });
  add(label, "output", { ariaHidden: "true" }); // the slider itself announces its value
  const slider = add(label, "input", { type: "range", name: axis.name, max: axis.kept.length - 1, ariaLabel: axis.title });
  slider.oninput = () => {
    view = { ...view, cell: new Map(view.cell).set(axis, axis.kept[slider.valueAsNumber]) };
    draw();
  };
  slider.onchange = () => remember(); // one drag is one step back
}

function showSliders() {
  const axes = sliderAxes(view).filter(({ kept }) => kept.length > 1);
  const sliders = element("sliders").getElementsByTagName("input");
  if (String([...sliders].map(({ name }) => name)) !== String(axes.map(({ name }) => name))) {
    element("sliders").replaceChildren();
    axes.forEach(addSlider);
  }
  for (const [i, axis] of axes.entries()) {
    sliders[i].value = axis.kept.indexOf(view.cell.get(axis));
    sliders[i].ariaValueText = sliders[i].previousSibling.textContent = equation(axis, view.cell.get(axis));
  }
}

function showControls() {
  element("variable").value = view.variable.name;
  element("x").value = view.x.name;
  element("y").value = view.y?.name ?? "";
  element("fit-colours").checked = view.fitsColours;
  element("fit-colours").parentNode.hidden = !view.y || Boolean(view.variable.kinds);
  showSliders();
}

// Choosing the axis that the other role has swaps the two.
function chooseAxis(role, other) {
  const axis = named(atlas.axes, element(role).value) ?? null;
  const changes = { [role]: axis, zoom: null };
  if (axis === view[other]) changes[other] = view[role] ?? atlas.axes.find((spare) => spare !== axis);
  cursor = null;
  change(changes);
}

function save(format) {
  const options = { format, filename: view.variable.name, ...SAVED_SIZE, scale: format === "png" ? 3 : 1 };
  return Plotly.downloadImage(mainFigure(view, SAVED_SIZE), options);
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

function listenToControls() {
  element("variable").onchange = (event) => change({ variable: named(atlas.variables, event.target.value) });
  element("x").onchange = () => chooseAxis("x", "y");
  element("y").onchange = () => chooseAxis("y", "x");
  element("fit-colours").onchange = (event) => change({ fitsColours: event.target.checked });
  element("zoom-in").onclick = () => zoomBy(1 / 2);
  element("zoom-out").onclick = () => zoomBy(2);
  element("reset").onclick = resetZoom;
  element("clear-pick").onclick = () => {
    element("plot").focus({ preventScroll: true }); // the button is about to go
    clearPick();
  };
  for (const format of ["png", "svg"]) element(`save-${format}`).onclick = () => save(format);
}

fillPage();
listenToControls();
await draw();
listenToPlot(element("plot"));
addEventListener("resize", draw);
