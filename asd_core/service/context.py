"""What every route stands on: the workspace, the limits, and the check of the token."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from asd_core.batch.parallel import core_count
from asd_core.service.limits import Limits, RateLimit, Uploads
from asd_core.service.tokens import Tokens
from asd_core.service.turns import Turns
from asd_core.workspace.intake import Intake
from asd_core.workspace.machines import Machine
from asd_core.workspace.workspace import Workspace

P = ParamSpec("P")
R = TypeVar("R")
_bearer = HTTPBearer(auto_error=False, description="From `asd tokens --add`, or ASD_TOKEN.")


class Context:
    def __init__(self, workspace: Workspace, limits: Limits) -> None:
        self.workspace = workspace
        self.tokens = Tokens(workspace.catalogue)
        self.intake = Intake(workspace)
        self.rate = RateLimit(limits.requests_per_s)
        self.uploads = Uploads(limits.body_bytes)
        self.turns = Turns()
        # One more than the cores, since each clip also waits for the disk.
        self._workers = CapacityLimiter(core_count() + 1)

    async def work(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        """For what decodes sound. It waits its turn, so that light requests still get through."""
        return await to_thread.run_sync(partial(function, *args, **kwargs), limiter=self._workers)

    def machine(self, name: str) -> Machine:
        if (machine := self.workspace.machines.named(name)) is None:
            raise HTTPException(
                404,
                f"There is no machine called {name!r}. Add it in the app. "
                "GET /v1/machines lists those there are.",
            )
        return machine


async def _context(request: Request) -> Context:
    return request.app.state.context


Service = Annotated[Context, Depends(_context)]


async def admit(
    service: Service, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> None:
    """Runs before any of a request's body is read."""
    holder = await to_thread.run_sync(service.tokens.holder, given.credentials) if given else None
    if holder is None:
        reason = (
            "That token is unknown, or has been revoked."
            if given
            else "Send the header `Authorization: Bearer TOKEN`."
        )
        advice = "`asd tokens --add NAME` makes a token."
        raise HTTPException(401, f"{reason} {advice}", {"WWW-Authenticate": "Bearer"})
    service.rate.spend(holder)
