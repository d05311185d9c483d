// Shortcuts. Everything can be reached with Tab and Enter as well.

import { closeDetail } from "./detail.js";
import { h } from "./dom.js";
import { dialog } from "./parts.js";

const KEYS = {
  "1 – 8": "Go to a view",
  "/": "Search",
  "j  k": "Next or previous memory; arrows too, once in a list",
  Enter: "Open the memory",
  Esc: "Close it, or leave a field",
  "0 – 5": "Grade a card, once its answer shows",
  "?": "This list",
};

export const showKeys = () =>
  dialog("Keyboard",
    h("dl", {}, Object.entries(KEYS).map(([key, does]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, does)])));

function move(step) {
  const all = [...(document.activeElement.closest("aside") ?? document.getElementById("main")).querySelectorAll(".row")];
  all[Math.max(0, all.indexOf(document.activeElement) + step)]?.focus();
}

export function watchKeys(views, go) {
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && document.querySelector("dialog[aria-busy]")) event.preventDefault();
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    const main = document.getElementById("main");
    let acts = { Escape: () => main.focus(), ArrowDown: event.target.matches("main input") && (() => move(1)) };
    if (!event.target.matches("input:not([type=checkbox]), textarea, select")) {
      const inList = event.target.matches(".row");
      const graded = main.querySelector(`.review [data-key="${CSS.escape(event.key)}"]`);
      acts = {
        ...Object.fromEntries(views.map((view, n) => [n + 1, () => go(view)])),
        ...(graded && { [event.key]: () => graded.click() }),
        "/": () => (main.querySelector("[data-search]") || (go("memories"), main.querySelector("input"))).focus(),
        j: () => move(1),
        k: () => move(-1),
        ArrowDown: inList && (() => move(1)),
        ArrowUp: inList && (() => move(-1)),
        Escape: closeDetail,
        "?": showKeys,
      };
    }
    if (acts[event.key]) {
      event.preventDefault();
      acts[event.key]();
    }
  });
}
