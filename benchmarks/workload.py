"""A worker that writes, recalls, compacts and erases, and an audit of the store against its journal."""

import multiprocessing
import os
import random
import re
import zlib
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
from langchain_core.embeddings import Embeddings

from langgraph_souvenir import Memory, StoreError, compaction_graph

USERS = ("ann", "bob", "cy")
TOKEN = re.compile(r"\bzq[a-z]{12}\b")
_WORDS = ("harbour", "invoice", "garden", "violin", "ladder", "permit", "engine", "carpet", "kettle")
_LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)

# Children of a server that has done the imports start in milliseconds.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["chromadb", "langgraph_souvenir.stores.maintenance", __name__])


class WordEmbeddings(Embeddings):
    """Nearly free: the sum of a random vector for each word. Another salt makes another embedder."""

    def __init__(self, dimensions=32, salt="a"):
        self.dimensions, self.model = dimensions, f"words-{salt}"

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        words = re.findall(r"\w+", text.lower()) or [""]
        return sum(_vector(self.model + word, self.dimensions) for word in words).tolist()


@cache
def _vector(word, dimensions):
    return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(dimensions)


class Journal:
    """Lines of `began|done step user token...`. Unbuffered appends outlive a killed process."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.touch()

    @contextmanager
    def step(self, *words):
        self._append("began", *words)
        yield
        self._append("done", *words)

    def lines(self):
        return [line.split() for line in self.path.read_text().split("\n")[:-1]]

    def tokens(self, stage, *steps):
        """Each token of these steps, with its user."""
        chosen = (line for line in self.lines() if line[0] == stage and line[1] in steps)
        return {token: line[2] for line in chosen for token in line[3:]}

    def _append(self, *words):
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND)
        os.write(descriptor, (" ".join(words) + "\n").encode())
        os.close(descriptor)


class Worker:
    def __init__(self, memory, journal, seed):
        self.memory, self.journal, self.random = memory, journal, random.Random(seed)
        self._compaction = compaction_graph(memory)

    def act(self):
        steps = [self.observe, self.remember, self.recall, self.erase, self.compact]
        self.random.choices(steps, [5, 1, 2, 2, 1])[0](self.random.choice(USERS))

    def observe(self, user):
        tokens = [self._token() for _ in range(self.random.choice([1, 1, 2, 12]))]
        messages = [{"role": "user", "content": self._sentence(token), "id": token} for token in tokens]
        at = _LONG_AGO + timedelta(minutes=len(self.journal.lines()))
        with self.journal.step("observe", user, *tokens):
            self.memory.observe(messages, user_id=user, thread_id="chat", at=at)

    def remember(self, user):
        with self.journal.step("remember", user, token := self._token()):
            self.memory.remember(f"Label {token} {self._token()[2:]} {self._token()[2:]}.", user_id=user)

    def recall(self, user):
        """What any worker has had acknowledged, this one finds at once."""
        if token := self._pick(user):
            with self.journal.step("recall", user):
                hits = self.memory.recall(token, user_id=user)
            found = any(token in hit.record.text for hit in hits)
            if not found and token not in self.journal.tokens("began", "erase"):
                with self.journal.step("missed", user, token):
                    pass

    def erase(self, user):
        if token := self._pick(user):
            ids = [
                r.id
                for r in self.memory.records(user_id=user, status=None)
                if token in r.text and not r.level
            ]
            with self.journal.step("erase", user, token):
                self.memory.forget(ids, user_id=user)

    def compact(self, user):
        with self.journal.step("compact", user):
            self._compaction.invoke({"user_id": user})

    def _pick(self, user):
        written, doomed = (
            self.journal.tokens("done", "observe", "remember"),
            self.journal.tokens("began", "erase"),
        )
        mine = [token for token, owner in written.items() if owner == user and token not in doomed]
        return self.random.choice(mine) if mine else None

    def _token(self):
        return "zq" + "".join(self.random.choices("bcdfghjkmnpqrtvwxz", k=12))

    def _sentence(self, token):
        return "The {} and the {} came with {} today.".format(*self.random.sample(_WORDS, 2), token)


def audit(memory, journal):
    """What is wrong with the store, and the tokens that must now be in none of its files."""
    begun, written = (journal.tokens(stage, "observe", "remember") for stage in ("began", "done"))
    doomed, erased = (journal.tokens(stage, "erase") for stage in ("began", "done"))
    faults, originals, anywhere = [], Counter(), set()
    for user in USERS:
        records = memory.records(user_id=user, status=None)
        sources = Counter(source for record in records if record.level for source in record.sources)
        faults += [f"summarised twice: {source}" for source, count in sources.items() if count > 1]
        for record in records:
            tokens = set(TOKEN.findall(" ".join([record.text, *record.key_terms])))
            faults += [f"crossed to another user: {token}" for token in tokens if begun.get(token) != user]
            anywhere |= tokens
            originals.update(() if record.sources else tokens)
    kept = [token for token in written if token not in doomed]
    faults += [f"lost: {token}" for token in kept if not originals[token]]
    faults += [f"doubled: {token}" for token, count in originals.items() if count > 1]
    faults += [f"not erased: {token}" for token in erased if token in anywhere]
    faults += [f"half erased: {token}" for token in doomed if token in anywhere and not originals[token]]
    faults += [f"not seen by a worker: {token}" for token in journal.tokens("done", "missed")]
    for token in kept[-5:] + kept[:5]:
        if not any(token in hit.record.text for hit in memory.recall(token, user_id=written[token])):
            faults.append(f"not recalled: {token}")
    return faults, {token for token in doomed if token not in anywhere}


def in_files(folder, tokens):
    stored = b"\n".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())
    return [f"still in the files: {token}" for token in tokens if token.encode() in stored]


def work_until_killed(folder, journal, seed):
    for round_ in range(1_000_000):
        with journal.step("open"):
            memory = Memory(folder, embeddings=WordEmbeddings())
        worker = Worker(memory, journal, f"{seed}/{round_}")
        for _ in range(6):
            worker.act()
        with journal.step("close"):
            memory.close()


def work_until(stop, location, journal, seed):
    """Goes on through outages. Every worker also sends the same few messages, which must be stored once."""
    with Memory(location, embeddings=WordEmbeddings()) as memory, journal.step("open", "-", str(seed)):
        worker = Worker(memory, journal, seed)
        while not stop.is_set():
            try:
                worker.act()
                number = len(journal.lines()) // 40
                token = "zqcommon" + "".join("bcdfghjkmn"[int(digit)] for digit in f"{number:06}")
                message = {"role": "user", "content": f"The ferry came with {token} today.", "id": token}
                with journal.step("observe", "ann", token):
                    memory.observe([message], user_id="ann", thread_id="common", at=_LONG_AGO)
            except StoreError:
                with journal.step("failed"):
                    stop.wait(0.1)
