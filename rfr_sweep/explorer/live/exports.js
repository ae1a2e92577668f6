// Taking a view away: as a spec, as Python, or as a figure.

import { Refusal, add } from "page/page.js";
import { cellCount, viewRequest } from "source/lattice.js";
import { ask } from "source/server.js";

const MOST_IN_A_FIGURE = 256; // cells along an axis. Its regions and lines are exact at any number.

function download(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function showCode(title, name, text) {
  const dialog = add(document.body, "dialog", { ariaLabel: title, onclose: () => dialog.remove() });
  add(dialog, "h2", { textContent: title });
  add(dialog, "pre", { textContent: text, tabIndex: 0 });
  const buttons = add(dialog, "div", { className: "buttons" });
  const copy = ({ target }) => navigator.clipboard.writeText(text).then(() => (target.textContent = "Copied"));
  add(buttons, "button", { textContent: "Copy", onclick: copy });
  add(buttons, "button", { textContent: `Save ${name}`, id: "download", onclick: () => download(new Blob([text]), name) });
  add(buttons, "button", { textContent: "Close", onclick: () => dialog.close() });
  dialog.showModal();
}

const codeOf = (view) => ask("code", viewRequest(view, cellCount));

async function saveFigure(view, kind) {
  if (!view.y) throw new Refusal("a phase diagram needs a y axis.");
  download(await ask(kind, viewRequest(view, Math.min(cellCount, MOST_IN_A_FIGURE)), null, { as: "blob" }), `phase.${kind}`);
}

export const saves = [
  {
    id: "spec",
    text: "Spec",
    title: "A spec of this view, to run on a cluster",
    save: async (view) => showCode("This view as a spec", "view.toml", (await codeOf(view)).spec),
  },
  {
    id: "python",
    text: "Python",
    title: "The call that gives this view",
    save: async (view) => showCode("This view in Python", "view.py", (await codeOf(view)).python),
  },
  ...["pdf", "svg"].map((id) => ({
    id,
    text: id.toUpperCase(),
    title: "The phase diagram of this view, from plot_phase",
    save: (view) => saveFigure(view, id),
  })),
  { id: "png", text: "PNG", title: "The plot as it is shown" },
];
