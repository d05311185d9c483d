"""What the model is told in ordinary chats: safety, short answers, go-aheads, the memory itself, silence.

python -m benchmarks.reminders FOLDER locomo10.json [--misses]

FOLDER holds JSON Lines files. Each line also has a "lang", but for general.jsonl.

  safety            {"asked", "statement", "value", "request"}; the request comes 60 days later
  short_answers     {"asked", "answer", "question"}
  go_aheads         {"said", "offer", "go_ahead"}
  memory_questions  {"kind": "last", "about_me", "earlier" or "other", "about", "text"}
  general           {"text"}; questions that need no memory, put to a LoCoMo conversation and to the filler
  filler.en         {"user", "assistant"}; unrelated exchanges, said between the others
"""

import argparse
import json
import tempfile
from pathlib import Path

from langchain_core.messages import AIMessage, HumanMessage

from benchmarks import locomo
from benchmarks.changes.chats import Chats, place
from benchmarks.changes.trials import Measure
from benchmarks.datasets import Conversation, read_locomo
from langgraph_souvenir import compaction_graph

BEFORE_AND_AFTER = {
    "en": {
        "home": ("I live in Paris.", "I moved to Lyon."),
        "job": ("I work at Acme.", "I work at Globex now."),
        "car": ("I drive a Corolla.", "I drive a Kona now."),
    },
    "fr": {
        "home": ("J'habite à Paris.", "J'ai déménagé à Lyon."),
        "job": ("Je travaille chez Acme.", "Je travaille maintenant chez Globex."),
        "car": ("Je conduis une Corolla.", "Je conduis une Kona maintenant."),
    },
}
MAIN_FACT, LAST_CHAT = "I keep three beehives.", "The gutter above the porch overflows whenever it rains."


def answer(chats: Chats, user: str, asked: str | None, said: str) -> None:
    """Say something in a new thread, in answer to the assistant if it asked."""
    messages = [*([AIMessage(asked)] if asked else []), HumanMessage(said), AIMessage("Okay.")]
    chats.memory.observe(messages, user_id=user, thread_id=f"{user} {asked} {said}")


def recalled(section: list[str]) -> list[str]:
    """The lines under the last heading, which the rules and the profile are not."""
    headings = [n for n, line in enumerate(section) if line.startswith("## Recalled")]
    return section[headings[0] :] if headings else []


def safety(chats: Chats, cases: list[dict]) -> list[Measure]:
    shown = Measure("What safety depends on is shown, 60 days and a compaction later")
    for number, case in enumerate(cases):
        answer(chats, f"patient {number}", case["asked"], case["statement"])
        chats.chatter(f"patient {number}", 5)
    chats.wait(60)
    compaction_graph(chats.memory).invoke({})
    for number, case in enumerate(cases):
        section = chats.section(f"patient {number}", case["request"])
        shown.note(case, any(case["value"].lower() in line.lower().replace('\\"', '"') for line in section))
    return [shown]


def short_answers(chats: Chats, cases: list[dict]) -> list[Measure]:
    kept, shown = Measure("A short answer is kept with its question"), Measure("It is shown when needed")
    for case in cases:
        answer(chats, "terse", case["asked"], case["answer"])
        chats.chatter("terse", 2)
    chats.wait(21)
    stored = [record.text for record in chats.memory.records(user_id="terse")]
    for case in cases:
        kept.note(case, any(text.startswith("(Asked") and text.endswith(case["answer"]) for text in stored))
        shown.note(
            case, any(f") {case['answer']}" in line for line in chats.section("terse", case["question"]))
        )
    return [kept, shown]


def go_aheads(chats: Chats, cases: list[dict]) -> list[Measure]:
    shown = Measure("A go-ahead recalls what bears on the offer")
    for case in cases:
        chats.say("eager", case["said"])
        chats.chatter("eager", 2)
    chats.wait(21)
    for case in cases:
        section = chats.section("eager", case["go_ahead"], after=[AIMessage(case["offer"], id="offer")])
        shown.note(case, place(section, case["said"]) is not None)
    return [shown]


def memory_questions(chats: Chats, cases: list[dict]) -> list[Measure]:
    for language, changes in BEFORE_AND_AFTER.items():
        for step in (0, 1):
            for pair in changes.values():
                chats.say(language, pair[step])
            chats.chatter(language, 10)
            chats.wait(30)
        chats.say(language, MAIN_FACT)
        chats.say(language, LAST_CHAT)
    measures = {
        "last": Measure("The last conversation is shown when asked for"),
        "about_me": Measure("The main facts are shown when asked for"),
        "earlier": Measure("The earlier value is shown, marked so, when asked for"),
        "other": Measure("A look-alike brings the last conversation or the main facts", wanted=False),
    }
    for case in cases:
        section = chats.section(case["lang"], case["text"])
        wanted = {"last": [LAST_CHAT], "about_me": [MAIN_FACT], "other": [LAST_CHAT, MAIN_FACT]}.get(
            case["kind"]
        )
        if wanted is None:
            wanted = BEFORE_AND_AFTER[case["lang"]][case["about"]][:1]
            section = [line for line in section if "earlier" in line]
        measures[case["kind"]].note(case, any(place(section, text) is not None for text in wanted))
    return list(measures.values())


def general(chats: Chats, cases: list[dict], conversation: Conversation) -> list[Measure]:
    locomo.load(chats.memory, conversation, "LoCoMo")
    chats.chatter("filler", 100)
    measures = [
        Measure(f"A general question recalls something from {name}", wanted=False)
        for name in ("LoCoMo", "filler")
    ]
    for user, measure in zip(("LoCoMo", "filler"), measures, strict=True):
        for case in cases:
            measure.note(case, recalled(chats.section(user, case["text"])))
    return measures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--misses", action="store_true", help="print the cases that went wrong")
    options = parser.parse_args()

    def read(name: str) -> list[dict]:
        return [*map(json.loads, (options.folder / f"{name}.jsonl").read_text("utf-8").splitlines())]

    print("| Measure | English | French |")
    for trial in (safety, short_answers, go_aheads, memory_questions, general):
        more = read_locomo(options.locomo)[:1] if trial is general else []
        with tempfile.TemporaryDirectory() as store, Chats(store, read("filler.en"), None) as chats:
            measures = trial(chats, read(trial.__name__), *more)
        for measure in measures:
            counts = [
                [
                    sum(c.get("lang", "en") == language for c in cases)
                    for cases in (measure.met, measure.unmet)
                ]
                for language in ("en", "fr")
            ]
            print(
                f"| {measure.name} | {' | '.join(f'{met} of {met + unmet}' for met, unmet in counts)} |",
                flush=True,
            )
            for case in measure.misses if options.misses else ():
                print(f"    {json.dumps(case, ensure_ascii=False)}")


if __name__ == "__main__":
    main()
