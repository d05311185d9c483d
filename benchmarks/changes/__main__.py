"""What the model is told after a user changes a fact, withdraws a rule or states a wish.

python -m benchmarks.changes FOLDER [--only changes] [--language en] [--misses]

FOLDER holds JSON Lines files, named KIND.en.jsonl or KIND.fr.jsonl. A missing kind is skipped.

  changes      {"old", "new", "question", "old_value", "new_value"}; each value is part of its message
  nonchanges   {"fact", "later": [...], "question", "value"}; the later messages only look like a change
  withdrawals  {"rule", "withdrawal"}
  wishes       {"text", "lasts"}; it lasts "standing", "limited" (under a month) or "once"
  filler       {"user", "assistant"}; unrelated exchanges, said between the others
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.changes.chats import Chats
from benchmarks.changes.trials import TRIALS


def read(folder: Path, kind: str, language: str) -> list[dict]:
    path = folder / f"{kind}.{language}.jsonl"
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return [json.loads(line) for line in lines if line.strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=TRIALS, action="append", help="run this kind alone")
    parser.add_argument("--language", choices=["en", "fr"], action="append")
    parser.add_argument("--embeddings", help="an embedder in place of the default one")
    parser.add_argument("--misses", action="store_true", help="print the cases that went wrong")
    options = parser.parse_args()
    if not any(options.folder.glob("*.jsonl")):
        parser.error(f"{options.folder} holds no batch (*.jsonl)")
    print("| Language | Measure | Cases | Share |")
    for language in options.language or ["en", "fr"]:
        filler = read(options.folder, "filler", language)
        for kind in options.only or TRIALS:
            if not (cases := read(options.folder, kind, language)):
                continue
            with tempfile.TemporaryDirectory() as store, Chats(store, filler, options.embeddings) as chats:
                measures = TRIALS[kind](chats, cases)
            for measure in measures:
                count, total = len(measure.met), len(measure.met) + len(measure.unmet)
                print(f"| {language} | {measure.name} | {count} of {total} | {count / max(total, 1):.1%} |")
                for case in measure.misses if options.misses else ():
                    print(f"    {json.dumps(case, ensure_ascii=False)}")


if __name__ == "__main__":
    main()
