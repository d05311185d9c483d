"""What the three nodes have in common."""

import asyncio
from abc import abstractmethod
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import ensure_config, set_config_context

Update = dict[str, Any]


class BlockingNode(Runnable[Any, Update]):
    """One blocking step that serves both `invoke` and `ainvoke`."""

    def invoke(self, input: Any, config: RunnableConfig | None = None, **_: Any) -> Update:
        with set_config_context(ensure_config(config)) as context:
            return context.run(self._step, input)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **_: Any) -> Update:
        return await asyncio.to_thread(self.invoke, input, config)

    @abstractmethod
    def _step(self, state: Any) -> Update: ...
