// One memory, beside whichever view is shown: its evidence, history and trace, and what can be done to it.

import { forgettingChart } from "./charts.js";
import { capital, clipped, count, date, fill, h, moment, percent, visible } from "./dom.js";
import { load } from "./loading.js";
import { author, badges, dialog, row, rows, toast } from "./parts.js";
import { announce, ask, session } from "./session.js";

const panel = document.getElementById("detail");
let shown = null;
let opener = null;

export async function openDetail(which) {
  if (!panel.contains(document.activeElement)) opener = document.activeElement;
  shown = which;
  markRow();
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
  markRow();
  fill(panel).hidden = true;
  (opener?.isConnected ? opener : again || document.getElementById("main")).focus();
}

function markRow() {
  for (const each of document.querySelectorAll("main .row")) each.ariaCurrent = each.dataset.id === shown?.id || null;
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
    part("History", record.history.length, () => rows(record.history)),
    part("Made from this", record.derived.length, () => rows(record.derived)),
    part("Links", record.links.length, () => h("div", { class: "rows" }, record.links.map(linked))),
    part("Trace", record.trace.length, () => h("ol", { class: "trace" }, record.trace.map(step))),
    part("Forgetting curve", record.strength.can_fade, () => forgettingChart([record.strength])),
  ];
}

/** The sentences that have stopped being true are struck out. */
function marked({ text, outdated }) {
  const letters = Array.from(text); // the server counts code points
  const slice = (start, stop) => visible(letters.slice(start, stop).join(""));
  const pieces = [];
  let end = 0;
  for (const [start, stop] of outdated.toSorted((a, b) => a[0] - b[0])) {
    pieces.push(slice(end, start), h("s", { title: "No longer true" }, slice(Math.max(start, end), stop)));
    end = Math.max(end, stop);
  }
  return [pieces, slice(end)];
}

const times = (n) => ({ 1: "once", 2: "twice" })[n] ?? count(n, "time");

function facts(record) {
  const entries = {
    From: author(record),
    Said: moment(record.said_at),
    About: date(record.occurred_at) !== date(record.said_at) && date(record.occurred_at),
    "True until": record.valid_until && moment(record.valid_until),
    Space: record.space && `${record.space}${record.user_id ? `, for ${record.user_id}` : ""}`,
    Thread: record.thread_id,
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

function actions(record) {
  const button = (label, onclick, style) => h("button", { class: style, onclick }, label);
  const attempt = (...request) => () => change(record, ...request).catch((error) => toast(error.message));
  const isOwn = (record.space ?? undefined) === session.owner.space;
  const pinning = attempt("pin", { pinned: !record.pinned }, record.pinned ? "Unpinned." : "Pinned.");
  return h("div", { class: "actions" },
    !session.readOnly && [
      record.status === "quarantined" && button("Approve", attempt("approve", {}, "Approved."), "primary"),
      record.status !== "superseded" && [
        button("Edit", () => edit(record)),
        button(record.pinned ? "Unpin" : "Pin", pinning),
      ],
    ],
    isOwn && button("Show links", () => announce("go", { view: "links", kept: { id: record.id } })),
    !session.readOnly && button("Erase", () => erase(record), "warn"));
}

async function change(record, name, parameters, done) {
  const reply = await ask(name, { id: record.id, space: record.space, ...parameters });
  document.querySelector("dialog")?.close();
  toast(done ?? `Erased ${count(reply.erased, "memory", "memories")}.`);
  if (reply.id) openDetail({ id: reply.id, space: record.space });
  else closeDetail();
  announce("changed", { erased: !reply.id });
}

function edit(record) {
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && words.form.requestSubmit();
  const words = h("textarea", { rows: 5, "aria-label": "New words", dir: "auto", onkeydown }, record.text);
  const note = "The new words replace these in recall. The old ones stay in its history: to remove them, erase.";
  dialog("Edit this memory", [h("p", {}, note), words], {
    confirm: "Save",
    act: () => change(record, "edit", { text: words.value }, "Saved."),
  });
}

function erase(record) {
  const note = "The words that it came from go too, with all that was made from it. This cannot be undone.";
  dialog("Erase this memory?", [h("blockquote", {}, visible(clipped(record.text, 300))), h("p", {}, note)], {
    confirm: "Erase for good",
    danger: true,
    act: () => change(record, "erase", {}),
  });
}
