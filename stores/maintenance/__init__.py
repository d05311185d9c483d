"""Looking after a store: serving, checking, backing up and re-embedding it."""

from langgraph_souvenir.stores.maintenance.backups import backup, restore
from langgraph_souvenir.stores.maintenance.check import Problem, doctor
from langgraph_souvenir.stores.maintenance.on_demand import ensure_served
from langgraph_souvenir.stores.maintenance.opening import snapshot
from langgraph_souvenir.stores.maintenance.reembed_store import reembed
from langgraph_souvenir.stores.maintenance.server import serve

__all__ = ["Problem", "backup", "doctor", "ensure_served", "reembed", "restore", "serve", "snapshot"]
