"""Writes the fixture of the present format: `python -m tests.stores.formats.make`.

Run it once for each format. Those of older formats never change: they stand for users' stores.
"""

import json
import tempfile
from pathlib import Path

from benchmarks.workload import WordEmbeddings
from langgraph_souvenir import ChromaStore, Memory, compaction_graph
from langgraph_souvenir.stores.chroma.formats import FORMAT
from langgraph_souvenir.stores.maintenance import backup
from tests.support.basics import assistant, day, user

HERE = Path(__file__).parent
ITEM = {"text": "Déjà vu, 成都", "count": 3}


def fill(folder):
    """Something of every kind that a store holds."""
    with Memory(folder, embeddings=WordEmbeddings(), clock=lambda: day(60)) as memory:
        for n in range(12):
            turn = [user(f"Crate C-{n} left the harbour."), assistant(f"I booked a lorry for crate C-{n}.")]
            memory.observe(turn, user_id="ann", thread_id="crates", at=day(1))
        memory.observe([user("I drive a Corolla.")], user_id="ann", thread_id="1", at=day(2))
        memory.observe(
            [user("Sold the Corolla, I drive a Kona now.")], user_id="ann", thread_id="2", at=day(58)
        )
        memory.remember("Always answer in French.", user_id="ann", kind="procedural")
        memory.remember(
            "Never deploy on Fridays.", user_id="ann", space="atlas", kind="procedural", agent="ops"
        )
        memory.observe([user("I breed quokkas.", id="erased")], user_id="bob", thread_id="3")
        memory.forget_thread("3", user_id="bob")
        memory.pin(memory.remember("I keep bees.", user_id="bob").id, user_id="bob")
        memory.recall("bees", user_id="bob")
        memory.remember(
            "The till closes at six.", user_id="bob", scope="shop", expires_at=day(90), metadata={"till": 2}
        )
        compaction_graph(memory).invoke({})
    with ChromaStore(folder, index={"embed": WordEmbeddings()}) as store:
        store.put(("docs", "a"), "note", ITEM)


def contents(memory):
    owners = [{"user_id": name} for name in memory.users()] + [{"space": name} for name in memory.spaces()]
    return [
        [*owner.values(), r.id, r.text, r.kind, r.status, r.level, r.pinned, r.uses, list(r.sources)]
        + ([r.scope, str(r.expires_at), dict(r.metadata)] if r.scope else [])  # since format 2
        for owner in owners
        for r in memory.records(**owner, status=None)
    ]


def main():
    archive = HERE / f"{FORMAT}.jsonl.gz"
    archive.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        fill(folder)
        backup(folder, archive)
        with Memory(folder, embeddings=WordEmbeddings()) as memory:
            lines = ",\n".join(map(json.dumps, contents(memory)))
    (HERE / f"{FORMAT}.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
