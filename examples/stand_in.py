"""A stand-in for a language model, so that the templates run without a key. It understands nothing."""

import json
import os
import re
from collections.abc import Callable, Sequence
from typing import Any, Self
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from langgraph_souvenir.core.messages import sections_in, without_section

Script = Callable[[list[BaseMessage]], AIMessage]
_LINE = re.compile(r'^- \[.*?\] (".*")$', re.MULTILINE)


def recalled(messages: Sequence[BaseMessage]) -> list[str]:
    """Return the memories that the model has been shown."""
    sections = (section for each in messages if each.type == "human" for section in sections_in(each.text))
    return [json.loads(text) for section in sections for text in _LINE.findall(section)]


def typed(message: BaseMessage) -> str:
    """Return what the user typed, without the memories that the middleware put before it."""
    return without_section(message.text)


def say(text: str) -> AIMessage:
    return AIMessage(f"[stand-in model] {text}")


def call(tool: str, **arguments: str) -> AIMessage:
    return AIMessage("", tool_calls=[{"name": tool, "args": arguments, "id": f"call_{uuid4().hex[:12]}"}])


def recite(messages: list[BaseMessage]) -> AIMessage:
    """Repeat what was recalled, its own earlier replies apart."""
    memories = [text for text in recalled(messages) if not text.startswith("[stand-in")]
    return say(f"I recall: {' | '.join(memories)}" if memories else "Noted.")


class StandIn(BaseChatModel):
    script: Script = recite

    @property
    def _llm_type(self) -> str:
        return "stand-in"

    def bind_tools(self, tools: Sequence[Any], **_: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.script(messages))])


def model_or_stand_in(script: Script = recite) -> BaseChatModel:
    """Return the model that the variable MODEL names, as "provider:name". Without it, a stand-in."""
    if name := os.environ.get("MODEL"):
        from langchain.chat_models import init_chat_model

        return init_chat_model(name)
    return StandIn(script=script)
