// What a data source is, and the parts that both are built from.
//
// The modules in page/ draw whatever a source gives them. There are two: an atlas's own data, and
// the explorer's server. Each is a folder whose source.js exports:
//
//   viewOf(fields), fieldsOf(view)  its own part of a view, from the address and to it
//   settled(view)                   the nearest view that it can show
//   wholeRanges(view)               the ranges without a zoom
//   menus(view), sliders(view), windows(view), saves     the controls, as controls.js takes them
//   cellAt(view, positions)         the cell at a place in the plane, or null
//   nearestCell(view, positions)    the same, but never null
//   positionsOf(view, cell)         where a cell lies
//   stepped(view, cell, steps)      the cell so many steps along each axis
//   pictures(view, signal)          ever better pictures, as figure.js takes them
//   readout(view, cell, signal)     a cell's numbers, as readout.js takes them
//   explanation(view, signal)       the picked cell, as explanation.js takes it
//   start(drawAfresh)               anything else that it does, once

export const ONE_ROW = { edges: [0, 1], slots: [0] }; // the y of a curve's cells

// Choosing the axis that the other role has swaps the two.
export function axisMenus(view, axes) {
  const options = axes.map(({ name, text, title }) => ({ value: name, text, title }));
  const menu = (role, other, more) => ({
    id: role,
    title: `${role} axis`,
    options: [...options, ...more],
    value: view[role]?.name ?? "",
    choose(name) {
      const changes = { [role]: axes.find((axis) => axis.name === name) ?? null, zoom: null, heights: null };
      if (name === view[other]?.name) changes[other] = view[role] ?? axes.find((spare) => spare.name !== name) ?? null;
      return changes.x === null ? {} : changes;
    },
  });
  return [menu("x", "y", []), menu("y", "x", [{ value: "", text: "none (a curve)" }])];
}

export function variableMenu(view, variables) {
  return {
    id: "variable",
    title: "Show",
    options: variables.map(({ name, title }) => ({ value: name, text: name, title })), // the plot spells them out
    value: view.variable.name,
    choose: (chosen) => ({ variable: variables.find(({ name }) => name === chosen), heights: null }),
  };
}

// The row of a variable, under its symbol if that is better known than its name.
export function variableRow({ name, symbol, title }, text) {
  return { name, key: /^(mu|d_|alpha|beta|t2)/.test(name) ? symbol : name.replaceAll("_", " "), title, text };
}
