import { fill, h } from "../dom.js";
import { load } from "../loading.js";
import { empty, pager, row } from "../parts.js";

/** A summary's sources are fetched when it is unfolded. */
function branch(record, unfolded) {
  if (!record.level) return h("li", {}, h("div", {}, h("span", { class: "fold" }), row(record)));
  const sources = h("ul", { class: "tree" });
  const fold = h("button", { class: "fold quiet", "aria-label": "Sources", onclick: () => show(!unfolded.has(record.id)) });
  function show(wanted) {
    fold.ariaExpanded = wanted;
    sources.hidden = !wanted;
    unfolded[wanted ? "add" : "delete"](record.id);
    if (!wanted) return fill(sources);
    load(sources, "tree", { id: record.id }, ({ records }) =>
      records.length ? records.map((source) => branch(source, unfolded)) : empty("Its sources have been deleted"));
  }
  show(unfolded.has(record.id));
  const onkeydown = ({ key }) => ["ArrowLeft", "ArrowRight"].includes(key) && show(key === "ArrowRight");
  return h("li", {}, h("div", { onkeydown }, fold, row(record)), sources);
}

function draw(kept) {
  const body = h("div", { class: "stack" });
  const refresh = (offset) =>
    load(body, "tree", { offset: (kept.offset = offset) }, (page) => {
      if (!page.total) return empty("No summaries yet", "Compaction writes them: ", h("code", {}, "souvenir compact"), ".");
      if (!(kept.unfolded instanceof Set)) kept.unfolded = new Set([page.records[0]?.id]);
      return [h("ul", { class: "tree card" }, page.records.map((top) => branch(top, kept.unfolded))), pager(page, refresh)];
    });
  refresh(kept.offset ?? 0);
  return body;
}

export default {
  title: "Summaries",
  about: "Each summary stands for what lies beneath it, down to the original words.",
  icon: "M4 5h10M7 5v14h3M7 12h3M14 12h6M14 19h6",
  draw,
};
