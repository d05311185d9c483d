"""What an erasure takes: the records asked for, the words they came from, and all that came from them."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import dropwhile, takewhile

from langgraph_souvenir.core.compaction.extractive import extract_summary
from langgraph_souvenir.core.compaction.lines import role_in
from langgraph_souvenir.core.compaction.summaries import THREAD_TAG, summary_of, thread_tag
from langgraph_souvenir.core.extraction.episodes import message_key
from langgraph_souvenir.core.extraction.rules import entities_in
from langgraph_souvenir.core.extraction.verify import check_grounding
from langgraph_souvenir.core.passages import Span, Statement, cut, without
from langgraph_souvenir.core.records import Event, Record, digest, revised
from langgraph_souvenir.core.text.sentences import sentence_spans
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.core.text.terms import fold, terms
from langgraph_souvenir.engine.write.outdate import LEAST_OCCASIONS, is_anothers_line, voice_at


class ErasurePlan:
    """A plan over all of an owner's records, since words can be repeated anywhere. It writes nothing.

    A record that loses some words is written again under a new id, and its old id is erased.
    Whoever holds the old words, such as a section in a thread, can then tell by the id alone.
    """

    def __init__(self, records: Iterable[Record], event: Event) -> None:
        self.records = {record.id: record for record in records}  # oldest first
        self.gone: set[str] = set()
        self._event = event
        self._asked: set[str] = set()  # what goes as a whole, and not for the sake of a fact in it
        self._rewritten: dict[str, Record] = {}  # by the old id
        self._stale: set[str] = set()  # summaries to rebuild from the sources that they still have
        self._statements: list[Statement] = []

    def remove(self, targets: Iterable[Record], *, echoes: bool) -> None:
        """With `echoes`, other records lose the sentences that state an erased fact."""
        targets = list(targets)
        for record in self._with_earlier_wordings(targets) if echoes else targets:
            self._remove(record)
            if echoes and record.is_fact:
                self._remove_words_of(record)

    def remove_thread(self, thread_id: str, user_id: str | None) -> None:
        """What was said in a thread; and where retention has deleted that, what was made of it."""
        tag = thread_tag(thread_id)
        for record in self._where(lambda r: user_id in (None, r.user_id)):
            if not self._sources(record) and (record.thread_id == thread_id or tag in record.key_terms):
                self._remove(record)
            elif tag in record.key_terms:
                self._stale.add(record.id)

    def put(self, record: Record) -> None:
        """Takes this record, whose words have changed, in place of the one with its id."""
        self._rewritten[record.id] = revised(
            record, self._event, id=digest(record.id, record.text), themes=()
        )

    def outcome(self) -> dict[str, Record]:
        """Follows the removals through. Returns each record that changes, by its old id, sources first."""
        self._follow_facts()
        for summary in sorted(self._where(lambda r: r.level > 0), key=lambda r: r.level):
            self._follow_summary(summary)
        moved = self.gone | self._rewritten.keys()
        changed = self._where(
            lambda r: r.id in moved or r.parent in moved or any(link.target in moved for link in r.links)
        )
        return {r.id: self._relinked(self._current(r)) for r in sorted(changed, key=lambda r: r.level)}

    def _where(self, test: Callable[[Record], bool]) -> list[Record]:
        return [record for record in self.records.values() if record.id not in self.gone and test(record)]

    def _current(self, record: Record) -> Record:
        return self._rewritten.get(record.id, record)

    def _sources(self, record: Record) -> list[Record]:
        return [self.records[source] for source in record.sources if source in self.records]

    def _left(self, records: Iterable[Record]) -> list[Record]:
        return [self._current(record) for record in records if record.id not in self.gone]

    def _around(self, episode: Record, step: int) -> Iterator[Record]:
        """The episodes after this one in its thread, or with a step of -1 those before it."""
        thread, place = self._places[episode.id]
        return (thread[n] for n in range(place + step, len(thread) if step > 0 else -1, step))

    @cached_property
    def _places(self) -> dict[str, tuple[list[Record], int]]:
        threads = defaultdict(list)
        for record in self.records.values():
            if record.kind == "episodic":
                threads[record.user_id, record.thread_id].append(record)
        return {each.id: (thread, n) for thread in threads.values() for n, each in enumerate(thread)}

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {record.id: fold(record.text) for record in self.records.values()}

    def _with_earlier_wordings(self, records: Iterable[Record]) -> list[Record]:
        """What a `correct` replaced is the same memory in other words. A summary stands for much more."""
        found, waiting = dict[str, Record](), deque(records)
        while waiting:
            if (record := waiting.popleft()).id not in found:
                found[record.id] = record
                replaced = (
                    self.records.get(link.target) for link in record.links if link.type == "supersedes"
                )
                waiting += (old for old in replaced if old and not old.level and _was_corrected(old))
        return list(found.values())

    def _remove(self, record: Record) -> None:
        self.gone.add(record.id)
        self._asked.add(record.id)
        if record.level:
            self._asked.update(record.sources)  # facts still cite those that retention has deleted
            for source in self._sources(record):
                self._remove(source)
        for earlier in self._edited.get((record.user_id, record.thread_id, record.message_ids), ()):
            if record.kind == earlier.kind == "episodic" and earlier.position < record.position:
                self.gone.add(earlier.id)
                self._asked.add(earlier.id)

    @cached_property
    def _edited(self) -> dict[tuple[object, ...], list[Record]]:
        """The earlier wordings of each message that was edited."""
        edited: dict[tuple[object, ...], list[Record]] = {}
        for record in self.records.values():
            if record.message_ids and any(old.end - old.start == len(record.text) for old in record.outdated):
                edited.setdefault((record.user_id, record.thread_id, record.message_ids), []).append(record)
        return edited

    def _remove_words_of(self, fact: Record) -> None:
        statement = Statement(fact)
        said = self._sources(fact)
        if fact.status == "quarantined" and check_grounding(fact.text, said):
            return  # nobody said it, and the words that it garbled are true
        self._statements.append(statement)
        for episode in said:
            if episode.origin != "tool" and statement.in_evidence(episode.text):
                self._cut(episode, statement.in_evidence)
            else:
                self.gone.add(episode.id)
        for other in self._where(lambda r: not r.level and statement.may_be_in(self._folded[r.id])):
            find = partial(statement.in_any, least=1.0) if other.is_fact else statement.in_any
            if statement.concerns(other) and self._cut(other, find) and other.kind == "episodic":
                said += [other] if other.origin == "user" else []
        for episode in said:
            self._cut_turn(episode, statement)

    def _cut_turn(self, episode: Record, statement: Statement) -> None:
        """The rest of a long message, and all that the assistant and its tools made of it."""
        earlier, later = self._around(episode, -1), self._around(episode, 1)
        is_piece = partial(_same_message, episode)
        message = [*takewhile(is_piece, earlier), episode, *takewhile(is_piece, later)]
        for piece in message:
            self._cut(piece, statement.in_context)
        rest = " ".join(piece.text for piece in self._left(message))
        after = dropwhile(is_piece, self._around(episode, 1))
        turn = list(takewhile(lambda each: each.origin != "user", after))
        reply = next((each for each in turn if each.origin == "agent"), None)
        for each in turn:
            if reply and _same_message(each, reply):
                self._cut(each, partial(statement.in_reply, rest=rest))
            elif episode.origin == "user":
                self._cut(each, statement.in_context)

    def _cut(self, record: Record, find: Callable[[str], list[Span]]) -> bool:
        current = self._current(record)
        if not (spans := find(current.text)):
            return False
        text, outdated = cut(current, spans)
        # A tool's output means nothing without the call, which comes first.
        if is_small_talk(text) or (record.category == "action" and spans[0][0] == 0):
            self.gone.add(record.id)
        else:
            entities = entities_in(text)[:12]
            self.put(
                replace(record, text=text, outdated=outdated, entities=entities, claim=None, schedules=())
            )
        return True

    def _follow_facts(self) -> None:
        """A fact goes with its evidence, unless what is left of that still supports it."""
        moved = self.gone | self._asked | self._rewritten.keys()
        for fact in self._where(lambda r: r.is_fact and not moved.isdisjoint(r.sources)):
            # That its sentence was cut for the sake of another fact is no reason to lose this one.
            at_stake = not self._asked.isdisjoint(fact.sources) or any(
                statement.in_context(fact.text) for statement in self._statements
            )
            sources = self._sources(fact)
            erased, left = [source for source in sources if source.id in moved], self._left(sources)
            if at_stake and fact.trace[0].action != "remembered" and not still_stands(fact, erased, left):
                self.gone.add(fact.id)
            elif fact.id not in self._rewritten and (cleaned := unlabelled(fact, erased, left)) != fact:
                self.put(cleaned)

    def _follow_summary(self, summary: Record) -> None:
        sources = self._sources(summary)
        touched = any(source.id in self.gone or source.id in self._rewritten for source in sources)
        expired = {source for source in summary.sources if source not in self.records}
        spans = [
            span
            for each in self._statements
            if not expired.isdisjoint(each.fact.sources)
            or (each.concerns(summary) and each.may_be_in(self._folded[summary.id]))
            for span in stated_in(summary, each, expired)
        ]
        if not touched and not spans and summary.id not in self._stale:
            return
        if left := self._left(sources):
            rebuilt = summary_of(left, extract_summary(left), self._event)
            kept = {"status": summary.status, "parent": summary.parent, "pinned": summary.pinned}
            self._rewritten[summary.id] = revised(
                replace(rebuilt, id=digest(summary.id, rebuilt.id), trace=summary.trace), self._event, **kept
            )
        elif sources:
            self.gone.add(summary.id)
        else:  # retention has deleted its sources, so the summary is all there is
            tags = tuple(term for term in summary.key_terms if term.startswith(THREAD_TAG))
            self._cut(replace(summary, key_terms=tags), lambda _: spans)

    def _relinked(self, record: Record) -> Record:
        def new_id(old: str) -> str:
            return self._rewritten[old].id if old in self._rewritten else old

        sources = self._sources(record)
        lost = {i for source in sources if source.id in self.gone for i in source.message_ids}
        left = [source for source in sources if source.id not in self.gone]
        if record.is_fact and left and len(left) < len(sources):
            record = replace(record, thread_id=left[-1].thread_id)
        lost.difference_update(i for source in left for i in source.message_ids)
        links = (link for link in record.links if link.target not in self.gone)
        return replace(
            record,
            links=tuple(replace(link, target=new_id(link.target)) for link in links),
            parent=None if record.parent is None or record.parent in self.gone else new_id(record.parent),
            message_ids=tuple(i for i in record.message_ids if i not in lost),
        )


def _was_corrected(record: Record) -> bool:
    return any(event.action == "corrected" for event in record.trace)


def _same_message(one: Record, other: Record) -> bool:
    return message_key(one) == message_key(other) or () != one.message_ids == other.message_ids


def still_stands(fact: Record, erased: Sequence[Record], left: Sequence[Record]) -> bool:
    """Whether the evidence that is left supports the fact without that which is erased."""
    if not left:
        return False
    if fact.origin == "user":
        return not check_grounding(fact.text, left, participants=[fact.speaker] if fact.speaker else [])
    # A lesson or a guess has words of its own, so only those that it took from its evidence count.
    if not (_terms_of(erased) - _terms_of(left)).isdisjoint(terms(fact.text)):
        return False
    if fact.origin == "inferred":
        return len(left) >= LEAST_OCCASIONS
    return bool({source.thread_id for source in left} - {source.thread_id for source in erased})


def unlabelled(fact: Record, erased: Sequence[Record], left: Sequence[Record]) -> Record:
    """A model may label a fact with a word from elsewhere in its message."""
    lost = _terms_of(erased) - _terms_of([fact, *left])
    return replace(
        fact,
        themes=tuple(theme for theme in fact.themes if lost.isdisjoint(terms(theme))),
        entities=tuple(name for name in fact.entities if lost.isdisjoint(terms(name))),
    )


def stated_in(summary: Record, statement: Statement, expired: Collection[str]) -> list[Span]:
    """Where retention has deleted its episodes, a summary's lines stand for the message and its reply."""
    text, fact = summary.text, statement.fact
    is_evidence = any(source in expired for source in fact.sources)
    spans = statement.in_evidence(text) if is_evidence else statement.in_any(text)
    spans = [span for span in spans if not is_anothers_line(summary, span, fact)]
    if expired and (spans or is_evidence):
        replies = [span for span in sentence_spans(text) if role_in(voice_at(summary, span)) != "user"]
        rest = without(text, spans + replies)
        spans += [span for span in statement.in_reply(text, rest) if span in replies]
    return spans


def _terms_of(records: Sequence[Record]) -> set[str]:
    return {term for record in records for term in terms(record.text)}
