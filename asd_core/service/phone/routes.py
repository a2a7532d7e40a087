"""The page, which anyone may load, and its requests, which need a token."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from asd_core.figures.outcomes import STATE_STYLES
from asd_core.figures.player import asset
from asd_core.monitor.condition import Condition, moment
from asd_core.recording import takes
from asd_core.service import metrics, posting
from asd_core.service.context import Context, Service, admit
from asd_core.service.limits import Uploads
from asd_core.service.phone import certificate, pairing
from asd_core.workspace.machines import Machine
from asd_core.workspace.monitoring.tracking import condition
from asd_core.workspace.workspace import Workspace

router = APIRouter(prefix="/phone", include_in_schema=False)
_FILES = {
    "": ("text/html", ["phone/index.html"]),
    "page.js": ("text/javascript", [*takes.RECORDER_SCRIPTS, "phone/outbox.js", "phone/page.js"]),
    "page.css": ("text/css", ["recorder.css", "phone/page.css"]),
    "offline.js": ("text/javascript", ["phone/offline.js"]),
    "icon.svg": ("image/svg+xml", ["icon.svg"]),
}
_HEADERS = {
    "Cache-Control": "no-cache",
    # The recorder's worklet is a blob.
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'self' blob:; frame-ancestors 'none'"
    ),
}
_codes = Uploads(body_bytes=1000)
"""Apart from the service's own, which callers with no token must not be able to fill."""


@router.post("/pair")
async def pair(service: Service, request: Request) -> dict[str, str]:
    async with _codes.received(request) as body:
        code = body.decode(errors="replace")
    if token := await run_in_threadpool(pairing.redeem, service.workspace, code):
        return {"token": token}
    raise HTTPException(403, "That code has been used, or is too old. Scan a new one.")


@router.get("/machines", dependencies=[Depends(admit)])
def machines(service: Service) -> list[dict[str, Any]]:
    """The overdue first, and of those the one that has waited longest."""
    workspace = service.workspace
    found = [(machine, condition(workspace, machine)) for machine in workspace.machines.all()]
    found.sort(key=lambda each: _rank(*each))
    return [_listed(workspace, *each) for each in found]


@router.post("/takes", dependencies=[Depends(admit)])
async def post_take(
    service: Service,
    request: Request,
    machine: str,
    healthy: bool = False,
    processing: Annotated[str, Query(max_length=200)] = "",
) -> takes.Result:
    async with service.uploads.received(request) as wav:
        return await service.work(_take, service, machine, wav, healthy, processing)


@router.get("/authority.crt")
def authority(service: Service) -> Response:
    path = certificate.authority_file(service.workspace)
    if not path.exists():
        raise HTTPException(404, "This service was given a certificate, and has made none.")
    return Response(path.read_bytes(), media_type="application/x-x509-ca-cert")


@router.get("/")
@router.get("/{name}")
def page(name: str = "") -> Response:
    if name not in _FILES:
        raise HTTPException(404, "The phone page is at /phone/.")
    kind, parts = _FILES[name]
    return Response("\n".join(map(asset, parts)), media_type=kind, headers=_HEADERS)


def _rank(machine: Machine, present: Condition) -> tuple[bool, datetime]:
    waiting_since = (present.last_heard or datetime.min) if present.overdue else datetime.max
    return machine.synthetic, waiting_since


def _listed(workspace: Workspace, machine: Machine, present: Condition) -> dict[str, Any]:
    marks = ["Synthetic demo"] if machine.synthetic else []
    marks += ["Overdue"] if present.overdue else []
    marks += [STATE_STYLES[present.state].word] if present.state not in (None, "ok") else []
    if machine.model_id is None:
        start = takes.start(workspace, machine)
        marks.append("No model yet")
        advice = f"Healthy recordings so far: {start.recordings}. {start.advice}"
        advice += " Train it in the app." if start.can_train else ""
    else:
        advice = f"Last recorded {moment(present.last_heard)}." if present.last_heard else ""
    return {
        "name": machine.name,
        "title": " · ".join([machine.name, *marks]),
        "has_model": machine.model_id is not None,
        "advice": advice,
    }


def _take(service: Context, name: str, wav: bytes, healthy: bool, processing: str) -> takes.Result:
    workspace = service.workspace
    if (machine := workspace.machines.named(name)) is None:
        raise HTTPException(404, "Its machine has been deleted. Add that in the app again.")
    source, started = takes.from_browser(wav)
    post = posting.Post(source, started, label="healthy" if healthy else "")
    line, is_new = posting.take(service.intake, machine, post)
    if is_new:
        metrics.count_clip(line)
    clip = takes.note_processing(workspace, line["clip"], processing)
    record = workspace.models.in_use(clip.baseline_id)
    found = workspace.scores.fresh(clip.id, record.id) if record else None
    said = takes.result(workspace, clip, found)
    return replace(said, sentences=[line["problem"]]) if record and not line["verdict"] else said
