import { capital, count, h } from "../dom.js";
import { load } from "../loading.js";
import { card, debounced, empty, legend, picker, row, rows } from "../parts.js";
import { session } from "../session.js";

const LIMITS = Object.fromEntries([4, 8, 16, 32].map((k) => [k, `At most ${k}`]));
const MOST_SPACES = 12;
const LATER = "Raised because it was said later than a hit below it, on the same subject, and may update it.";
const NO_MATCH = "It barely matches the message, and came with the better hits. The other parts make its score.";

function scoreBar(hit, scale) {
  const parts = Object.entries(hit.parts);
  const bar = ([name, value]) =>
    h("i", { class: name, style: { width: `${(100 * Math.abs(value)) / scale}%` }, title: `${name} ${value.toFixed(2)}` });
  return h("span", { class: "score" },
    h("b", {}, hit.score.toFixed(2)),
    h("span", { class: "parts" }, parts.map(bar)),
    h("small", {}, parts.map(([name, value]) => `${name} ${value.toFixed(2)}`).join(" · ")),
    h("small", { class: "why" }, hit.parts.later >= 0.005 ? LATER : hit.parts.relevance < 0.005 && NO_MATCH));
}

function explanation({ hits, rules, profile, section, tokens }, message) {
  const lengths = hits.map((hit) => Object.values(hit.parts).reduce((all, part) => all + Math.abs(part), 0));
  const scale = Math.max(1, ...lengths);
  const names = [...new Set(hits.flatMap((hit) => Object.keys(hit.parts)))];
  const nothing = message.trim()
    ? empty("Nothing is recalled", "No memory is relevant enough to this message.")
    : empty("Type a message", "You will see what it brings back, and why.");
  return h("div", { class: "columns" },
    card("Recalled", hits.length > 0 && legend(Object.fromEntries(names.map((name) => [name, capital(name)]))),
      hits.length ? h("div", { class: "rows" }, hits.map((hit) => row(hit, scoreBar(hit, scale)))) : nothing),
    h("div", { class: "stack" },
      card("What the model sees", section && `about ${count(tokens, "token")}`,
        section ? h("pre", { tabindex: 0 }, section) : empty("Nothing would be injected")),
      rules.length > 0 && card("Standing rules", "given to every thread", rows(rules)),
      profile.length > 0 && card("Profile", "given to every thread", rows(profile))));
}

function draw(kept) {
  Object.assign(kept, { message: "", k: "8", spaces: [], ...kept });
  const body = h("div");
  const refresh = () =>
    load(body, "explain", { message: kept.message, k: Number(kept.k), spaces: kept.spaces },
      (reply) => explanation(reply, kept.message));
  const later = debounced(refresh, 300);
  const oninput = (event) => {
    kept.message = event.target.value;
    later();
  };
  const space = (name) => {
    const onchange = ({ target }) => {
      kept.spaces = target.checked ? [...kept.spaces, name] : kept.spaces.filter((each) => each !== name);
      refresh();
    };
    return h("label", { class: "check" },
      h("input", { type: "checkbox", checked: kept.spaces.includes(name), onchange }), `With space “${name}”`);
  };
  refresh();
  return [
    h("div", { class: "toolbar" },
      h("input", { type: "text", "aria-label": "Message", placeholder: "A message that the user might send",
                   value: kept.message, "data-search": true, autocomplete: "off", oninput }),
      picker("How many", kept, "k", LIMITS, refresh),
      "user_id" in session.owner && session.spaces.slice(0, MOST_SPACES).map(space)),
    h("p", { class: "note about-scope" }, session.scope
      ? `As for a run in the scope “${session.scope}”, which also recalls what has no scope.`
      : "As for a run with no scope, which recalls nothing that was written in one."),
    body,
  ];
}

export default {
  title: "Recall",
  about: "What a new thread would be given for a message. Looking does not count as use.",
  icon: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l5 5",
  draw,
};
