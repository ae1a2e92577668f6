// The colours of a picture: its cells, and over them the regions that its lines enclose.
//
// The cells are {x, y, value(column, row), status(column, row)}, with the `kinds` that their values
// index if they are no numbers. Each of x and y is a grid, {edges, slots}: between each two edges lies
// the column or row that its slot names. A kind is {label, colour, isHatched}.
//
// Plotly's heat maps fill each cell in turn on a logarithmic axis, which is too slow to follow a slider.
// So the cells are painted here, as pixels that lie under Plotly's figure.

import { channels, colourBar, colourScale, overflowArrows, pixelOf, shading } from "page/colours.js";
import { plain } from "page/labels.js";
import { BETWEEN, NOT_COMPUTED, UNDEFINED, isGap, look } from "page/page.js";
import { atShare, middleOf, scaled, unscaled } from "page/ranges.js";

const MOST_PIXELS = 2048; // along a side
const BEHIND_CURVES = 0.45; // the opacity
const LARGEST_UNDEFINED = 1 / 40; // of the view
const HATCH = { shape: "/", size: 8, solidity: 0.12, fgcolor: look.ink, fgopacity: 0.6, fillmode: "overlay" };

// The slot under each of `count` pixels.
function slotsOfPixels(axis, { edges, slots }, range, count) {
  const positions = edges.map((edge) => scaled(axis ?? {}, edge));
  let next = 0;
  return Int32Array.from({ length: count }, (_, pixel) => {
    while (positions[next] <= atShare(range, (pixel + 0.5) / count)) next++;
    return slots[next - 1] ?? BETWEEN;
  });
}

// The pixel of each kind, and that of its hatching. It notes which kinds it is asked for.
function flatColours(kinds) {
  const [ink, used] = [channels(look.ink), kinds.map(() => false)];
  const pixels = kinds.map(({ colour, isHatched }) => {
    const rgb = channels(colour);
    return [rgb, isHatched ? rgb.map((channel, i) => (channel + ink[i]) / 2) : rgb].map(pixelOf);
  });
  const pixel = (kind, stroke) => {
    used[kind] = true;
    return pixels[kind][stroke];
  };
  return { pixel, present: (others) => kinds.filter((kind, i) => used[i] || others.includes(kind)) };
}

// How to paint a cell, and the kinds that were painted. The phases come first among the kinds.
function palette({ cells }, scale) {
  const own = cells.kinds ?? scale.apart;
  const flat = flatColours([...look.phases, ...own]);
  const [shade, apart] = scale ? [shading(scale), own.map(({ value }) => Number(value))] : [];
  const pixel = (column, row, stroke) => {
    const [status, value] = [cells.status(column, row), cells.value(column, row)];
    if (isGap(status)) return flat.pixel(status, 0);
    if (!scale) return own[value] ? flat.pixel(look.phases.length + value, stroke) : 0;
    if (Number.isNaN(value)) return flat.pixel(UNDEFINED, 0);
    return apart.includes(value) ? flat.pixel(look.phases.length + apart.indexOf(value), 0) : shade(value);
  };
  return { pixel, present: flat.present, isHatched: own.some((kind) => kind.isHatched) };
}

function painted({ cells, x, y, ranges }, { pixel, isHatched }, width, height, period) {
  const columns = slotsOfPixels(x, cells.x, ranges[0], width);
  const rows = slotsOfPixels(y, cells.y, ranges[1], height).reverse();
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  for (let j = 0, start = 0; j < height; j++, start += width) {
    if (rows[j] === BETWEEN) continue;
    if (rows[j] === rows[j - 1] && !isHatched) {
      pixels.copyWithin(start, start - width, start);
      continue;
    }
    for (let i = 0; i < width; i++) {
      if (columns[i] !== BETWEEN) pixels[start + i] = pixel(columns[i], rows[j], (i + j) % period < period / 8 ? 1 : 0);
    }
  }
  return image;
}

// `polygons` are lists of [x, y].
function filled(polygons, { label, colour, isHatched }) {
  const points = polygons.flatMap((polygon) => [...polygon, [null, null]]);
  return {
    name: plain(label),
    mode: "lines",
    x: points.map(([x]) => x),
    y: points.map(([, y]) => y),
    line: { width: 0, simplify: false },
    fill: "toself",
    fillcolor: colour,
    ...(isHatched && { fillpattern: { ...HATCH, bgcolor: colour } }),
    showlegend: false,
  };
}

