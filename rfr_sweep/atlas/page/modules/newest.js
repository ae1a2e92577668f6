// Work of which only the newest request matters.

let busy = 0;

// The page's body has the attribute `data-drawn` while there is no such work to do.
function count(change) {
  busy += change;
  document.body.toggleAttribute("data-drawn", busy === 0);
}

// Returns a function that asks for `job(signal)` to run. One runs at a time. Asking aborts the
// signal of the one that is running, and any number of requests meanwhile count as one.
export function newestOnly(job) {
  let [running, isWanted] = [null, false];

  async function run() {
    count(+1);
    while (isWanted) {
      running = new AbortController();
      await new Promise((resolve) => setTimeout(resolve)); // events that are waiting go first
      [running, isWanted] = [new AbortController(), false];
      await job(running.signal).catch((error) => error.name === "AbortError" || reportError(error));
    }
    running = null;
    count(-1);
  }

  return () => {
    isWanted = true;
    if (running) running.abort();
    else run();
  };
}
