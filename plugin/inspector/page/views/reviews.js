import { count, date, fill, h, visible } from "../dom.js";
import { load } from "../loading.js";
import { badges, empty, open, toast } from "../parts.js";
import { ask, session } from "../session.js";

const GRADES = ["Blank", "Wrong", "Nearly", "Hard", "Good", "Easy"];

function review(cards, more, skipped, refresh) {
  const [card, ...rest] = cards;
  const next = () => (rest.length ? focus(fill(box.parentElement, review(rest, more, skipped, refresh))) : refresh());
  async function grade(value) {
    if (box.inert) return; // a second key press must not grade the card twice
    box.inert = true;
    try {
      const { due_at } = await ask("grade", { card: card.id, grade: value });
      toast(`Next review on ${date(due_at)}.`);
      if (box.isConnected) next();
    } catch (error) {
      toast(error.message);
      refresh();
    }
  }
  const onclick = () => {
    skipped.push(card.id);
    next();
  };
  const skip = h("button", { class: "quiet", onclick }, "Skip");
  function reveal() {
    const grades = GRADES.map((label, value) =>
      h("button", { "data-key": value, onclick: () => grade(value) }, h("kbd", {}, value), label));
    fill(below,
      h("p", { class: "answer", dir: "auto" }, visible(card.answer)),
      h("div", { class: "actions" }, !session.readOnly && grades),
      h("div", { class: "actions" },
        h("button", { class: "quiet", onclick: () => open(card.record) }, "No longer true? Open the memory"),
        skip));
    box.focus();
  }
  const below = h("div", { class: "stack" },
    h("div", { class: "actions" }, h("button", { class: "primary", onclick: reveal }, "Show the answer"), skip));
  const left = more ? `More than ${count(cards.length, "card")}` : count(cards.length, "card");
  const box = h("section", { class: "card review", tabindex: -1, "aria-label": "Card" },
    h("p", { class: "meta" }, badges(card.record), `${left} due · this one since ${date(card.due_at)}`),
    h("p", { class: "question", dir: "auto" }, visible(card.question)),
    below);
  return box;
}

const focus = (body) => body.querySelector(".primary")?.focus();

function draw() {
  const body = h("div");
  const skipped = [];
  const again = () => show().then(() => focus(body));
  const restart = () => {
    skipped.length = 0;
    again();
  };
  const finished = () =>
    skipped.length
      ? empty(`You skipped ${count(skipped.length, "card")}`, h("button", { class: "primary", onclick: restart }, "Start again"))
      : empty("Nothing is due", "Cards come back at growing intervals.");
  const show = () =>
    load(body, "reviews", { skipped }, ({ cards, more }) => (cards.length ? review(cards, more, skipped, again) : finished()));
  show();
  return body;
}

export default {
  title: "Reviews",
  about: "Go over what is remembered. A card that is passed slows its fact’s fading.",
  icon: "M4 5h16v14H4zM8 12l3 3l5-6",
  draw,
};
