"""Fits the ranker's weights on BEAM, LoCoMo and PrefEval together, and cross-validates them.

python -m benchmarks.fit DATA [--vectors FOLDER] [--write]

DATA holds beam/, locomo10.json and prefeval/. Conversations are dealt into five folds. Each fold is
scored through `Memory.recall`, with weights fitted on the other four. --write puts the weights that were
fitted on everything into engine/recall/weights.toml.
"""

import argparse
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

from benchmarks import beam, locomo, preferences
from benchmarks.datasets import Conversation, Question, read_beam, read_locomo, read_prefeval
from benchmarks.vectors import CachedEmbeddings
from langgraph_souvenir import Memory
from langgraph_souvenir.engine.recall import relevance
from langgraph_souvenir.stores.index import traits

TABLE = Path(__file__).parents[1] / "engine" / "recall" / "weights.toml"
FOLDS, PREFEVAL_USERS = 5, 20
SHARES = {"BEAM": 0.45, "LoCoMo": 0.3, "PrefEval": 0.25}  # of the loss
BY_SPEAKER = ("prior", "similarity", "bm25", "first_piece")  # the others have one weight for all
PENALTY = 2e-4


@dataclass
class Corpus:
    """One user's memory, and questions about it."""

    source: str
    fold: int
    memory: Memory
    chat: Conversation
    evaluate: Callable


@dataclass
class Example:
    """One question's rows, sorted by message."""

    source: str
    fold: int
    inputs: np.ndarray
    offsets: np.ndarray  # what the weights that are not fitted add
    starts: np.ndarray  # where each message's rows begin
    labels: np.ndarray  # each message's share of the evidence


def corpora(data: Path, folder: Path, embeddings, stack: ExitStack) -> Iterator[Corpus]:
    def opened(name, now):
        return stack.enter_context(Memory(folder / name, embeddings=embeddings, clock=lambda: now))

    for number, chat in enumerate(read_beam(data / "beam")):
        beam.load(memory := opened(chat.name, beam.asked_at(chat)), chat)
        yield Corpus("BEAM", number % FOLDS, memory, chat, beam.evaluate)
    conversations = read_locomo(data / "locomo10.json")
    for number, chat in enumerate(conversations):
        locomo.load(memory := opened(chat.name, chat.turns[-1].at), chat)
        yield Corpus("LoCoMo", number % FOLDS, memory, chat, locomo.evaluate)
    topics = read_prefeval(data / "prefeval")
    for number in range(PREFEVAL_USERS):
        stated = {topic: cases[number] for topic, cases in topics.items()}
        chatter = conversations[number % len(conversations)]
        questions = [Question(case["question"], topic, (topic,)) for topic, case in stated.items()]
        chat = replace(
            chatter, name="user", turns=chatter.turns[: preferences.UNRELATED_TURNS], questions=questions
        )
        preferences.load(memory := opened(f"user-{number}", chat.turns[-1].at), chat, stated, number)
        yield Corpus("PrefEval", number % FOLDS, memory, chat, cites_evidence)


def cites_evidence(chat: Conversation, search) -> list[locomo.Result]:
    found = [(q, any(q.category in cited for cited, _ in search(q.text))) for q in chat.questions]
    return [locomo.Result(question.category, float(is_found), 0) for question, is_found in found]


def examples(corpus: Corpus, fitted: list[str]) -> Iterator[Example]:
    """Ask each question, and keep the features that the ranker worked out for it."""
    cited = {r.id: r.message_ids for r in corpus.memory.records(user_id=corpus.chat.name, status=None)}
    for question in corpus.chat.questions:
        with patch.object(relevance, "features", wraps=relevance.features) as spy:
            corpus.memory.recall(question.text, user_id=corpus.chat.name, track=False)
        if not spy.call_args:
            continue
        view, *_, visible = arguments = spy.call_args.args
        found = relevance.features(*arguments) | {"prior": np.ones(view.size)}
        speaker, first = relevance.speaker_of(view), view.columns["first"]
        rows = np.flatnonzero(visible & view.has(traits.EPISODE))
        rows = rows[np.argsort(first[rows], kind="stable")]
        columns = [found.get(name, np.zeros(view.size))[rows] for name in fitted]
        columns += [found[name][rows] * (speaker[rows] == relevance.ASSISTANT) for name in BY_SPEAKER]
        starts = np.flatnonzero(np.diff(first[rows], prepend=-1))
        labels = [not set(cited[view.place(row)[1]]).isdisjoint(question.evidence) for row in rows[starts]]
        offsets = sum(
            (values * np.take(relevance.WEIGHTS[name], speaker))[rows]
            for name, values in found.items()
            if name not in fitted
        )
        inputs = np.array(columns, np.float32).T
        yield Example(
            corpus.source,
            corpus.fold,
            inputs,
            offsets,
            starts,
            np.array(labels) / max(sum(labels), len(question.evidence)),
        )


