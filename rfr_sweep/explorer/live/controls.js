// The explorer's menus and sliders, and the fields for the ends of its window.

import { rounded } from "page/numbers.js";
import { content, named } from "page/page.js";
import { atShare, planeAxes, scaled, unscaled } from "page/ranges.js";
import { axisMenus, variableMenu } from "page/sources.js";
import { axisOf, defaultsOf, endsOf, fixedInputs, limitsOf, numberOf, otherOf, wholeRanges } from "source/views.js";

const STEPS = 120; // of a slider. They divide the decades of most.

// What the user has set carries over to the other model.
function withModel(view, model) {
  const isSet = ([name, text]) => text !== (defaultsOf(view.model)[name] ?? named(view.model.inputs, name).default);
  const variable = view.variable.name === view.model.firstVariable ? null : view.variable;
  const zoom = String(view.zoom) === String(wholeRanges(view)) ? null : view.zoom;
  return { model, variable, zoom, heights: null, cell: Object.fromEntries(Object.entries(view.cell).filter(isSet)) };
}

export function menus(view) {
  const { model, cell } = view;
  const axes = model.inputs.filter(({ isAxis }) => isAxis).map(({ name, symbol }) => ({ ...axisOf(model, name), text: symbol === name ? name : `${name} (${symbol})` }));
  const choices = model.inputs.filter(({ options }) => options).map(({ name, options }) => ({
    id: name,
    title: name[0].toUpperCase() + name.slice(1),
    options: options.map((text) => ({ value: text, text })),
    value: cell[name],
    choose: (chosen) => ({ cell: { ...cell, [name]: chosen } }),
  }));
  const models = {
    id: "model",
    title: "Model",
    options: content.models.map(({ name, title }) => ({ value: name, text: title })),
    value: model.name,
    choose: (name) => withModel(view, named(content.models, name)),
  };
  const [across, up] = axisMenus(view, axes);
  up.options = up.options.filter(({ value }) => value !== otherOf(view.x.name));
  return [models, ...choices, variableMenu(view, model.variables), across, up];
}

// The text of the value at each of a slider's positions.
function stopsOf(input) {
  const range = [input.low, input.high].map((end) => scaled(input, end));
  const values = Array.from({ length: STEPS + 1 }, (_, step) => unscaled(input, atShare(range, step / STEPS)));
  const short = (value) => (input.isWhole ? Math.round(rounded(value, 3)) : input.log ? rounded(value, 3) : Number(value.toFixed(3)));
  return [input.first, ...new Set(values.map((value) => String(short(value)))), input.last].filter(Boolean);
}

function positionOf(stops, text) {
  if (stops.includes(text)) return stops.indexOf(text);
  const next = stops.findIndex((stop) => !(numberOf(stop) < numberOf(text)));
  return next < 0 ? stops.length - 1 : next;
}

export function sliders(view) {
  return fixedInputs(view).filter(({ options }) => !options).map((input) => {
    const { name, symbol, title, meaning } = input;
    const { [name]: text, ...rest } = view.cell;
    const [stops, other] = [(input.stops ??= stopsOf(input)), named(view.model.inputs, otherOf(name))];
    const type = (typed) => ({ cell: { ...rest, [name]: typed } });
    return {
      name,
      symbol,
      title,
      meaning,
      text,
      position: positionOf(stops, text),
      last: stops.length - 1,
      slide: (position) => type(stops[position]),
      type,
      instead: other && { ...other, choose: () => ({ cell: { ...rest, [other.name]: other.default } }) },
    };
  });
}

// The changes that give one axis these ends.
function withEnds(view, role, axis, ends) {
  const [least, most] = limitsOf(axis);
  if (!(least <= ends[0] && ends[0] < ends[1] && ends[1] <= most)) {
    return { notice: `The window of ${axis.symbol} must rise, and lie between ${rounded(least, 6)} and ${most.toPrecision(1).replace("e+", "e")}.` };
  }
  return { [role]: axis, zoom: view.zoom.with(role === "x" ? 0 : 1, ends.map((end) => scaled(axis, end))) };
}

export function windows(view) {
  return planeAxes(view).map((axis, i) => {
    const [role, ends] = ["xy"[i], endsOf(axis, view.zoom[i])];
    return {
      ...axis,
      role,
      ends,
      type: (end, text) => withEnds(view, role, axis, ends.with(end, numberOf(text))),
      scale: (log) => withEnds(view, role, { ...axis, log }, log && ends[0] <= 0 ? [ends[1] / 1000, ends[1]] : ends),
    };
  });
}
