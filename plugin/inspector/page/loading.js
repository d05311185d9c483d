// Loads answers into elements. A large memory answers from its newest records first, and again once all are read.

import { fill, h, percent } from "./dom.js";
import { announce, ask } from "./session.js";

const latest = new WeakMap();
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
let readers = 0;

export const readingNotice = h("p", { class: "notice reading", role: "status", hidden: true });

export const failure = (error, retry) =>
  h("div", { class: "empty error", role: "alert" },
    h("strong", {}, "That did not work"), error.message, h("button", { onclick: retry }, "Try again"));

const waiting = () =>
  h("div", { class: "empty", role: "status" },
    h("strong", {}, "Loading this memory’s index"), h("progress", { "aria-label": "Progress" }));

/** Fills an element with what `draw` makes of an answer, or with an error. The latest call wins. */
export async function load(element, name, parameters, draw, drawError = failure) {
  announce("navigated");
  latest.get(element)?.abort();
  const control = new AbortController();
  latest.set(element, control);
  element.setAttribute("aria-busy", "true");
  const isWanted = () => element.isConnected && !control.signal.aborted;
  const again = () => isWanted() && load(element, name, parameters, draw, drawError);
  let content;
  try {
    const reply = await ask(name, parameters, control.signal);
    if (control.signal.aborted) return;
    content = reply.waiting ? waiting() : draw(reply);
    if (reply.waiting) pause(400).then(again);
    else if ("progress" in reply) readTheRest(parameters.space, reply.progress, isWanted).then(again, again);
  } catch (error) {
    content = drawError(error, again);
  }
  if (control.signal.aborted) return;
  fill(element, content).removeAttribute("aria-busy");
  announce("loaded");
}

async function readTheRest(space, progress, isWanted) {
  readers++;
  try {
    for (let before; progress !== undefined && isWanted(); ) {
      fill(readingNotice, `Still reading: this shows only the newest ${percent(Math.max(0.01, progress))} or so.`,
        h("progress", { value: progress === before ? null : progress, "aria-label": "Progress" })).hidden = false;
      await pause(progress === before ? 500 : 30); // it stands still while the index loads
      before = progress;
      ({ progress } = await ask("progress", space ? { space } : {}));
    }
  } finally {
    if (!--readers) readingNotice.hidden = true;
  }
}
