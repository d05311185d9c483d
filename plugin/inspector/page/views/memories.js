import { count, fill, h, number } from "../dom.js";
import { load } from "../loading.js";
import { KINDS, STATUSES, debounced, empty, pager, picker, rows } from "../parts.js";

const ORDERS = { newest: "Newest first", oldest: "Oldest first", important: "Most important" };

function draw(kept) {
  const [list, themeList] = [h("div", { class: "stack" }), h("span", { class: "slot" })];
  const turnTo = (offset) => {
    kept.offset = offset;
    refresh().then(() => list.parentElement?.scrollTo(0, 0));
  };
  const results = (page) =>
    page.total
      ? [h("p", { class: "note", role: "status" }, count(page.total, "memory", "memories")), rows(page.records),
         pager(page, turnTo)]
      : empty("No memory matches", "Search looks for whole words. To search by meaning, use Recall.");
  const refresh = () => load(list, "records", kept, results);
  const pickTheme = ({ themes }) => {
    if (!themes.some(({ name }) => name === kept.theme) && kept.theme) {
      kept.theme = "";
      refresh();
    }
    const options = themes.map(({ name, count: n }) => [name, `${name} (${number(n)})`]);
    return picker("Theme", kept, "theme", [["", "Any theme"], ...options], refresh);
  };
  const later = debounced(refresh);
  const oninput = (event) => {
    Object.assign(kept, { query: event.target.value, offset: 0 });
    later();
  };
  fill(themeList, picker("Theme", {}, "theme", { "": "Any theme" }, refresh));
  refresh().then(() => list.querySelector(".error") || load(themeList, "themes", {}, pickTheme));
  return [
    h("div", { class: "toolbar", role: "search" },
      h("input", { type: "search", "aria-label": "Search", placeholder: "Search words or an id", value: kept.query,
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
