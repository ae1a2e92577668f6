// What the page says of the picked cell: its optimal activation, and why that is the optimum.
//
// An explanation has `notes`, which are sentences, and may have:
//   activation  {x, y, name}
//   formula     that activation, as text
//   landscape   {t, objective, minima: [{t, objective, isLeast}], notes}: the curve that was searched
//   prove()     a promise of more sentences

import { FRAME } from "page/figure.js";
import { FONT } from "page/labels.js";
import { formatValue } from "page/numbers.js";
import { element, look, showParagraphs, sizeOf } from "page/page.js";

const [OWN, OTHER] = look.curveColours;

function plotSmall(box, data, xaxis = {}, yaxis = {}) {
  const axis = { ...FRAME, automargin: true };
  const layout = {
    ...sizeOf(box),
    font: { ...FONT, size: 11 },
    margin: { t: 24, r: 6, b: 24, l: 30 },
    paper_bgcolor: "rgba(0,0,0,0)",
    legend: { orientation: "h", x: 0.5, xanchor: "center", y: 1, yanchor: "bottom" },
    xaxis: { ...axis, ...xaxis },
    yaxis: { ...axis, ...yaxis },
  };
  return Plotly.react(box, { data, layout, config: { staticPlot: true } });
}

function plotActivation(box, { x, y, name }) {
  const relu = { name: "ReLU", x, y: x.map((value) => Math.max(value, 0)), line: { color: OTHER, dash: "dot" } };
  const axis = { zeroline: true, zerolinecolor: "#ccc" };
  // A large optimum would flatten ReLU, so it then has a scale of its own.
  const excess = Math.max(...y.map(Math.abs)) / x.at(-1);
  const factor = excess > 10 ? 10 ** Math.round(Math.log10(excess)) : 1;
  const own = { name: factor > 1 ? `σ ÷ ${formatValue(factor)}` : name, x, y: y.map((value) => value / factor) };
  const curves = [{ ...own, line: { color: OWN, width: 2.5 } }, relu];
  return plotSmall(box, curves.map((curve) => ({ ...curve, mode: "lines" })), axis, axis);
}

// Poles would flatten the minima, so the frame holds those and the lower half of the curve.
function landscapeRange({ objective, minima }) {
  const sorted = objective.filter(Number.isFinite).sort((a, b) => a - b);
  const heights = [sorted[sorted.length >> 1], ...minima.map((minimum) => minimum.objective)].filter(Number.isFinite);
  const [low, high] = [Math.min(...heights), Math.max(...heights)];
  const top = Math.min(sorted.at(-1), low + 4 * (high - low));
  return top > low ? [low - (top - low) / 8, top + (top - low) / 8] : undefined;
}

function plotLandscape(box, landscape) {
  const dots = (name, isLeast, marker) => {
    const minima = landscape.minima.filter((minimum) => minimum.isLeast === isLeast);
    return { name, mode: "markers", x: minima.map(({ t }) => t), y: minima.map(({ objective }) => objective), marker, cliponaxis: false };
  };
  const data = [
    { mode: "lines", x: landscape.t, y: landscape.objective, line: { color: look.ink, width: 1.5 }, showlegend: false },
    dots("optimum", true, { size: 9, color: OWN }),
    dots("other minimum", false, { size: 9, color: "white", line: { color: OTHER, width: 2 } }),
  ];
  const title = { text: "t, up to the linear end", standoff: 4, font: { size: 11 } };
  return plotSmall(box, data, { title }, { range: landscapeRange(landscape) });
}

function offerProof(prove) {
  const [button, proof] = [element("prove"), element("proof")];
  const paragraphs = document.createElement("div"); // of this pick: a late proof of another goes nowhere
  proof.replaceChildren(paragraphs);
  button.hidden = !prove;
  button.onclick = async () => {
    button.hidden = true;
    showParagraphs(paragraphs, ["Proving…"]);
    showParagraphs(paragraphs, await prove().catch((error) => [error.message]));
  };
}

// Null if no cell is picked.
export async function showExplanation(explanation) {
  const { notes, activation, formula, landscape, prove } = explanation ?? {};
  showParagraphs(element("activation-note"), notes ?? ["Pick a cell to draw its activation."]);
  showParagraphs(element("landscape-note"), landscape?.notes ?? []);
  element("formula").textContent = formula ? `σ(x) = ${formula}` : "";
  element("activation").hidden = !activation;
  element("landscape-section").hidden = !landscape;
  offerProof(prove);
  if (activation) await plotActivation(element("activation"), activation);
  if (landscape) await plotLandscape(element("landscape"), landscape);
}
