// Charts are drawn in a box of 100 by 100 and stretched, with their labels in HTML, so that text keeps its size.

import { date, h, number, percent, sum, svg } from "./dom.js";

const PERIODS = { month: { month: "short", year: "numeric" }, year: { year: "numeric" } };
export const periodName = (seconds, unit) => date(1000 * seconds, PERIODS[unit]);

/** A round number above this one, whose half is whole. */
export function ceiling(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(1, most)));
  return [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].map((n) => Math.round(n * unit)).find((n) => n >= most && n % 2 === 0);
}

export const frame = (up, across, ...plot) =>
  h("div", { class: "chart" },
    h("div", { class: "up" }, up.map((label) => h("span", {}, label))),
    h("div", { class: "plot" }, plot),
    h("div", { class: "across" }, across.map((label) => h("span", {}, label))));

export const countsUpTo = (top) => [top, top / 2, 0].map(number);

export function datesAcross({ edges, unit }) {
  const [first, last] = [edges[0], edges.at(-1)];
  return (edges.length > 3 ? [first, (first + last) / 2, last] : edges).map((edge) => periodName(edge, unit));
}

const canvas = (label, ...shapes) =>
  svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label }, shapes);

export function growthChart(histogram) {
  const { edges, counts } = histogram;
  const total = sum(Object.values(counts).flat());
  const top = ceiling(total);
  const points = (values) => values.map((value, n) => `${(100 * n) / (edges.length - 1)},${100 - (100 * value) / top}`);
  let floor = edges.map(() => 0);
  const layers = Object.entries(counts).map(([kind, added]) => {
    const below = floor;
    floor = below.map((base, n) => base + sum(added.slice(0, n)));
    return svg("polygon", { class: `area ${kind}`, points: [...points(floor), ...points(below).reverse()].join(" ") });
  });
  return frame(countsUpTo(top), datesAcross(histogram), canvas(`Growth to ${number(total)} memories`, layers));
}

/** Each record's retention, from a year before today to a year after, or less if all of them fall faster. */
export function forgettingChart(records) {
  const reach = Math.max(...records.map((each) => Math.max(each.idle_days, each.stability_days)));
  const span = [30, 90, 180].find((days) => days >= reach) ?? 365;
  const x = (days) => 50 + (50 * days) / span;
  const curves = records.map(({ idle_days: idle, stability_days: stability }, n) => {
    const line = (from, to, style) => {
      const days = Array.from({ length: 41 }, (_, step) => from + ((to - from) * step) / 40);
      const points = days.map((day) => `${x(day)},${100 - 100 * Math.exp(-(idle + day) / stability)}`);
      return svg("polyline", { class: `curve series-${n} ${style}`, points: points.join(" ") });
    };
    return [line(Math.max(-span, -idle), 0, "past"), line(0, span, "ahead")];
  });
  const dots = records.map((each, n) =>
    h("i", { class: `dot series-${n}`, style: { left: "50%", bottom: `${100 * each.retention}%` } }));
  return frame([1, 0.5, 0].map(percent), [`${span} days ago`, "today", `in ${span} days`],
    canvas("Retention over time",
      svg("rect", { class: "faint", y: 90, width: 100, height: 10 }),
      svg("line", { class: "today", x1: 50, x2: 50, y2: 100 }), curves),
    dots);
}
