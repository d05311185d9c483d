import { growthChart } from "../charts.js";
import { capital, count, h, moment, number, sum } from "../dom.js";
import { load } from "../loading.js";
import { KINDS, card, empty, legend, meter, tile } from "../parts.js";
import { announce } from "../session.js";

const RUN = { summaries: "Summaries", archived: "Archived", facts: "Facts", links: "Links", faded: "Faded", tokens: "Tokens" };
const NOTES = { episode: "what was said and done", fact: "what is known", summary: "made by compaction", rule: "how to work" };
const REDACTED = "redacted:";

function dashboard({ kinds, statuses, growth, affect, runs, usage }) {
  const total = sum(Object.values(kinds));
  const shares = ["active", "archived", "superseded"].map((status) => `${number(statuses[status])} ${status}`);
  const showWaiting = () => announce("go", { view: "memories", kept: { status: "quarantined" } });
  return [
    statuses.quarantined > 0 &&
      h("p", { class: "notice" }, `${count(statuses.quarantined, "memory awaits", "memories await")} approval.`,
        h("button", { onclick: showWaiting }, "Show")),
    h("div", { class: "tiles" }, Object.keys(KINDS).map((kind) => tile(KINDS[kind], kinds[kind], NOTES[kind], kind))),
    h("div", { class: "columns" },
      card("Growth", shares.join(" · "), total ? [growthChart(growth), legend(KINDS)] : empty("Nothing yet")),
      card("Affect", "from how the work goes", feeling(affect))),
    h("div", { class: "columns" },
      card("Compaction runs", "whole store", runsTable(runs), modelUse(usage)),
      card("Redactions", "whole store", redactions(usage))),
  ];
}

const gauge = (label, bar, value) => h("div", { class: "gauge" }, h("span", {}, label), bar, h("b", {}, value));

function feeling(affect) {
  if (!affect.latest.length) {
    return empty("No outcomes yet", "They are noted with ", h("code", {}, "Memory(affect=True)"), ".");
  }
  const signal = (name) => {
    const value = Math.round(100 * affect[name]) / 100 || 0;
    return gauge(capital(name), meter(value, name === "stress" || value < 0 ? "bad" : "fact"), value.toFixed(2));
  };
  return [
    h("p", { class: "mode" }, h("strong", {}, capital(affect.mode)), " mode"),
    ["reward", "stability", "stress"].map(signal),
    h("p", { class: "note" }, `Latest outcomes: ${affect.latest.join(", ")}.`),
  ];
}

function runsTable(runs) {
  if (!runs.length) return empty("No runs yet", "Start one with ", h("code", {}, "souvenir compact"), ".");
  const line = (run) => [
    h("tr", {}, h("td", {}, moment(run.at)), Object.keys(RUN).map((name) => h("td", {}, number(run[name] ?? 0)))),
    run.failed > 0 &&
      h("tr", {}, h("td", { class: "problem", colspan: 7 }, `${count(run.failed, "failure")}: `,
        run.failures.map(({ step, error }) => `${step} (${error})`).join("; "))),
  ];
  return h("table", {},
    h("thead", {}, h("tr", {}, ["When", ...Object.values(RUN)].map((name) => h("th", {}, name)))),
    h("tbody", {}, runs.map(line)));
}

function modelUse(usage) {
  const of = (name) => usage[name] ?? 0;
  const tokens = of("model:input_tokens") + of("model:output_tokens");
  return of("model:calls") > 0 &&
    h("p", { class: "note" }, `The model in all: ${count(of("model:calls"), "call")}, ${count(tokens, "token")}, `,
      `${count(of("extraction:fallbacks"), "fallback")} to the rules.`);
}

function redactions(usage) {
  const found = Object.entries(usage).filter(([name]) => name.startsWith(REDACTED)).sort((a, b) => b[1] - a[1]);
  if (!found.length) return empty("Nothing redacted", "No secret has been seen so far.");
  return found.map(([name, n]) =>
    gauge(h("code", {}, name.slice(REDACTED.length)), meter(n / found[0][1], "summary"), number(n)));
}

export default {
  title: "Overview",
  about: "What this memory holds, and how it is being kept.",
  icon: "M4 4h7v9H4zM15 4h5v5h-5zM15 13h5v7h-5zM4 17h7v3H4z",
  draw() {
    const body = h("div", { class: "stack" });
    load(body, "dashboard", {}, dashboard);
    return body;
  },
};
