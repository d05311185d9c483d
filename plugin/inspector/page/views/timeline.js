import { ceiling, countsUpTo, datesAcross, frame, periodName } from "../charts.js";
import { count, date, h, sum } from "../dom.js";
import { load } from "../loading.js";
import { KINDS, card, empty, legend, pager, picker, rows } from "../parts.js";

function bars(histogram, kept, onChoice) {
  const { edges, counts, unit } = histogram;
  const totals = edges.slice(1).map((_, n) => sum(Object.values(counts).map((each) => each[n])));
  const top = ceiling(Math.max(...totals));
  const buttons = totals.map((total, n) => {
    const label = `${unit === "week" ? "Week of " : ""}${periodName(edges[n], unit)}: ${count(total, "memory", "memories")}`;
    const onclick = () => {
      kept.period = kept.period?.since === edges[n] ? null : { since: edges[n], until: edges[n + 1] };
      press();
      onChoice(0);
    };
    return h("button", { class: "bar", title: label, "aria-label": label, disabled: !total, onclick },
      Object.entries(counts).map(([kind, each]) => h("i", { class: kind, style: { height: `${(100 * each[n]) / top}%` } })));
  });
  const press = () => buttons.forEach((button, n) => (button.ariaPressed = kept.period?.since === edges[n]));
  press();
  return frame(countsUpTo(top), datesAcross(histogram), h("div", { class: "bars" }, buttons));
}

const days = (records) =>
  h("ol", { class: "days" }, [...Map.groupBy(records, (record) => date(record.said_at))].map(([day, said]) =>
    h("li", {}, h("h3", {}, day), rows(said))));

function draw(kept) {
  const [chart, list] = [h("div"), h("div", { class: "stack" })];
  const showList = (offset) =>
    load(list, "records", { kind: kept.kind, offset: (kept.offset = offset), ...kept.period }, (page) =>
      [days(page.records), pager(page, showList)]);
  async function refresh() {
    await load(chart, "timeline", { kind: kept.kind }, (histogram) =>
      histogram.edges.length
        ? card(`Memories by ${histogram.unit}`, legend(KINDS), bars(histogram, kept, showList))
        : empty("Nothing of this kind yet"));
    if (!chart.querySelector(".error")) showList(kept.offset ?? 0);
  }
  const anew = () => {
    kept.period = null;
    refresh();
  };
  refresh();
  return [h("div", { class: "toolbar" }, picker("Kind", kept, "kind", { "": "Any kind", ...KINDS }, anew)), chart, list];
}

export default {
  title: "Timeline",
  about: "When things were said. Choose a bar to see only its period.",
  icon: "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 7v5l3 2",
  draw,
};
