"""Works out what an erasure takes: the records asked for, the words they came from, and their copies."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, dropwhile, takewhile

from langgraph_souvenir.core.compaction.extractive import extract_summary
from langgraph_souvenir.core.compaction.lines import line_at, role_in
from langgraph_souvenir.core.compaction.summaries import THREAD_TAG, metadata_terms, summary_of, thread_tag
from langgraph_souvenir.core.extraction.episodes import message_key
from langgraph_souvenir.core.extraction.rules import entities_in
from langgraph_souvenir.core.extraction.verify import check_grounding
from langgraph_souvenir.core.passages import NEARLY_ALL, Span, Statement, cut, without
from langgraph_souvenir.core.records import Event, Metadata, Outdated, Record, digest, in_order, revised
from langgraph_souvenir.core.text.exchanges import split_exchange
from langgraph_souvenir.core.text.sentences import sentence_spans, sentences
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH
from langgraph_souvenir.core.text.terms import spellings, terms
from langgraph_souvenir.engine.erasure.finder import Lookup, RecordFinder, matching
from langgraph_souvenir.engine.erasure.preview import Edit, ErasurePreview
from langgraph_souvenir.engine.erasure.shown import shown_by
from langgraph_souvenir.engine.erasure.values import MASK, Value, values_in
from langgraph_souvenir.engine.write.outdate import LEAST_OCCASIONS, is_anothers_line

Find = Callable[[str], list[Span]]
_CODED = re.compile(r"(?<!\S)[^\s\d@]*+[\d@]\S*")  # a word with a digit or an @


class ErasurePlan:
    """The changes that one erasure makes to one owner's records. It reads, and writes nothing.

    A record that loses some words is written again under a new id, and its old id is erased.
    Whoever holds the old words, such as a section in a thread, can then tell by the id alone.
    """

    def __init__(self, finder: RecordFinder, event: Event) -> None:
        self.finder = finder
        self.gone: set[str] = set()
        self.changed: dict[str, Record] = {}  # by the old id, sources before their summaries
        self._event = event
        self._asked: set[str] = set()  # what goes for its own sake, and not for that of a fact in it
        self._shown: dict[str, str] = {}  # by the id of an episode: the words that go with a summary
        self._rewritten: dict[str, Record] = {}  # by the old id
        self._stale: set[str] = set()  # summaries to rebuild from the sources that they still have
        self._statements: dict[str, Statement] = {}  # the erased facts, by id
        self._stated_in: dict[str, list[Statement]] = defaultdict(list)  # by the id of a summary

    def remove(self, targets: Sequence[Record], *, echoes: bool) -> None:
        """Remove these records. With `echoes`, other records also lose what they repeat of them."""
        targets = self._with_earlier_wordings(targets) if echoes else targets
        self._remove_whole([record for record in targets if not record.level or record.valid_until])
        for summary in self._alive(targets):
            self._remove_summary(summary)
        if echoes:
            self._remove_words_of([record for record in targets if record.is_fact])
            self._remove_values([r for r in targets if not r.is_fact or r.id in self._statements])
            self._remove_questions()

    def remove_thread(self, thread_id: str, user_id: str | None) -> None:
        """Remove what was said in a thread, and where retention has deleted that, what was made of it."""
        tag, said = thread_tag(thread_id), []
        records = [r for r in self.finder.of_thread(thread_id) if user_id in (None, r.user_id)]
        records = [r for r in records if r.thread_id == thread_id or tag in r.key_terms]
        self.finder.get(source for record in records for source in record.sources)
        for record in records:
            if not self._sources(record):
                said.append(record)
                self._asked.update(record.sources if record.level else ())  # facts still cite them
            elif tag in record.key_terms:
                self._stale.add(record.id)
        self.gone.update(record.id for record in said)
        self._asked |= self.gone
        self._remove_values([record for record in said if record.origin == "user" and not record.is_fact])

    def remove_all(self, wanted: Callable[[Record], bool]) -> None:
        """Remove every record that is wanted, and look for no copies of their words."""
        self.gone.update(record.id for record in self.finder.everything() if wanted(record))
        self._asked |= self.gone

    def put(self, record: Record) -> None:
        """Take this record, whose words have changed, in place of the one with its id."""
        new_id = digest(record.id, record.text)
        self._rewritten[record.id] = revised(record, self._event, id=new_id, themes=())

    def finish(self) -> None:
        """Follow the removals through to facts, summaries and links, and fill `changed`."""
        self._follow_facts()
        self._follow_summaries()
        moved = self.gone | self._rewritten.keys()
        self.finder.linked_with(moved)
        changed = [
            r
            for r in self._alive(self.finder.seen)
            if r.id in moved or r.parent in moved or any(link.target in moved for link in r.links)
        ]
        self.changed = {
            r.id: self._relinked(self._current(r)) for r in sorted(changed, key=lambda r: r.level)
        }

    def preview(self) -> ErasurePreview:
        """Describe the plan, once it is finished."""
        edited = self._alive(in_order(self.finder.get(self._rewritten)))
        edits = tuple(Edit(old, self.changed[old.id]) for old in edited)
        return ErasurePreview(tuple(in_order(self.finder.get(self.gone))), edits)

    def _alive(self, records: Iterable[Record]) -> list[Record]:
        return [record for record in records if record.id not in self.gone]

    def _current(self, record: Record) -> Record:
        return self._rewritten.get(record.id, record)

    def _left(self, records: Iterable[Record]) -> list[Record]:
        return [self._current(record) for record in self._alive(records)]

    def _sources(self, record: Record) -> list[Record]:
        return self.finder.get(record.sources)

    def _deleted_sources(self, record: Record) -> set[str]:
        """Return the ids of its sources that retention has deleted."""
        return set(record.sources) - {source.id for source in self._sources(record)}

    def _with_earlier_wordings(self, records: Iterable[Record]) -> list[Record]:
        """Add what `correct` replaced with these records: it is the same memory in other words."""
        found, waiting = dict[str, Record](), deque(records)
        while waiting:
            if (new := waiting.popleft()).id not in found:
                found[new.id] = new
                replaced = self.finder.get(link.target for link in new.links if link.type == "supersedes")
                waiting += (old for old in replaced if old.level == new.level and _is_correction(new, old))
        return list(found.values())

    def _remove_whole(self, records: Sequence[Record]) -> None:
        """Remove these records, and for an episode its wordings from before an edit."""
        episodes = [record for record in records if record.kind == "episodic"]
        latest = {_message_of(each): each.position for each in in_order(episodes) if each.message_ids}
        earlier = [
            old
            for old in self.finder.of_messages(episodes)
            if old.kind == "episodic" and old.position < latest.get(_message_of(old), 0)
            if any(span.end - span.start == len(old.text) for span in old.outdated)
        ]
        ids = {record.id for record in [*records, *earlier]}
        self.gone |= ids
        self._asked |= ids

    def _remove_summary(self, summary: Record) -> None:
        """Remove a summary, and the sentences that it shows from the records under it."""
        originals, level = [], [summary]
        while level:
            self.finder.get(source for record in level for source in record.sources)
            originals += [record for record in level if not record.level or self._deleted_sources(record)]
            level = [source for record in level if record.level for source in self._sources(record)]
        self._shown |= dict.fromkeys(self._deleted_sources(summary), summary.text)
        self.gone.add(summary.id)
        originals = self._alive(originals)
        shown = shown_by(summary, [replace(self._current(record), id=record.id) for record in originals])
        for record in originals:
            if spans := shown.get(record.id):
                words = "\n".join(self._current(record).text[start:end] for start, end in spans)
                for cited in self._deleted_sources(record) if record.level else [record.id]:
                    self._shown[cited] = f"{self._shown.get(cited, '')}\n{words}"
                self._cut_spans(record, spans)

    def _remove_words_of(self, facts: Sequence[Record]) -> None:
        """Remove the sentences that state these facts: in their evidence, in its turn, and anywhere else."""
        self.finder.get(source for fact in facts for source in fact.sources)
        # Leave the evidence of an unsupported fact: it never said the fact, and is itself true.
        facts = [
            f for f in facts if f.status != "quarantined" or not check_grounding(f.text, self._sources(f))
        ]
        statements = [Statement(fact) for fact in facts]
        self._statements |= {statement.fact.id: statement for statement in statements}
        found = self._alive(self.finder.with_words([_in_index(s) for s in statements if s.words]))
        held = {r.id: [term for each in sentences(r.text) for term in terms(each)] for r in found}
        for statement, ids in zip(statements, matching(list(map(_in_text, statements)), held), strict=True):
            self._cut_statement(statement, in_order(self.finder.get(ids)))
        orphans = [fact for fact in facts if self._deleted_sources(fact)]
        for summary in self.finder.summaries_during(orphans) if orphans else ():
            cited = set(summary.sources)
            self._stated_in[summary.id] += (self._statements[f.id] for f in orphans if cited & {*f.sources})

    def _cut_statement(self, statement: Statement, others: Sequence[Record]) -> None:
        said = self._sources(statement.fact)
        for episode in said:
            if episode.origin != "tool" and statement.in_evidence(episode.text):
                self._cut_spans(episode, statement.in_evidence(self._current(episode).text))
            else:
                self.gone.add(episode.id)
            if split_exchange(episode.text)[0]:  # the assistant's question said it first
                for asking in takewhile(lambda each: each.origin == "agent", self.finder.around(episode, -1)):
                    self._cut(asking, statement.in_context)
        for other in self._alive(others):
            if not _reaches(statement.fact, other) or not statement.concerns(other):
                continue
            if other.level:
                self._stated_in[other.id].append(statement)
            elif other.is_fact:
                self._cut(other, partial(_restatements, statement, least=1.0))
            elif self._cut(other, partial(_restatements, statement)) and other.origin == "user":
                said.append(other)
        for episode in said:
            self._cut_turn(episode, statement)

    def _cut_turn(self, episode: Record, statement: Statement) -> None:
        """Cut the statement from the rest of a message, and from what the assistant and tools made of it."""
        around, is_piece = partial(self.finder.around, episode), partial(_same_message, episode)
        message = [*takewhile(is_piece, around(-1)), episode, *takewhile(is_piece, around(1))]
        for piece in message:
            self._cut(piece, statement.in_context)
        rest = " ".join(piece.text for piece in self._left(message))
        turn = list(takewhile(lambda each: each.origin != "user", dropwhile(is_piece, around(1))))
        reply = next((each for each in turn if each.origin == "agent"), None)
        for each in turn:
            if reply and _same_message(each, reply):
                self._cut(each, partial(statement.in_reply, rest=rest))
            elif episode.origin == "user":
                self._cut(each, statement.in_context)

    def _remove_values(self, erased: Sequence[Record]) -> None:
        """Mask the distinctive values of these records wherever they are repeated.

        A value stays if the user's remaining words still hold it, unless it was the point of an erased fact.
        """
        values = {
            (value.pattern, record.user_id, record.scope, record.is_fact and value.is_personal): (
                value,
                record,
            )
            for record in erased
            if record.category != "lesson"  # its error codes and paths are nobody's data
            for value in values_in(record.text)
        }
        if not values:
            return
        self._follow_facts()
        lookups = [value.lookup for value, _ in values.values()]
        found = self._alive(self.finder.with_words(lookups))
        held = {record.id: [*terms(record.text), *metadata_terms(record)] for record in found}
        for (value, source), ids in zip(values.values(), matching(lookups, held), strict=True):
            holders = [r for r in self._alive(self.finder.get(sorted(ids))) if _reaches(source, r)]
            own = (
                split_exchange(r.text)[1] for r in self._left(holders) if r.origin == "user" and not r.level
            )
            if (source.is_fact and value.is_personal) or not any(map(value.pattern.search, own)):
                for record in holders:
                    self._mask(record, value)

    def _remove_questions(self) -> None:
        """Remove the erased words of the assistant from the short answers that were stored with them."""
        for reply in self.finder.get(sorted(self.gone | self._rewritten.keys())):
            if reply.kind != "episodic" or reply.origin != "agent":
                continue
            later = dropwhile(partial(_same_message, reply), self.finder.around(reply, 1))
            if (answer := next(later, None)) is None or answer.id in self.gone:
                continue
            question, own = split_exchange(self._current(answer).text)
            lost = _terms_of([reply]) - _terms_of(self._left([reply]))
            if not lost.isdisjoint(terms(question)):
                self._rewrite(answer, own, ())

    def _cut(self, record: Record, find: Find) -> bool:
        """Cut what `find` finds. Return whether that included any of the speaker's own words."""
        text = self._current(record).text
        question, own = split_exchange(text)
        if question and not record.is_fact and find(question) and not find(own) and not is_small_talk(own):
            self._rewrite(record, own, ())
            return False
        self._cut_spans(record, spans := find(text))
        return bool(spans)

    def _cut_spans(self, record: Record, spans: Sequence[Span]) -> None:
        if spans and record.category == "action" and min(spans)[0] == 0:
            self.gone.add(record.id)  # a tool's output means nothing without the call, which comes first
        elif spans:
            self._rewrite(record, *cut(self._current(record), spans))

    def _mask(self, record: Record, value: Value) -> None:
        current = self._current(record)
        text = value.mask(current.text)
        metadata = {
            k: v if (new := value.mask(str(v))) == str(v) else new for k, v in current.metadata.items()
        }
        if record.is_fact and current.claim and value.pattern.search(current.claim.value):
            self.gone.add(record.id)  # the value is all that it says
        elif text != current.text or metadata != current.metadata:

            def moved(place: int) -> int:
                return len(value.mask(current.text[:place]))

            outdated = tuple(
                Outdated(moved(old.start), moved(old.end), old.since) for old in current.outdated
            )
            self._rewritten[record.id] = replace(current, metadata=Metadata(metadata))
            self._rewrite(record, text, outdated)

    def _rewrite(self, record: Record, text: str, outdated: tuple[Outdated, ...]) -> None:
        """Give a record fewer words, and drop the labels and metadata that repeat the lost ones."""
        current, (question, own) = self._current(record), split_exchange(text)
        if text != current.text and (is_small_talk(text) or (question and own.strip(" .") == MASK)):
            self.gone.add(record.id)
            return
        lost = set(terms(current.text)).difference(terms(text))
        claim = current.claim
        if claim and not lost.isdisjoint(terms(f"{claim.subject} {claim.attribute} {claim.value}")):
            claim = None
        metadata = {
            key: value
            for key, value in current.metadata.items()
            if not ((words := terms(str(value))) and lost.issuperset(words))
        }
        self.put(
            replace(
                record,
                text=text,
                outdated=outdated,
                entities=entities_in(text)[:12],
                claim=claim,
                schedules=(),
                metadata=Metadata(metadata),
                key_terms=tuple(term for term in record.key_terms if term.startswith(THREAD_TAG)),
            )
        )

    def _follow_facts(self) -> None:
        """Remove each fact whose evidence goes, unless what is left of that still supports it."""
        moved = self.gone | self._asked | self._shown.keys() | self._rewritten.keys()
        citing = self._alive(self.finder.linked_with(moved))
        facts = [record for record in citing if record.is_fact and not moved.isdisjoint(record.sources)]
        self.finder.get(source for fact in facts for source in fact.sources)
        statements = list(self._statements.values())
        near = defaultdict(list)
        lookups = [Lookup((), [*each.words, *each.value], 1) for each in statements]
        for statement, ids in zip(
            statements, matching(lookups, {f.id: terms(f.text) for f in facts}), strict=True
        ):
            for fact_id in ids:
                near[fact_id].append(statement)
        for fact in facts:
            # Keep this fact, although its sentence was cut to erase another one.
            at_stake = (
                not self._asked.isdisjoint(fact.sources)
                or any(Statement(fact).in_evidence(self._shown[i]) for i in fact.sources if i in self._shown)
                or any(statement.in_context(fact.text) for statement in near[fact.id])
            )
            sources = self._sources(fact)
            erased, left = [source for source in sources if source.id in moved], self._left(sources)
            if at_stake and fact.trace[0].action != "remembered" and not _still_stands(fact, erased, left):
                self.gone.add(fact.id)
            elif fact.id not in self._rewritten and (cleaned := _unlabelled(fact, erased, left)) != fact:
                self.put(cleaned)

    def _follow_summaries(self) -> None:
        """Rebuild each summary above a change, from the lowest level up."""
        above: dict[str, Record] = {}
        level = self.finder.get([*self.gone, *self._rewritten, *self._stale, *self._stated_in])
        while level:
            above |= {record.id: record for record in level if record.level}
            level = self.finder.get(r.parent for r in level if r.parent and r.parent not in above)
        # The earlier wording of a corrected summary still cites its sources, but is not their parent.
        moved = {*self.gone, *self._rewritten, *above}
        citing = (r for r in self.finder.linked_with(moved) if r.level and not moved.isdisjoint(r.sources))
        above |= {record.id: record for record in citing}
        summaries = sorted(self._alive(above.values()), key=lambda summary: summary.level)
        self.finder.get(source for summary in summaries for source in summary.sources)
        for summary in summaries:
            self._follow_summary(summary)

    def _follow_summary(self, summary: Record) -> None:
        sources, expired = self._sources(summary), self._deleted_sources(summary)
        statements = self._stated_in.get(summary.id, ())
        spans = [
            span for each in statements for span in _spans_stating(self._current(summary), each, expired)
        ]
        if not sources:  # retention has deleted them, so the summary is all there is
            self._cut_spans(summary, spans)
        elif not (left := self._left(sources)):
            self.gone.add(summary.id)
        elif spans or summary.id in self._stale or summary.id in self._rewritten or left != sources:
            rebuilt = summary_of(left, extract_summary(left), self._event)
            kept = {name: getattr(summary, name) for name in ("status", "valid_until", "parent", "pinned")}
            self._rewritten[summary.id] = revised(
                replace(rebuilt, id=digest(summary.id, rebuilt.id), trace=summary.trace), self._event, **kept
            )

    def _relinked(self, record: Record) -> Record:
        """Point a record at the new ids, and at nothing that has gone. One that lost its summary returns."""

        def new_id(old: str) -> str:
            return self._rewritten[old].id if old in self._rewritten else old

        sources = self._sources(record) if record.is_fact else []
        left = self._alive(sources)
        if left and len(left) < len(sources):
            record = replace(record, thread_id=left[-1].thread_id)
        lost = {i for source in sources for i in source.message_ids} - {
            i for s in left for i in s.message_ids
        }
        if record.parent in self.gone and record.status == "archived":
            record = replace(record, status="superseded" if record.valid_until else "active")
        links = (link for link in record.links if link.target not in self.gone)
        return replace(
            record,
            links=tuple(replace(link, target=new_id(link.target)) for link in links),
            parent=None if record.parent is None or record.parent in self.gone else new_id(record.parent),
            message_ids=tuple(i for i in record.message_ids if i not in lost),
        )


