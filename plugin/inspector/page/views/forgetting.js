import { forgettingChart } from "../charts.js";
import { count, h, percent } from "../dom.js";
import { load } from "../loading.js";
import { card, empty, meter, picker, row, tile } from "../parts.js";

function outlook(record) {
  if (record.fades) return "fades at the next compaction";
  const left = Math.ceil(record.stability_days * Math.LN10 - record.idle_days); // until it is at 10%
  if (left > 0) return `faint in ${count(left, "day")} if unused`;
  return record.uses ? `faint, but kept because it was recalled ${count(record.uses, "time")}` : "faint, and never recalled";
}

function curves({ can_fade, kept, faded, records }) {
  const line = (record, n) =>
    row(record, h("span", { class: "score" },
      h("b", {}, percent(record.retention)), meter(record.retention, `series-${n}`), h("small", {}, outlook(record))));
  return [
    h("div", { class: "tiles" },
      tile("Can fade", can_fade, "minor facts, if never used", "summary"),
      tile("Never fade", kept, "pinned, vital or important", "fact"),
      tile("Faded", faded, "archived facts; back when said again", "episode")),
    records.length
      ? h("div", { class: "columns tall" },
          card("Retention", "under 10%, a fact may be archived", forgettingChart(records)),
          h("div", { class: "rows" }, records.map(line)))
      : empty("No fact can fade", "Only minor facts do, and this memory has none."),
  ];
}

function draw(kept) {
  const body = h("div", { class: "stack" });
  const refresh = () => load(body, "forgetting", { which: kept.which }, curves);
  refresh();
  const choices = { weakest: "Weakest facts", strongest: "Strongest facts" };
  return [h("div", { class: "toolbar" }, picker("Which", kept, "which", choices, refresh)), body];
}

export default {
  title: "Forgetting",
  about: "Minor facts weaken until they are used, said again or reviewed. Fading archives; it never deletes.",
  icon: "M4 4v16h16M8 6c1 7 5 10 12 10",
  draw,
};