// Rectangles over the cells that have a status: one for each, or with `joinsRuns` one for each run in a row.
function rectangles({ x, y, status }, wanted, joinsRuns) {
  return y.slots.flatMap((row, j) => {
    const has = (i) => row !== BETWEEN && x.slots[i] >= 0 && status(x.slots[i], row) === wanted;
    const found = [];
    for (let i = 0; i < x.slots.length; i++) {
      if (!has(i)) continue;
      const left = x.edges[i];
      while (joinsRuns && has(i + 1)) i++;
      found.push([[left, y.edges[j]], [x.edges[i + 1], y.edges[j]], [x.edges[i + 1], y.edges[j + 1]], [left, y.edges[j + 1]]]);
    }
    return found;
  });
}

// An undefined cell is so at its middle alone. In a zoom it would hide the regions, so it stops growing.
function shrunk(rectangle, { x, y, ranges }) {
  const [[left, right], [bottom, top]] = [x, y].map((axis, i) => {
    const ends = [rectangle[0], rectangle[2]].map((corner) => scaled(axis, corner[i]));
    const half = Math.min(ends[1] - ends[0], LARGEST_UNDEFINED * (ranges[i][1] - ranges[i][0])) / 2;
    return [middleOf(ends) - half, middleOf(ends) + half].map((end) => unscaled(axis, end));
  });
  return [[left, bottom], [right, bottom], [right, top], [left, top]];
}

// Plotly knows no holes, so the outline goes out to each hole, round it, and back the same way.
const withHoles = ([outside, ...holes]) => [...outside, ...holes.flatMap((hole) => [...hole, outside[0]])];

// The regions that reach into the window's bounds, if the variable has any.
function regionsInSight({ lines, variable, x, y, ranges }) {
  const reaches = (outline, axis, i) =>
    outline.some((point) => scaled(axis, point[i]) > ranges[i][0]) && outline.some((point) => scaled(axis, point[i]) < ranges[i][1]);
  return variable.fills ? (lines?.regions ?? []).filter(({ rings }) => [x, y].every((axis, i) => reaches(rings[0], axis, i))) : [];
}

// The regions cover the cells, and then the cells without an optimum are drawn again.
function regionTraces(picture, regions, present) {
  const { cells, variable } = picture;
  if (!regions.length) return [];
  const kindOf = (region) => region[variable.fills];
  const regionsOf = (kind) => regions.filter((region) => kindOf(region) === kind).map(({ rings }) => withHoles(rings));
  const gapsOf = (status) => (status === UNDEFINED ? rectangles(cells, status).map((cell) => shrunk(cell, picture)) : rectangles(cells, status, true));
  const gaps = [NOT_COMPUTED, UNDEFINED].filter((status) => present.includes(look.phases[status]));
  return [
    ...[...new Set(regions.map(kindOf))].map((kind) => filled(regionsOf(kind), cells.kinds[kind])),
    ...gaps.map((status) => filled(gapsOf(status), look.phases[status])),
  ];
}

function legendTraces(kinds, opacity) {
  const swatch = (name, marker) => ({ type: "bar", x: [null], y: [null], name: plain(name), opacity, marker: { ...marker, line: { color: look.ink, width: 0.7 } } });
  const isLast = (kind) => Number(look.phases.includes(kind));
  const colours = new Map(kinds.toSorted((a, b) => isLast(a) - isLast(b)).map(({ label, colour }) => [label, colour]));
  const hatched = kinds.some(({ isHatched }) => isHatched) ? [swatch(look.hatched, { color: "white", pattern: { ...HATCH, size: 5, solidity: 0.25, bgcolor: "white" } })] : [];
  return [...[...colours].map(([label, color]) => swatch(label, { color })), ...hatched];
}

// The `traces` and `shapes` that these add to a figure, and the `backdrop` of its frame: {pixels, opacity}.
export function cellLayers(picture, view, size, sharpness) {
  const scale = picture.cells.kinds ? null : colourScale(picture, view.fitsColours);
  const [colours, opacity] = [palette(picture, scale), picture.curves ? BEHIND_CURVES : 1];
  const density = picture.isDraft ? 0.5 : sharpness;
  const [width, height] = [size.width, size.height].map((length) => Math.min(Math.ceil(length * density), MOST_PIXELS));
  const pixels = painted(picture, colours, width, height, Math.round(HATCH.size * Math.SQRT2 * density));
  const regions = regionsInSight(picture);
  const present = colours.present(regions.map((region) => picture.cells.kinds[region[picture.variable.fills]]));
  return {
    backdrop: { pixels, opacity },
    traces: [...(scale ? [colourBar(scale, size.width)] : regionTraces(picture, regions, present)), ...legendTraces(present, opacity)],
    shapes: scale ? overflowArrows(scale) : [],
  };
}