def _in_text(statement: Statement) -> Lookup:
    """Return the terms without which `Statement.in_any` finds nothing."""
    return Lookup(statement.essential, statement.words, math.ceil(NEARLY_ALL * len(statement.words)) or 1)


def _in_index(statement: Statement) -> Lookup:
    """Return a looser `_in_text` for the index, which reads a record of two languages as if it were of one.

    It relies on names, numbers and the fact's value, which are stemmed alike in both.
    """

    def indexed(words: Iterable[tuple[str, ...]]) -> list[tuple[str, ...]]:
        return [forms for forms in words if ENGLISH.isdisjoint(forms) and FRENCH.isdisjoint(forms)]

    spare = len(statement.words) - _in_text(statement).least
    value, words = indexed(w for w in statement.value if w in statement.words), indexed(statement.words)
    words = value if len(value) > spare else words
    return Lookup(indexed(statement.essential), words, max(0, len(words) - spare))


def _restatements(statement: Statement, text: str, least: float = NEARLY_ALL) -> list[Span]:
    """Find the sentences that restate a fact. One that shares only a date or a code does not."""
    plain = {form for forms in spellings(_CODED.sub("", statement.fact.text)) for form in forms}
    spans = statement.in_any(text, least)
    return [(a, b) for a, b in spans if not plain or not plain.isdisjoint(terms(text[a:b]))]


