import { ceiling, countsUpTo, datesAcross, frame, periodName } from "../charts.js";
import { capital, count, date, fill, h, sum, visible } from "../dom.js";
import { load } from "../loading.js";
import { KINDS, SAID_BY, card, empty, legend, pager, picker, rows } from "../parts.js";

function bars(histogram, kept, onChoice) {
  const { edges, counts, unit } = histogram;
  const totals = edges.slice(1).map((_, n) => sum(Object.values(counts).map((each) => each[n])));
  const top = ceiling(Math.max(...totals));
  const buttons = totals.map((total, n) => {
    const label = `${unit === "week" ? "Week of " : ""}${periodName(edges[n], unit)}: ${count(total, "memory", "memories")}`;
    const onclick = () => {
      [kept.since, kept.until] = kept.until === edges[n + 1] ? [] : edges.slice(n);
      press();
      onChoice(0);
    };
    return h("button", { class: "bar", title: label, "aria-label": label, disabled: !total, onclick },
      Object.entries(counts).map(([kind, each]) => h("i", { class: kind, style: { height: `${(100 * each[n]) / top}%` } })));
  });
  const press = () => buttons.forEach((button, n) => (button.ariaPressed = kept.until === edges[n + 1]));
  press();
  return frame(countsUpTo(top), datesAcross(histogram), h("div", { class: "bars" }, buttons));
}

/** A summary stands at the end of the range that it covers. */
const days = (records) =>
  h("ol", { class: "days" },
    [...Map.groupBy(records, (record) => date(record.level ? record.last_said_at : record.said_at))].map(([day, said]) =>
      h("li", {}, h("h3", {}, day), rows(said))));

function monthRange(month) {
  const [year, number] = month.split("-").map(Number);
  return { since: Date.UTC(year, number - 1) / 1000, until: Date.UTC(year, number) / 1000 };
}

function draw(kept) {
  const [chart, list] = [h("div"), h("div", { class: "stack" })];
  const [monthList, speakerList] = [h("span", { class: "slot" }), h("span", { class: "slot" })];
  function filters() {
    const [, by, who] = kept.by?.match(/^(origin|speaker):(.*)$/s) ?? [];
    return { kind: kept.kind, ...(by && { [by]: who }), ...(kept.month && monthRange(kept.month)) };
  }
  const bar = () => kept.until && { since: kept.since ?? 0, until: kept.until };
  const showList = (offset) =>
    load(list, "records", { ...filters(), ...bar(), offset: (kept.offset = offset) }, (page) =>
      [days(page.records), pager(page, showList)]);
  const pickMonth = (months) => {
    const options = months.toReversed().map((month) => [month, periodName(monthRange(month).since, "month")]);
    return picker("Month", kept, "month", [["", "Any month"], ...options], anew);
  };
  const pickSpeaker = ({ names }) =>
    picker("Speaker", kept, "by", [
      ["", "Any speaker"],
      ...Object.entries(SAID_BY).map(([origin, label]) => [`origin:${origin}`, capital(label)]),
      ...names.map(({ name }) => [`speaker:${name}`, visible(name)]),
    ], anew);
  async function refresh() {
    await load(chart, "timeline", filters(), (histogram) => {
      if (!monthList.contains(document.activeElement)) fill(monthList, pickMonth(histogram.months));
      return histogram.edges.length
        ? card(`Memories by ${histogram.unit}`, legend(KINDS), bars(histogram, kept, showList))
        : empty("No memory matches");
    });
    if (chart.isConnected && !chart.querySelector(".error")) showList(kept.offset ?? 0);
  }
  function anew() {
    kept.since = kept.until = undefined;
    refresh();
  }
  fill(monthList, pickMonth([]));
  load(fill(speakerList, pickSpeaker({ names: [] })), "speakers", {}, pickSpeaker, () => null);
  refresh();
  const kinds = picker("Kind", kept, "kind", { "": "Any kind", ...KINDS }, anew);
  return [h("div", { class: "toolbar" }, monthList, speakerList, kinds), chart, list];
}

export default {
  title: "Timeline",
  about: "When things were said. Choose a bar to see only its period.",
  icon: "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 7v5l3 2",
  draw,
};
