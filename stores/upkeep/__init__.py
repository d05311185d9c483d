"""Looking after a store: serving, checking, backing up and re-embedding it."""

from langgraph_souvenir.stores.upkeep.backups import backup, restore
from langgraph_souvenir.stores.upkeep.checking import Finding, doctor
from langgraph_souvenir.stores.upkeep.on_demand import ensure_served
from langgraph_souvenir.stores.upkeep.opening import snapshot
from langgraph_souvenir.stores.upkeep.reembedding import reembed
from langgraph_souvenir.stores.upkeep.serving import serve

__all__ = ["Finding", "backup", "doctor", "ensure_served", "reembed", "restore", "serve", "snapshot"]