def fit(taught: list[Example], fitted: list[str]) -> dict[str, list[float]]:
    """Minimise the softmax loss of each piece of evidence against its question's other messages.

    A message scores as its best row does.
    """
    inputs, offsets = (np.concatenate([getattr(e, name) for e in taught]) for name in ("inputs", "offsets"))
    firsts = np.cumsum([0, *(len(each.inputs) for each in taught)])
    starts = np.concatenate([each.starts + first for each, first in zip(taught, firsts, strict=False)])
    message = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(inputs)))
    question = np.repeat(np.arange(len(taught)), [len(each.starts) for each in taught])
    counts = Counter(each.source for each in taught)
    labels = np.concatenate([each.labels * SHARES[each.source] / counts[each.source] for each in taught])

    def loss(weights):
        scores = inputs @ weights.astype(np.float32) + offsets
        best, winners = np.maximum.reduceat(scores, starts), np.empty(len(starts), int)
        is_best = scores == best[message]
        winners[message[is_best]] = np.flatnonzero(is_best)
        odds = np.exp(best.astype(float) - best.max()) + 1e-100
        total = odds + np.bincount(question, odds * (labels == 0))[question]
        pushes = np.bincount(question, labels / total)[question]
        slopes = np.zeros(len(inputs), np.float32)
        slopes[winners] = np.where(labels > 0, labels * (odds / total - 1), odds * pushes)
        value = -labels @ np.log(odds / total) + PENALTY * weights @ weights
        return value, slopes @ inputs + 2 * PENALTY * weights

    start = np.zeros(inputs.shape[1])
    start[fitted.index("similarity")] = 5
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x
    extra = dict(zip(BY_SPEAKER, found[len(fitted) :], strict=True))
    return {
        name: [round(float(w + more), 2) for more in (0, extra.get(name, 0))]
        for name, w in zip(fitted, found, strict=False)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--vectors", type=Path, help="a folder that keeps vectors from one run to the next")
    parser.add_argument("--write", action="store_true", help="write the weights to the table")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        loaded = list(corpora(options.data, Path(folder), CachedEmbeddings(None, options.vectors), stack))
        weights = cross_validate(loaded)
    lines = "".join(f"{name} = {row}\n" for name, row in weights.items())
    print(lines)
    if options.write:
        TABLE.write_text(
            re.sub(r"(\[fitted\].*\n)(?:.+\n)+", lambda found: found[1] + lines, TABLE.read_text())
        )


def cross_validate(loaded: list[Corpus]) -> dict[str, list[float]]:
    """Print the recall of the held-out folds, and return the weights fitted on all of them."""
    fitted = list(relevance.TABLE["fitted"])
    taught = [example for corpus in loaded for example in examples(corpus, fitted)]
    results = defaultdict(list)
    for fold in range(FOLDS):
        with patch.dict(relevance.WEIGHTS, fit([each for each in taught if each.fold != fold], fitted)):
            for each in (corpus for corpus in loaded if corpus.fold == fold):
                results[each.source] += each.evaluate(
                    each.chat, locomo.recaller(each.memory, each.chat, track=False)
                )
    print("| Data | Questions | Recall@10, cross-validated |")
    for source, found in results.items():
        print(f"| {source} | {len(found)} | {mean(result.recall for result in found):.3f} |")
    print(beam.row("BEAM", results["BEAM"], results["BEAM"]))
    return fit(taught, fitted)


if __name__ == "__main__":
    main()
