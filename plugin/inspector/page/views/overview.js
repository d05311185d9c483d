import { growthChart } from "../charts.js";
import { capital, count, h, moment, number, sum } from "../dom.js";
import { load } from "../loading.js";
import { KINDS, STATUSES, card, empty, legend, meter, rows, tile } from "../parts.js";
import { announce, session } from "../session.js";

const RUN = { summaries: "Summaries", archived: "Summarised", facts: "New facts", links: "Links", faded: "Facts faded", tokens: "Tokens" };
const NOTES = { episode: "what was said and done", fact: "what is known", summary: "made by compaction", rule: "how to work" };
const REDACTED = "redacted:";

function dashboard({ counts, growth, affect, runs, usage, unknown_language }, profile) {
  const waiting = sum(Object.values(counts).map((each) => each.quarantined));
  const showWaiting = () => announce("go", { view: "memories", filters: { status: "quarantined" } });
  const chart = card("Growth", "", growth.edges.length ? [growthChart(growth), legend(KINDS)] : empty("Nothing yet"));
  const table = card("Counts", "", countsTable(counts));
  return [
    unknown_language &&
      h("p", { class: "notice" }, h("span", {},
        "Most of these statements are not in English, the only language that this store’s embedder knows. For better recall, run ",
        h("code", {}, "souvenir reembed --embeddings multilingual"), ".")),
    waiting > 0 &&
      h("p", { class: "notice" }, `${count(waiting, "memory awaits", "memories await")} approval.`,
        h("button", { onclick: showWaiting }, "Show")),
    h("div", { class: "tiles" },
      Object.keys(KINDS).map((kind) => tile(KINDS[kind], sum(Object.values(counts[kind])), NOTES[kind], kind))),
    h("div", { class: "columns" }, profile ? [h("div", { class: "stack" }, chart, table), profile] : [chart, table]),
    card("Compaction runs", "the latest ten, for all users and spaces together", runsTable(runs), modelUse(usage)),
    h("div", { class: "columns" },
      card("Redactions", "all users and spaces", redactions(usage)),
      card("Affect", "from how the work goes", feeling(affect))),
  ];
}

function countsTable(counts) {
  const statuses = Object.keys(STATUSES);
  const line = (label, values) => h("tr", {}, h("td", {}, label), [...values, sum(values)].map((n) => h("td", {}, number(n))));
  return h("table", { class: "counts" },
    h("thead", {}, h("tr", {}, ["", ...Object.values(STATUSES), "All"].map((name) => h("th", {}, name)))),
    h("tbody", {}, Object.keys(KINDS).map((kind) => line(KINDS[kind], statuses.map((status) => counts[kind][status])))),
    h("tfoot", {}, line("All", statuses.map((status) => sum(Object.values(counts).map((each) => each[status]))))));
}

const profileCard = ({ records }) =>
  card("Profile", "given to every thread",
    records.length ? rows(records) : empty("Nothing yet", "Health, name, language, home, work and pinned memories go here."));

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
  return h("table", { class: "runs" },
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
    const profile = session.owner.user_id && h("div");
    load(body, "dashboard", {}, (reply) => dashboard(reply, profile));
    if (profile) load(profile, "profile", {}, profileCard);
    return body;
  },
};
