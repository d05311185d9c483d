// The buttons of an open memory, and their dialogs.

import { count, fill, h, visible } from "./dom.js";
import { badges, dialog, period, toast } from "./parts.js";
import { announce, ask, session } from "./session.js";

const REWORDED = "The facts that came from it follow the new words.";
const EDIT_NOTES = { episode: REWORDED, summary: REWORDED };

export function actions(record) {
  const button = (label, act, style) => {
    const onclick = async ({ target }) => {
      if (target.ariaDisabled) return;
      target.ariaDisabled = true; // unlike `disabled`, it keeps the focus
      await Promise.resolve(act()).catch((error) => toast(error.message));
      target.ariaDisabled = null;
    };
    return h("button", { class: style, onclick }, label);
  };
  const pin = () => change(record, "pin", { pinned: !record.pinned }, record.pinned ? "Unpinned." : "Pinned.");
  const isOwn = (record.space ?? undefined) === session.owner.space;
  return h("div", { class: "actions" },
    !session.readOnly && [
      record.status === "quarantined" && button("Approve", () => change(record, "approve", {}, "Approved."), "primary"),
      record.status !== "superseded" && [button("Edit", () => edit(record)), button(record.pinned ? "Unpin" : "Pin", pin)],
    ],
    isOwn && button("Show links", () => announce("go", { view: "links", filters: { id: record.id } })),
    !session.readOnly && button("Erase", () => erase(record), "warn"));
}

async function change({ id, space }, name, parameters, done) {
  const reply = await ask(name, { id, space, ...parameters });
  document.querySelector("dialog")?.close();
  toast(done);
  announce("changed", { open: reply.id && { id: reply.id, space } });
}

function edit(record) {
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && words.form.requestSubmit();
  const words = h("textarea", { rows: 5, "aria-label": "New words", dir: "auto", onkeydown }, record.text);
  const waits = record.status === "quarantined" && record.kind === "rule";
  const notes = [
    waits ? "The rule will still await approval." : "The new words replace these in recall.",
    EDIT_NOTES[record.kind],
    "The old words stay in its history: to remove them, erase.",
  ];
  dialog("Edit this memory", [h("p", {}, notes.filter(Boolean).join(" ")), words], {
    confirm: "Save",
    act: () => change(record, "edit", { text: words.value }, "Saved."),
  });
}

/** Lists all that would go, and erases only that. If the memory has changed meanwhile, it asks again. */
async function erase(record) {
  const list = h("div", { class: "stack" });
  let preview;
  async function look() {
    preview = await ask("preview", { id: record.id, space: record.space });
    fill(list, losses(preview));
  }
  async function act() {
    try {
      const done = `Erased ${count(preview.erased.length, "memory", "memories")}.`;
      await change(record, "erase", { expect: preview.token }, done);
    } catch (error) {
      if (error.status !== 409) throw error;
      await look();
      throw new Error("The memory has changed meanwhile, so nothing was erased. The list above is the new one.");
    }
  }
  await look();
  const { type, name } = preview.owner;
  dialog(`Erase from the memory of the ${type} ${visible(name)}?`, [list, h("p", {}, "This cannot be undone.")], {
    confirm: "Erase for good",
    danger: true,
    act,
  });
}

function losses({ erased, edited }) {
  const item = (record) =>
    h("li", {}, h("p", { class: "meta" }, badges(record), period(record)),
      h("p", { class: "changes", dir: "auto" }, record.changes.map(([tag, words]) => h(tag, {}, visible(words)))));
  const group = (title, items) => items.length > 0 && h("section", {}, h("h3", {}, title), h("ul", {}, items));
  return [
    h("p", {}, `${count(erased.length, "memory goes", "memories go")} whole`,
      edited.length > 0 && `, and ${count(edited.length, "loses", "lose")} some words`, "."),
    h("div", { class: "losses stack", tabindex: 0 },
      group("Erased", erased.map(item)), group("Changed: red words go, green ones are added", edited.map(item))),
  ];
}
