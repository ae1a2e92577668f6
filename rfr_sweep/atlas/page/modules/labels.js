// Ticks for any zoom, and titles for any width.

import { formatValues, wholeNumbers } from "page/numbers.js";
import { leastBy, look } from "page/page.js";
import { isRange, scaled, unscaled } from "page/ranges.js";

export const FONT = { family: "system-ui, sans-serif", size: 13, color: look.ink };
export const NARROW = 480; // pixels. Below this a plot has smaller text and fewer ticks.

// Plotly reads a few HTML tags in its labels, links among them.
export const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// At most about `most` round numbers from `low` to `high`.
export function roundValues(low, high, log, most) {
  if (!isRange([low, high])) return [];
  if (log && high >= 9.999 * low) {
    const [first, last] = [Math.log10(low), Math.log10(high)];
    const stride = Math.ceil((last - first) / most);
    const mantissas = [[1, 2, 5], [1, 3]].find(({ length }) => length * (last - first) <= most) ?? [1];
    const exponents = wholeNumbers(first / stride - 1, last / stride).map((step) => step * stride);
    const values = exponents.flatMap((exponent) => mantissas.map((mantissa) => Number(`${mantissa}e${exponent}`)));
    return values.filter((value) => value >= low * (1 - 1e-9) && value <= high * (1 + 1e-9));
  }
  const least = (high - low) / most;
  const step = [1, 2, 5, 10].map((mantissa) => mantissa * 10 ** Math.floor(Math.log10(least))).find((s) => s >= least);
  return wholeNumbers(low / step, high / step).map((count) => count * step);
}

// Plotly's own ticks would put numbers on the bands for 0 and ∞, and between names.
function zoomedTicks(axis, range, most) {
  const [low, high] = range.map((end) => unscaled(axis, end));
  const isInSight = (index) => axis.places[index] >= low && axis.places[index] <= high;
  const ticksAt = (indices) => indices.map((index) => [axis.places[index], axis.labels[index]]);
  if (!axis.toScale) {
    const inSight = axis.slots.filter(isInSight);
    const stride = Math.ceil(inSight.length / most);
    const nearest = leastBy([...axis.places.keys()], (index) => Math.abs(axis.places[index] - low));
    return inSight.length ? ticksAt(inSight.filter((_, i) => i % stride === 0)) : [[(low + high) / 2, axis.labels[nearest]]];
  }
  const [from, to] = [Math.max(low, axis.toScale[0]), Math.min(high, axis.toScale[1])];
  const rounds = roundValues(from, to, axis.log, most).filter((value) => !axis.isWhole || Number.isInteger(value));
  const bands = axis.bands.map((index) => {
    const slot = axis.slots.indexOf(index);
    const [from, to] = [Math.max(axis.edges[slot], low), Math.min(axis.edges[slot + 1], high)];
    return from < to ? [[unscaled(axis, (scaled(axis, from) + scaled(axis, to)) / 2), axis.labels[index]]] : [];
  });
  return [...bands.flat(), ...formatValues(rounds).map((text, i) => [rounds[i], text])];
}

const ruler = document.createElement("canvas").getContext("2d");

function widthOf(text, size) {
  ruler.font = `${size}px ${FONT.family}`;
  return ruler.measureText(text).width;
}

// An axis may bring `ticks` for its whole range: a few, and many. The long numbers of a deep zoom
// are fewer if they stand side by side, since Plotly would turn them, and push the title into the legend.
export function ticksOf(axis, range, isZoomed, pixels, isAcross) {
  const isNarrow = pixels < NARROW;
  let ticks = axis.ticks?.[isNarrow ? 0 : 1];
  if (isZoomed || !ticks) {
    const length = pixels - (isNarrow ? 130 : 200); // less the margins, and a colour bar
    const fits = (some) => some.every(([, label]) => (widthOf(label, FONT.size) + 6) * some.length <= length);
    const choices = [7, 5, 4, 3, 2].slice(isNarrow ? 1 : 0).map((most) => zoomedTicks(axis, range, most));
    ticks = isAcross && axis.toScale ? (choices.find(fits) ?? choices.at(-1)) : choices[0];
    if (!ticks.length) [ticks] = choices;
  }
  return { tickvals: ticks.map(([place]) => place), ticktext: ticks.map(([, label]) => plain(label)) };
}

// Plotly does not wrap text. This joins `pieces` into lines of at most `width` pixels.
export function wrapped(pieces, width, size) {
  const fits = (text) => widthOf(text, size) <= width;
  const split = (piece, pattern) => (fits(piece) ? piece : piece.split(pattern));
  const lines = [];
  for (const piece of pieces.flatMap((piece) => split(piece, /(?<= )/)).flatMap((word) => split(word, /(?:)/u))) {
    if (lines.length && fits((lines.at(-1) + piece).trimEnd())) lines[lines.length - 1] += piece;
    else lines.push(piece);
  }
  return lines.map((line) => plain(line.trimEnd()));
}

export const wrappedTitle = (text, width, size) => ({ text: wrapped([text], width, size).join("<br>"), font: { size } });