def _reaches(erased: Record, other: Record) -> bool:
    """Tell whether an erasure may touch another record: never another user's, nor one outside its scope."""
    same_user = None in (erased.user_id, other.user_id) or erased.user_id == other.user_id
    return same_user and erased.scope in (None, other.scope)


def _is_correction(new: Record, old: Record) -> bool:
    """Tell whether `correct` made `new` of `old`. A long trace may have lost the event; the id shows it."""
    by_id = new.id == digest(new.owner.key, old.id, new.text, 0)
    return by_id or any(event.action == "corrected" for event in old.trace)


def _message_of(episode: Record) -> tuple[object, ...]:
    return episode.user_id, episode.scope, episode.thread_id, episode.message_ids


def _same_message(one: Record, other: Record) -> bool:
    return message_key(one) == message_key(other) or () != one.message_ids == other.message_ids


def _still_stands(fact: Record, erased: Sequence[Record], left: Sequence[Record]) -> bool:
    """Tell whether the evidence that is left supports the fact without that which is erased."""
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


def _unlabelled(fact: Record, erased: Sequence[Record], left: Sequence[Record]) -> Record:
    """Drop the labels that a model took from the erased part of the fact's message."""
    lost = _terms_of(erased) - _terms_of([fact, *left])
    return replace(
        fact,
        themes=tuple(theme for theme in fact.themes if lost.isdisjoint(terms(theme))),
        entities=tuple(name for name in fact.entities if lost.isdisjoint(terms(name))),
    )


def _spans_stating(summary: Record, statement: Statement, expired: Collection[str]) -> list[Span]:
    """Find a fact in a summary. Where retention has deleted its episodes, its lines stand for them."""
    text, fact = summary.text, statement.fact
    is_evidence = any(source in expired for source in fact.sources)
    spans = statement.in_evidence(text) if is_evidence else _restatements(statement, text)
    spans = [span for span in spans if not is_anothers_line(summary, span, fact)]
    if expired and (spans or is_evidence):
        replies = [span for span in sentence_spans(text) if role_in(line_at(summary, span).voice) != "user"]
        rest = without(text, spans + replies)
        spans += [span for span in statement.in_reply(text, rest) if span in replies]
    return spans


def _terms_of(records: Sequence[Record]) -> set[str]:
    return set(chain.from_iterable(terms(record.text) for record in records))
