"""Downloads a built-in model's files from the Hugging Face Hub, once."""

import logging
from dataclasses import dataclass

from langgraph_souvenir.core.errors import SouvenirError

logger = logging.getLogger("langgraph_souvenir")
_ANSWER_SECONDS = 8


@dataclass(frozen=True, slots=True)
class HubModel:
    """A model at a pinned revision: stored vectors are only comparable with those of the same weights."""

    name: str
    revision: str
    megabytes: int

    def file(self, filename: str) -> str:
        """Return the path of a file in the hub's cache. Only a file that is missing needs the network."""
        from huggingface_hub import constants, get_session, hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(self.name, filename, revision=self.revision)
        if isinstance(cached, str):
            return cached
        try:
            # The hub's client retries a silent server for minutes, so first see that it answers at all.
            get_session().head(constants.ENDPOINT, timeout=_ANSWER_SECONDS)
            logger.info("Downloading %s of the embedder %s.", filename, self.name)
            return hf_hub_download(self.name, filename, revision=self.revision)
        except Exception as error:  # the hub's client raises many unrelated types
            host = constants.ENDPOINT.rpartition("@")[2].removeprefix("https://")  # without credentials
            raise SouvenirError(
                f"The embedder {self.name} ({self.megabytes} MB) could not be downloaded from {host} "
                f"({type(error).__name__}). Run once with network access, point HF_HOME at a cache that "
                "holds it, or pass your own with Memory(embeddings=...)."
            ) from error
