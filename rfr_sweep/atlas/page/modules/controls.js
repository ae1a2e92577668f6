// The menus, sliders and buttons.
//
// A source describes them, and each function here returns the changes to the view:
//   menu    {id, title, options: [{value, text, title}], value, choose(value)}
//   slider  {name, symbol, title, meaning, text, position, last, slide(position)}. It has type(text) if a
//           value can be typed, and `instead`, {name, symbol, title, choose()}, if another input can stand for it.
//   window  {role, symbol, title, ends, log, type(end, text), scale(log)}: the stretch of an axis in sight
// A way to save is {id, text, title}, with save(view), or else the id is a format for the plot as it is seen.

import { savePicture } from "page/figure.js";
import { clearPick, resetZoom, zoomBy } from "page/gestures.js";
import { Refusal, add, element } from "page/page.js";
import { change, onChange, picture, preview, remember, view } from "page/state.js";
import * as source from "source/source.js";

// Shows `items` in `parent`. Rows are built anew only if their `shape` changes, since a row that is
// replaced loses the focus, and a drag.
function showRows(parent, items, shape, build, update) {
  const shapes = JSON.stringify(items.map(shape));
  if (parent.dataset.shapes !== shapes) {
    const focused = parent.contains(document.activeElement) && document.activeElement.id;
    parent.replaceChildren();
    for (const item of items) build(add(parent, "div"), item);
    parent.dataset.shapes = shapes;
    if (focused) element(focused)?.focus();
  }
  items.forEach((item, i) => update(parent.children[i], item));
}

// A field keeps what is being typed into it until the view gives it another value.
function showText(field, text) {
  if (field.defaultValue !== text || field !== document.activeElement) field.value = field.defaultValue = text;
}

function buildMenu(row, { id, title, options }) {
  row.className = "menu";
  add(row, "label", { htmlFor: id, textContent: title });
  const menu = add(row, "select", { id });
  for (const option of options) add(menu, "option", option);
}

function updateMenu(row, { value, choose }) {
  Object.assign(row.lastChild, { value, onchange: (event) => change(choose(event.target.value)) });
}

function buildSlider(row, { name, symbol, title, meaning = "", last, type, instead }) {
  Object.assign(row, { className: "slider", title });
  add(row, "span", { className: "symbol", textContent: symbol });
  add(row, "span", { className: "meaning", textContent: meaning });
  if (instead) add(row, "button", { type: "button", id: `use-${instead.name}`, className: "link", textContent: `use ${instead.symbol}`, title: instead.title });
  if (type) add(row, "input", { type: "text", id: `value-${name}`, ariaLabel: `${title}, typed`, spellcheck: false, maxLength: 40 });
  else add(row, "output", { ariaHidden: "true" }); // the slider itself announces its value
  add(row, "input", { type: "range", name, max: last, ariaLabel: title });
}

function updateSlider(row, { symbol, text, position, slide, type, instead }) {
  const [field, slider] = [row.lastChild.previousSibling, row.lastChild];
  // Several positions can share a rounded value, and the keys must get past them.
  if (row.dataset.text !== text) slider.value = position;
  row.dataset.text = text;
  slider.ariaValueText = `${symbol} = ${text}`;
  slider.oninput = () => preview(slide(slider.valueAsNumber));
  slider.onchange = () => remember(); // one drag is one step back
  if (instead) row.querySelector("button").onclick = () => change(instead.choose());
  showText(field, text);
  if (type) field.onchange = () => change(type(field.value.trim()));
}

function buildWindow(row, { role, symbol, title }) {
  row.className = "window";
  add(row, "span", { className: "symbol", textContent: symbol, title });
  for (const end of ["from", "to"]) add(row, "input", { type: "text", id: `${role}-${end}`, ariaLabel: `${title}, ${end}`, maxLength: 40 });
  const label = add(row, "label", { className: "check" });
  add(label, "input", { type: "checkbox", id: `${role}-log` });
  label.append(" log");
}

function updateWindow(row, { ends, log, type, scale }) {
  const [from, to, box] = row.querySelectorAll("input");
  [from, to].forEach((field, end) => {
    showText(field, String(ends[end]));
    field.onchange = () => change(type(end, field.value));
  });
  Object.assign(box, { checked: log, onchange: () => change(scale(box.checked)) });
}

function showControls() {
  showRows(element("menus"), source.menus(view), ({ id, options }) => [id, options], buildMenu, updateMenu);
  showRows(element("sliders"), source.sliders(view), ({ name, last }) => [name, last], buildSlider, updateSlider);
  showRows(element("window"), source.windows(view), ({ symbol }) => symbol, buildWindow, updateWindow);
  element("fit-colours").checked = view.fitsColours;
  element("fit-colours").parentNode.hidden = !view.y || Boolean(view.variable.kinds);
  element("clear-pick").hidden = !view.picked;
  element("notice").textContent = view.notice;
}

// Until its work is done the button is off, and says so.
function addSaveButton({ id, text, title, save = () => picture && savePicture(picture, view, id) }) {
  const button = add(element("saving"), "button", { type: "button", id: `save-${id}`, textContent: text, title });
  button.onclick = async () => {
    Object.assign(button, { disabled: true, textContent: `${text}…` });
    try {
      await save(view);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      element("notice").textContent = `No ${text}: ${error.message}`;
    } finally {
      Object.assign(button, { disabled: false, textContent: text });
    }
  };
}

export function listenToControls() {
  onChange(showControls);
  source.saves.forEach(addSaveButton);
  element("controls").onsubmit = (event) => event.preventDefault();
  element("fit-colours").onchange = (event) => change({ fitsColours: event.target.checked });
  element("zoom-in").onclick = () => zoomBy(1 / 2);
  element("zoom-out").onclick = () => zoomBy(2);
  element("reset").onclick = resetZoom;
  element("pan").onclick = () => (element("pan").ariaPressed = element("plot").classList.toggle("panning"));
  element("clear-pick").onclick = () => {
    element("plot").focus({ preventScroll: true }); // the button is about to go
    clearPick();
  };
}
