"""Graph states whose messages are checkpointed as changes, not whole."""

from typing import Annotated, TypedDict

from langgraph.channels.delta import DeltaChannel
from langgraph.channels.transcript import TranscriptChannel
from langgraph.graph import add_messages


def add_batches(messages, batches):
    for batch in batches:
        messages = add_messages(messages, batch)
    return messages


class DeltaState(TypedDict):
    messages: Annotated[list, DeltaChannel(add_batches)]


class TranscriptState(TypedDict):
    messages: Annotated[list, TranscriptChannel]
