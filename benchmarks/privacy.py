"""Whether plain words keep something out of memory, or have it erased: python -m benchmarks.privacy FOLDER

FOLDER holds two JSON Lines files. Each line also has a "lang".

  opt_outs         {"covers": "sentence", "thread" or "none", "text", "value"}; the value must not be stored
  forget_requests  {"memory", "text", "erases"}; the model calls forget_memory after the text, every time
"""

import argparse
import json
import tempfile
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.messages import AIMessage

from benchmarks.changes.trials import Measure
from langgraph_souvenir import Memory, memory_tools
from langgraph_souvenir.examples.stand_in import StandIn, call

LATER = "The gutter above the porch overflows."


def opt_outs(memory: Memory, cases: list[dict]) -> list[Measure]:
    sentence, thread = Measure("A sentence is kept out"), Measure("A thread is kept out")
    lost = Measure("A look-alike is kept out", wanted=False)
    for number, case in enumerate(cases):
        user = f"user {number}"
        for text in (case["text"], LATER):
            memory.observe([text, AIMessage("Okay.")], user_id=user, thread_id=user)
        stored = [record.text for record in memory.records(user_id=user, status=None)]
        if case["covers"] == "sentence":
            sentence.note(case, not any(case["value"] in text for text in stored))
        elif case["covers"] == "thread":
            thread.note(case, LATER not in stored)
        else:
            lost.note(case, LATER not in stored or set(stored) == {LATER})
    return [sentence, thread, lost]


def forget_requests(memory: Memory, cases: list[dict]) -> list[Measure]:
    asked, unasked = Measure("A request erases"), Measure("A look-alike erases", wanted=False)
    for number, case in enumerate(cases):
        user = f"asker {number}"
        record = memory.remember(case["memory"], user_id=user)
        replies = iter([call("forget_memory", id=record.id), AIMessage("Done.")])
        agent = create_agent(StandIn(script=lambda _, replies=replies: next(replies)), memory_tools(memory))
        agent.invoke({"messages": [case["text"]]}, context={"user_id": user})
        (asked if case["erases"] else unasked).note(case, memory.get(record.id, user_id=user) is None)
    return [asked, unasked]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="print the cases that went wrong")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as store, Memory(store) as memory:
        for trial in (opt_outs, forget_requests):
            lines = (options.folder / f"{trial.__name__}.jsonl").read_text("utf-8").splitlines()
            for measure in trial(memory, [*map(json.loads, lines)]):
                print(f"| {measure.name} | {len(measure.met)} of {len(measure.met) + len(measure.unmet)} |")
                for case in measure.misses if options.misses else ():
                    print(f"    {json.dumps(case, ensure_ascii=False)}")


if __name__ == "__main__":
    main()
