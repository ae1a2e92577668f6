// Asking the server, and saying when it is compiling or has gone.

import { Refusal, element } from "page/page.js";

const COMPILING = "Compiling this model's kernels. That happens once, and can take a minute.";
const GONE = "The server has gone. Start rfr-sweep explore again, and add this address's part from # on to the new one.";
const PATIENCE = 15_000; // milliseconds. A suspended server, or a dead tunnel, refuses nothing and answers nothing.
const [WHILE_WAITING, WHILE_IDLE] = [300, 2000]; // milliseconds between two looks at the server

let [waiting, isGone] = [0, false];

// Relative, so that it works through a tunnel with another port. The query holds the token.
const addressOf = (path) => `${path}${location.search}`;

function showServer(message) {
  isGone = message === GONE;
  element("server").textContent = message;
  element("server").classList.toggle("gone", isGone);
}

// The server's answer, as the Response's method `as` reads it. An abort drops the request after
// `grace` milliseconds.
export async function ask(path, request, signal, { grace = 0, as = "json" } = {}) {
  signal?.throwIfAborted();
  const dropping = new AbortController();
  signal?.addEventListener("abort", () => setTimeout(() => dropping.abort(), grace));
  waiting++;
  try {
    const response = await fetch(addressOf(path), { method: "POST", body: JSON.stringify(request), signal: dropping.signal });
    if (response.ok) return await response[as]();
    throw new Refusal(response.status < 500 ? await response.text() : "The server failed on this setting. Its terminal says why.");
  } catch (error) {
    if (!(error instanceof TypeError)) throw error; // which is how fetch says that nobody answered
    showServer(GONE);
    throw new Refusal("Nothing can be solved without the server.");
  } finally {
    waiting--;
  }
}

export async function watchServer(drawAfresh) {
  for (let idle = 0; ; idle += WHILE_WAITING) {
    await new Promise((resolve) => setTimeout(resolve, WHILE_WAITING));
    if (!waiting && idle < WHILE_IDLE && !element("server").textContent.startsWith(COMPILING)) continue;
    idle = 0;
    const looking = fetch(addressOf("status"), { signal: AbortSignal.timeout(PATIENCE) });
    const status = await looking.then((response) => response.json()).catch(() => null);
    if (status && isGone) drawAfresh(); // a tunnel is back
    showServer(status ? (status.isCompiling ? COMPILING : "") : GONE);
  }
}
