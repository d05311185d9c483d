// One memory, beside whichever view is shown: its evidence, later words, history and trace.

import { actions } from "./actions.js";
import { forgettingChart } from "./charts.js";
import { capital, count, date, fill, h, moment, percent, visible } from "./dom.js";
import { load } from "./loading.js";
import { author, badges, marked, row, rows } from "./parts.js";
import { announce } from "./session.js";

const panel = document.getElementById("detail");
let shown = null;
let opener = null;
const narrow = matchMedia("(width < 1150px)"); // as in base.css: the panel then covers the page

/** Keeps the focus out of what the panel covers. */
function coverPage() {
  for (const id of ["side", "main"]) document.getElementById(id).inert = Boolean(shown) && narrow.matches;
}
narrow.onchange = coverPage;
document.addEventListener("click", ({ target }) => target === document.body && narrow.matches && closeDetail());

export const openRecord = () => shown;

export async function openDetail(which) {
  if (!panel.contains(document.activeElement)) opener = document.activeElement;
  shown = which;
  markOpen();
  coverPage();
  const body = h("div");
  fill(panel, h("button", { class: "quiet close", "aria-label": "Close", onclick: closeDetail }, "✕"), body);
  panel.hidden = false;
  panel.focus();
  await load(body, "record", which, draw);
}

export function closeDetail() {
  if (!shown) return;
  const again = opener?.dataset.id && document.querySelector(`main [data-id="${CSS.escape(opener.dataset.id)}"]`);
  shown = null;
  markOpen();
  coverPage();
  announce("navigated");
  fill(panel).hidden = true;
  (opener?.isConnected ? opener : again || document.getElementById("main")).focus();
}

export function markOpen() {
  for (const each of document.querySelectorAll("main [data-id]")) each.ariaCurrent = each.dataset.id === shown?.id || null;
}

function draw(record) {
  const part = (title, wanted, content) => wanted > 0 && h("section", {}, h("h3", {}, title), content());
  const linked = (link) =>
    row(link.record, h("span", { class: "meta" },
      `${capital(link.type)}, weight ${link.weight.toFixed(2)}${link.suggested ? ", suggested" : ""}`));
  const more = record.sources > record.evidence.length ? ` (${record.evidence.length} of ${record.sources})` : "";
  return [
    h("p", { class: "meta" }, badges(record)),
    h("p", { class: "words", dir: "auto" }, marked(record)),
    actions(record),
    facts(record),
    part(`Evidence${more}`, record.evidence.length, () => rows(record.evidence)),
    part("Said later, may update this", record.later.length, () => rows(record.later)),
    part("History", record.history.length, () => rows(record.history)),
    part("Made from this", record.derived.length, () => rows(record.derived)),
    part("Links", record.links.length, () => h("div", { class: "rows" }, record.links.map(linked))),
    part("Trace", record.trace.length, () => h("ol", { class: "trace" }, record.trace.map(step))),
    part("Forgetting curve", record.strength.can_fade, () => forgettingChart([record.strength])),
  ];
}

const times = (n) => ({ 1: "once", 2: "twice" })[n] ?? count(n, "time");

function facts(record) {
  const entries = {
    From: author(record),
    Said: moment(record.said_at),
    "Last said": moment(record.last_said_at) !== moment(record.said_at) && moment(record.last_said_at),
    Expires: record.expires_at && moment(record.expires_at),
    About: date(record.occurred_at) !== date(record.said_at) && date(record.occurred_at),
    "True until": record.valid_until && moment(record.valid_until),
    Space: record.space && `${record.space}${record.user_id ? `, for ${record.user_id}` : ""}`,
    Thread: record.thread_id,
    Metadata: visible(Object.entries(record.metadata).map(([key, value]) => `${key}=${value}`).join(", ")),
    Category: record.category,
    Themes: record.themes.join(", "),
    Importance: percent(record.importance),
    Use: `said ${times(record.mentions)}, ${record.uses ? `recalled ${times(record.uses)}` : "never recalled"}`,
    Id: h("code", {}, record.id),
  };
  return h("dl", {}, Object.entries(entries).map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]));
}

const step = ({ action, actor, reason, at }) =>
  h("li", {}, h("strong", {}, capital(action)), ` by ${actor}`, reason && `: ${reason}`, h("small", {}, moment(at)));
