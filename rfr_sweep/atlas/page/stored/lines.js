// The boundaries that an atlas holds: those of one pair of axes, plane by plane.
//
// `atlas.lines.shares` are points (x, y), as shares of the axes' lengths, with NaN between two lines.
// Its `values` give each plane's row in `planes`, or -1 if it was not searched. A row has `paths` and
// `regions` as a picture does, with the first and last of their points in place of the points.

import { wholeNumbers } from "page/numbers.js";
import { content as atlas, look, named } from "page/page.js";
import { atShare, planeAxes, scaled, shareOf, unscaled } from "page/ranges.js";
import { valueAt } from "source/arrays.js";
import { wholeRange } from "source/places.js";

const placeAt = (axis, share) => (Number.isNaN(share) ? null : axis ? unscaled(axis, atShare(wholeRange(axis), share)) : share);

// Where lines cross the height `level`, as uprights.
function uprights(points, level) {
  return points.slice(1).flatMap(([x1, y1], i) => {
    const [x0, y0] = points[i];
    if (!(Math.min(y0, y1) <= level && level < Math.max(y0, y1))) return [];
    const x = x0 + ((x1 - x0) * (level - y0)) / (y1 - y0);
    return [[x, 0], [x, 1], [NaN, NaN]];
  });
}

// Null if the page has none for this view.
export function linesOf(view) {
  const { lines } = atlas;
  const isTheirPlane = planeAxes(view).every(({ name }) => lines?.plane.includes(name));
  if (!isTheirPlane || valueAt(lines, view.cell) < 0) return null;
  const along = lines.plane.indexOf(view.x.name);
  const shares = (bounds) => wholeNumbers(...bounds).map((i) => [lines.shares[2 * i + along], lines.shares[2 * i + 1 - along]]);
  const places = (points) => points.map(([x, y]) => [placeAt(view.x, x), placeAt(view.y, y)]);
  const across = named(atlas.axes, lines.plane[1 - along]);
  const level = across ? Math.fround(shareOf(wholeRange(across), scaled(across, across.places[view.cell[across.name]]))) : 0.5;
  const shown = (kind, points) => (view.y ? points : kind in look.dashes ? uprights(points, level) : []);
  const { paths, regions } = lines.planes[valueAt(lines, view.cell)];
  return {
    paths: Object.fromEntries(Object.entries(paths).map(([kind, bounds]) => [kind, places(shown(kind, shares(bounds)))])),
    regions: view.y ? regions.map((region) => ({ ...region, rings: region.rings.map(shares).map(places) })) : [],
  };
}
