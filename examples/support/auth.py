"""Who is calling the server. Put your identity provider in place of the table of tokens."""

import json
import os
from secrets import compare_digest
from typing import Any

from langgraph_sdk import Auth

TOKENS: dict[str, str] = json.loads(os.environ.get("SUPPORT_TOKENS", "{}"))  # by user id
auth = Auth()


@auth.authenticate
async def authenticate(authorization: str | None) -> Auth.types.MinimalUserDict:
    for user_id, token in TOKENS.items():
        if token and compare_digest((authorization or "").encode(), f"Bearer {token}".encode()):
            return {"identity": user_id}
    raise Auth.exceptions.HTTPException(status_code=401, detail="Unknown token.")


@auth.on
async def only_their_own(ctx: Auth.types.AuthContext, value: dict[str, Any]) -> dict[str, Any]:
    """A thread's state holds recalled memories, so each user reaches only their own threads."""
    if isinstance(ctx.user, Auth.types.StudioUser):
        return {}
    owner = {"owner": ctx.user.identity}
    value.setdefault("metadata", {}).update(owner)
    return owner
