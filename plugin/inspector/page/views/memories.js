import { count, fill, h } from "../dom.js";
import { load } from "../loading.js";
import { KINDS, STATUSES, counted, debounced, empty, pager, picker, rows } from "../parts.js";

const ORDERS = { newest: "Newest first", oldest: "Oldest first", important: "Most important" };

function draw(kept) {
  const [list, themeList] = [h("div", { class: "stack" }), h("span", { class: "slot" })];
  const turnTo = (offset) => {
    kept.offset = offset;
    return refresh();
  };
  const results = (page) =>
    page.total
      ? [h("p", { class: "note", role: "status" }, count(page.total, "memory", "memories")), rows(page.records),
         pager(page, turnTo)]
      : empty("No memory matches", "Search looks for whole words. To search by meaning, use Recall.");
  const refresh = () => load(list, "records", kept, results);
  const pickTheme = ({ names }) => picker("Theme", kept, "theme", [["", "Any theme"], ...counted(names)], refresh);
  const later = debounced(refresh);
  const oninput = (event) => {
    Object.assign(kept, { query: event.target.value, offset: 0 });
    later();
  };
  fill(themeList, pickTheme({ names: [] }));
  refresh().then(() => list.querySelector(".error") || load(themeList, "themes", {}, pickTheme));
  return [
    h("div", { class: "toolbar", role: "search" },
      h("input", { type: "search", "aria-label": "Search", placeholder: "Search words, an id or key=value", value: kept.query,
                   "data-search": true, autocomplete: "off", oninput }),
      picker("Kind", kept, "kind", { "": "Any kind", ...KINDS }, refresh),
      picker("Status", kept, "status", { "": "Any status", ...STATUSES, pinned: "Pinned" }, refresh),
      themeList,
      picker("Order", kept, "order", ORDERS, refresh)),
    list,
  ];
}

export default {
  title: "Memories",
  about: "Everything that is stored, the archive included.",
  icon: "M4 6h16M4 12h16M4 18h10",
  draw,
};
