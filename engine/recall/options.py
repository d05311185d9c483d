"""The options of one recall, and the rows that they let it see."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

import numpy as np

from langgraph_souvenir.core.compaction.summaries import FIELDS_TAG, field_term
from langgraph_souvenir.core.limits import check_count
from langgraph_souvenir.core.records import Scalar
from langgraph_souvenir.engine.recall.view import Mask, SearchView
from langgraph_souvenir.stores.index import traits
from langgraph_souvenir.stores.index.index import Columns, Index, field_tag, key_tag, message_hash, name_hash

_TOKENS_PER_HIT = 200


@dataclass(slots=True, kw_only=True)
class Search:
    k: int = 8
    max_tokens: int = 8 * _TOKENS_PER_HIT
    as_of: datetime | None = None
    unfold: bool = True
    reach: float = 0.0  # how far activation spreads along links
    track: bool = True
    for_model: bool = False  # a model reads all the hits, so a doubtful update may lead the old statement
    scope: str | None = None
    where: Mapping[str, Scalar] = field(default_factory=dict)
    timezone: tzinfo | None = None  # the user's calendar; by default the clock's
    thread_id: str | None = None  # the thread that asks
    window: Sequence[str] = ()  # the ids of its messages that the model sees anyway

    def visible(self, view: SearchView, now: datetime, *, with_ended: bool = False) -> Mask:
        """Mark the rows that may be shown. `with_ended` adds the facts that have been superseded."""
        columns = view.columns
        visible = view.has(traits.ANY) & self._in_scope(columns)
        visible &= columns["expires"] > (self.as_of or now).timestamp()
        if self.as_of:
            known = np.where(view.has(traits.SUMMARY), columns["last_said"], columns["said"])
            visible &= (known <= self.as_of.timestamp()) & (self.as_of.timestamp() < columns["until"])
        elif with_ended:
            was_true = view.has(traits.FACT) & ~view.has(traits.RULE)
            visible &= (columns["until"] == math.inf) | was_true
        else:
            visible &= columns["until"] == math.inf
        for name, value in self.where.items():
            visible &= view.holding(field_tag(name, value))
        visible[view.unfolded_rows()] = False  # their sources say it better
        return visible

    def in_window(self, view: SearchView) -> Mask:
        if not self.window:
            return np.zeros(view.size, bool)
        return np.isin(view.columns["message"], [message_hash(self.thread_id, each) for each in self.window])

    def may_open(self, index: Index) -> Mask:
        """Mark the summaries that may have something visible under them."""
        allowed = self._in_scope(index.columns)
        if self.as_of:
            allowed &= index.columns["said"] <= self.as_of.timestamp()
        for name, value in self.where.items():
            lacking = index.postings.rows(key_tag(FIELDS_TAG))  # older summaries do not list their fields
            allowed[np.setdiff1d(lacking, index.postings.rows(key_tag(field_term(name, value))))] = False
        return allowed

    def _in_scope(self, columns: Columns) -> Mask:
        return (columns["scope"] == 0) | (columns["scope"] == name_hash(self.scope))  # type: ignore[no-any-return]


def token_budget(k: int, max_tokens: int | None) -> int:
    return _TOKENS_PER_HIT * k if max_tokens is None else check_count("max_tokens", max_tokens, 10_000_000)
