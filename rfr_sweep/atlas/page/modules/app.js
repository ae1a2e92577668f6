// The page's start. sources.js says how the modules fit together.

import { listenToControls } from "page/controls.js";
import { listenToPlot } from "page/gestures.js";
import { add, addRow, content, element, showParagraphs } from "page/page.js";
import { drawAfresh } from "page/state.js";
import * as source from "source/source.js";

showParagraphs(element("notes"), content.notes);
element("about").hidden = !content.sections.length;
for (const [heading, rows] of content.sections) {
  add(element("about"), "h2", { textContent: heading });
  const table = add(element("about"), "table");
  for (const [key, text] of rows) addRow(table, key, text);
}
source.start(drawAfresh);
listenToControls();
listenToPlot(element("plot"));
new ResizeObserver(drawAfresh).observe(element("plot")); // which also makes the first drawing
