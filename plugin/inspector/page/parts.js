// What several views are made of.

import { capital, count, date, fill, h, number, percent, visible } from "./dom.js";
import { announce, session } from "./session.js";

export const KINDS = { episode: "Episodes", fact: "Facts", summary: "Summaries", rule: "Rules and lessons" };
export const SAID_BY = { user: "user", agent: "agent", tool: "tool run", inferred: "inferred" };

export const empty = (title, ...hint) => h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, hint));

export const card = (title, note, ...content) =>
  h("section", { class: "card" }, h("header", {}, h("h2", {}, title), note && h("span", {}, note)), content);

export const tile = (label, value, note, tone = "") =>
  h("div", { class: `tile ${tone}` }, h("span", {}, label), h("strong", {}, number(value)), h("small", {}, note));

export const legend = (entries) =>
  h("ul", { class: "legend" }, Object.entries(entries).map(([tone, label]) => h("li", { class: tone }, label)));

export const meter = (share, tone = "") =>
  h("span", { class: `meter ${tone}` }, h("i", { style: { width: percent(Math.min(1, Math.abs(share))) } }));

export const STATUSES = {
  active: "Active", archived: "Archived", superseded: "Superseded", quarantined: "Awaiting approval",
};

const isExpired = ({ expires_at }) => expires_at && new Date(expires_at) <= Date.now() + session.clockAhead;

export function badges(record) {
  const kind = record.category === "lesson" ? "lesson" : record.kind;
  return [
    h("span", { class: `badge ${record.kind}` }, capital(kind), record.level > 1 && ` · level ${record.level}`),
    record.status !== "active" && h("span", { class: `badge ${record.status}` }, STATUSES[record.status]),
    record.pinned && h("span", { class: "badge" }, "Pinned"),
    record.expires_at &&
      h("span", { class: "badge expiry" }, `${isExpired(record) ? "Expired" : "Expires"} ${date(record.expires_at)}`),
    record.scope && h("span", { class: "badge scope" }, `Scope: ${visible(record.scope)}`),
  ];
}

export const author = (record) =>
  record.speaker && record.speaker !== record.origin
    ? `${visible(record.speaker)} (${SAID_BY[record.origin]})`
    : SAID_BY[record.origin];

export const open = (record) => announce("open", { id: record.id, space: record.space });

/** Each line of a summary starts with who spoke. In a list, once for each change of speaker is enough. */
function shortener({ level }) {
  let last;
  const once = (label, speaker) => (speaker === last ? "" : ((last = speaker), label));
  return (text) => visible(level ? text.replace(/^([^:.(\n]{1,40}?)(?: \([\d-]+\))?: /gm, once) : text);
}

export const excerpt = (record) => shortener(record)(record.text);

/** The text, with what has stopped being true struck out. `format` is applied to each piece. */
export function marked(record, format = visible) {
  const letters = Array.from(record.text); // the server counts code points
  const slice = (start, stop) => format(letters.slice(start, stop).join(""));
  const spans = record.status === "superseded" || isExpired(record) ? [[0, letters.length]] : record.outdated;
  const pieces = [];
  let end = 0;
  for (const [start, stop] of spans.toSorted((a, b) => a[0] - b[0])) {
    pieces.push(slice(end, start), h("s", { title: "No longer true" }, slice(Math.max(start, end), stop)));
    end = Math.max(end, stop);
  }
  return [pieces, slice(end)];
}

/** When it was said. A summary covers a range. */
export function period({ level, said_at, last_said_at }) {
  const [first, last] = [date(said_at), date(last_said_at)];
  return level && first !== last ? `${first} – ${last}` : first;
}

export function row(record, ...extra) {
  const notes = [
    period(record),
    record.level ? count(record.sources, "source") : author(record),
    record.space && `in ${record.space}`,
  ];
  return h("button", { class: "row", "data-id": record.id, onclick: () => open(record) },
    h("span", { class: "text", dir: "auto" }, marked(record, shortener(record))),
    h("span", { class: "meta" }, badges(record), notes.filter(Boolean).join(" · "),
      h("span", { class: "themes" }, record.themes.slice(0, 3).map((theme) => h("span", {}, `#${theme}`)))),
    extra);
}

export const rows = (records) => h("div", { class: "rows" }, records.map((record) => row(record)));

/** Previous and Next. Once `turnTo` has loaded a page, its first row comes into view. */
export function pager({ total, offset, size }, turnTo) {
  if (total <= size) return null;
  async function turn(list, to) {
    await turnTo(to);
    list.scrollIntoView();
    list.querySelector(".row")?.focus({ preventScroll: true });
  }
  const step = (label, to, possible) =>
    h("button", { disabled: !possible, onclick: ({ target }) => turn(target.closest(".stack"), to) }, label);
  return h("div", { class: "pager" },
    `${number(offset + 1)}–${number(Math.min(total, offset + size))} of ${number(total)}`,
    step("Previous", Math.max(0, offset - size), offset > 0),
    step("Next", offset + size, offset + size < total));
}

/** A drop-down list whose choice is kept in `kept[name]`. */
export function picker(label, kept, name, options, onChange) {
  const onchange = (event) => {
    Object.assign(kept, { [name]: event.target.value, offset: 0 });
    onChange();
  };
  const entries = Array.isArray(options) ? options : Object.entries(options);
  if (kept[name] && !entries.some(([value]) => value === kept[name])) entries.push([kept[name], kept[name]]);
  return h("select", { "aria-label": label, onchange },
    entries.map(([value, text]) => h("option", { value, selected: value === kept[name] }, text)));
}

export const counted = (names) => names.map(({ name, count: n }) => [name, `${visible(name)} (${number(n)})`]);

export function debounced(act, wait = 200) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(act, wait);
  };
}

export function toast(message) {
  const note = h("p", {}, message);
  fill(document.getElementById("toast"), note);
  setTimeout(() => note.remove(), 5000);
}

/** With `confirm`, it stays open until `act` has worked, and shows why if it has not. Meanwhile it cannot be closed. */
export function dialog(title, content, { confirm, act, danger } = {}) {
  const problem = h("p", { class: "problem", role: "alert" });
  const submit = confirm && h("button", { class: danger ? "danger" : "primary" }, confirm);
  const cancel = h("button", { type: "button", autofocus: danger, onclick: () => box.close() }, confirm ? "Cancel" : "Close");
  const setBusy = (busy) => {
    box.ariaBusy = busy || null;
    submit.disabled = cancel.disabled = busy;
  };
  async function onsubmit(event) {
    event.preventDefault();
    if (box.ariaBusy) return;
    setBusy(true);
    fill(problem);
    try {
      await act();
      box.close();
    } catch (error) {
      fill(problem, error.message);
      setBusy(false);
    }
  }
  const oncancel = (event) => box.ariaBusy && event.preventDefault();
  const box = h("dialog", { "aria-label": title, oncancel, onclose: () => box.remove() },
    h("form", { onsubmit }, h("h2", {}, title), content, problem, h("div", { class: "buttons" }, cancel, submit)));
  document.body.append(box);
  box.showModal();
}
