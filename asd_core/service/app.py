"""Puts the routes together, and gives every refusal one shape: {"detail": "a sentence"}."""

import shutil
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST

from asd_core.errors import AsdError
from asd_core.service import clips, machines, metrics
from asd_core.service.context import Context, Service, admit
from asd_core.service.limits import Limits
from asd_core.service.posting import ConflictError
from asd_core.service.replies import Refusal
from asd_core.workspace import store
from asd_core.workspace.catalogue import StorageError
from asd_core.workspace.workspace import Workspace

_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "Refused. After 408 and 429, send it again."},
    "503": {"model": Refusal, "description": "Busy, or the disk failed. Send it again."},
}
_operations = APIRouter(tags=["operations"])


def create_app(workspace: Workspace, limits: Limits | None = None) -> FastAPI:
    app = FastAPI(
        title="ASD Workbench",
        summary="Post a recording of a machine, and get its verdict.",
        version=version("asd-workbench"),
        # FastAPI's own pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={AsdError: _refused, RequestValidationError: _misspelt},
    )
    app.state.context = Context(workspace, limits or Limits())
    for router in (clips.router, machines.router):
        app.include_router(router, prefix="/v1", dependencies=[Depends(admit)], responses=_REFUSALS)
    app.include_router(_operations)
    app.add_middleware(metrics.Timed)
    return app


@_operations.get("/health")
def health(service: Service) -> JSONResponse:
    """200 while the workspace can be read and has room for clips. It needs no token."""
    try:
        service.workspace.catalogue.value("SELECT count(*) FROM machines")
        has_room = shutil.disk_usage(service.workspace.folder).free > 2 * store.RESERVED_BYTES
        status = "ok" if has_room else "disk full"
    except (StorageError, OSError):
        status = "workspace unreadable"
    return JSONResponse({"status": status}, 200 if status == "ok" else 503)


@_operations.get("/metrics", dependencies=[Depends(admit)], response_class=Response)
def read_metrics(service: Service) -> Response:
    """In Prometheus's text format."""
    return Response(metrics.exposition(service.workspace), media_type=CONTENT_TYPE_LATEST)


async def _refused(_: Request, error: AsdError) -> JSONResponse:
    if isinstance(error, StorageError) or isinstance(error.__cause__, OSError):
        return JSONResponse({"detail": str(error)}, 503, {"Retry-After": "30"})
    return JSONResponse({"detail": str(error)}, 409 if isinstance(error, ConflictError) else 422)


async def _misspelt(_: Request, error: RequestValidationError) -> JSONResponse:
    said = [f"{each['loc'][-1]}: {each['msg']}." for each in error.errors()]
    if any(each["loc"][-1] == "time" for each in error.errors()):
        said.append("Write it as 2025-03-01T14:30:00Z. In a URL, a zone's + is %2B.")
    return JSONResponse({"detail": " ".join(said)}, 422)
