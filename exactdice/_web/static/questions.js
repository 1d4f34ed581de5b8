// Asking the server. Each line of questions has at most one under way, so no late answer is shown.

import { find } from "./dom.js";

const NOTICEABLE = 400; // milliseconds
const running = new Set();
let ticking;

function seconds(amount) {
  return amount < 100 ? `${Math.round(amount)} s` : `${Math.round(amount / 60)} min`;
}

function showWork() {
  const now = performance.now();
  const slow = [...running].find((job) => now - job.start > NOTICEABLE);
  const hadFocus = document.activeElement === find("#stop");
  find("#work").hidden = !slow;
  if (!slow && hadFocus) find("#editor").focus();
  clearTimeout(ticking);
  if (running.size) ticking = setTimeout(showWork, 200);
  if (!slow) return;
  const spent = (now - slow.start) / 1000;
  const bar = find("#work progress");
  if (slow.estimate > spent) bar.value = spent / slow.estimate;
  else bar.removeAttribute("value");
  const text = slow.estimate ? `Computing: about ${seconds(slow.estimate)}` : "Computing";
  if (find("#estimate").textContent !== text) find("#estimate").textContent = text;
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pieces = [];
  for (let read; !(read = await reader.read()).done; ) {
    const [first, ...others] = read.value.split("\n");
    pieces.push(first);
    for (const next of others) {
      yield JSON.parse(pieces.join(""));
      pieces = [next];
    }
  }
}

export class Line {
  #job = null;
  #route;
  #parts;

  /** The parts are the elements that show its answers. They are dimmed while they are out of date. */
  constructor(route, ...parts) {
    this.#route = route;
    this.#parts = parts.map(find);
  }

  cancel() {
    this.#job?.controller.abort();
    running.delete(this.#job);
    this.#job = null;
    for (const part of this.#parts) part.setAttribute("aria-busy", "false");
    showWork();
  }

  /** Gives each part of the answer to `show`, and tells whether it came to its end. */
  async ask(question, show) {
    this.cancel();
    const stop = () => {
      this.cancel();
      show({ error: { message: "stopped", stopped: true } });
    };
    const job = { controller: new AbortController(), start: performance.now(), estimate: 0, stop };
    running.add((this.#job = job));
    for (const part of this.#parts) part.setAttribute("aria-busy", "true");
    showWork();
    try {
      const response = await fetch(`api/${this.#route}`, {
        method: "POST",
        headers: { "content-type": "application/json", accept: "application/x-ndjson" },
        body: JSON.stringify(question),
        signal: job.controller.signal,
      });
      for await (const part of lines(response)) {
        if (this.#job !== job) break;
        if (part.estimate) job.estimate = (performance.now() - job.start) / 1000 + part.estimate;
        else show(part);
      }
    } catch (error) {
      if (this.#job === job) show({ error: { message: `the server did not answer (${error.message})` } });
    }
    const ended = this.#job === job;
    if (ended) this.cancel();
    return ended;
  }
}

export function stopAll() {
  for (const job of [...running]) job.stop();
}
