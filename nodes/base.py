"""What the three nodes have in common."""

from abc import abstractmethod
from typing import Any, ClassVar

from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import ensure_config, set_config_context

from langgraph_souvenir.engine.common.offload import offload
from langgraph_souvenir.nodes.identity import queue_for

Update = dict[str, Any]


class BlockingNode(Runnable[Any, Update]):
    """A node with one blocking step. Under `ainvoke` the step runs in a thread."""

    _waits_for: ClassVar[str] = "recall"

    def invoke(self, input: Any, config: RunnableConfig | None = None, **_: Any) -> Update:
        with set_config_context(ensure_config(config)) as context:
            return context.run(self._step, input)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **_: Any) -> Update:
        with set_config_context(ensure_config(config)) as context:
            queue = context.run(queue_for, self._waits_for)
        return await offload(queue, self.invoke, input, config)

    @abstractmethod
    def _step(self, state: Any) -> Update: ...
