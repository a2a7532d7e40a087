"""The routes that take a recording, and give its verdict and its explanation."""

from datetime import datetime, timedelta
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Header, HTTPException, Path, Query, Request, Response

from asd_core.audio.sources import Source, screened, sources_in
from asd_core.metadata.times import local_time
from asd_core.service import metrics
from asd_core.service.context import Context, Service
from asd_core.service.posting import UNNAMED, Post, hear, settle
from asd_core.service.replies import Verdict
from asd_core.workspace.clips import Clip
from asd_core.workspace.explaining import explain_clip, in_context
from asd_core.workspace.intake import Heard, Line
from asd_core.workspace.machines import Machine

router = APIRouter(tags=["clips"])
ClipId = Annotated[int, Path(ge=1, lt=2**63)]
_CLOCK_SLACK = timedelta(days=1)
"""A clip from the future would set its machine's state until that day came."""
_FACTS = ("time", "rpm", "serial", "lot", "file")
_EARLIEST_YEAR = 1980
_PLAIN_TEXT = r"^[^\x00-\x1f]*$"
_AUDIO_BODY = {
    "required": True,
    "description": "The audio file itself, in any format that the app reads.",
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}
_SEND_THE_FILE = "Send the audio file itself as the body, as `curl --data-binary @clip.wav` does."


def _text(description: str) -> Any:
    return Query(max_length=200, pattern=_PLAIN_TEXT, description=description)


@router.post(
    "/machines/{name:path}/clips",
    response_model=Verdict,
    openapi_extra={"requestBody": _AUDIO_BODY},
)
async def post_clip(
    service: Service,
    request: Request,
    response: Response,
    name: str,
    time: Annotated[
        datetime | None,
        Query(description="When it was recorded. By default what the file says, or else now."),
    ] = None,
    rpm: Annotated[float | None, Query(gt=0, lt=1e6, description="The shaft's speed.")] = None,
    serial: Annotated[str, _text("The serial number of the unit that was heard.")] = "",
    lot: Annotated[str, _text("That unit's lot.")] = "",
    file: Annotated[str, _text("A name for the clip.")] = "",
    idempotency_key: Annotated[
        str, Header(max_length=200, description="The same on each retry of one recording.")
    ] = "",
) -> Line:
    """Store a recording and give its verdict. A reply of 200 means that it is on disk.

    The same file counts once for a machine, however often it is sent.
    """
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, f"That is a form. {_SEND_THE_FILE}")
    if unknown := [key for key in request.query_params if key not in _FACTS]:
        raise HTTPException(422, f"{unknown[0]!r} is unknown. A post takes {', '.join(_FACTS)}.")
    if time is not None:
        time = _believable(time)
    async with service.uploads.received(request) as body:
        if not body:
            raise HTTPException(400, f"The request is empty. {_SEND_THE_FILE}")
        source = Source(file.strip() or UNNAMED, body)
        post = Post(source, time, rpm, serial.strip(), lot.strip(), key=idempotency_key)
        with service.turns.place(name, time) as its_turn:
            machine, heard = await service.work(_hear, service, name, post)
            await its_turn()
            line, is_new = await to_thread.run_sync(settle, service.intake, machine, post, heard)
    if is_new:
        metrics.count_clip(line)
    else:
        response.headers["Idempotent-Replayed"] = "true"
    return line


@router.get("/clips/{clip}", response_model=Verdict)
async def read_clip(service: Service, clip: ClipId) -> Line:
    """A clip's verdict, by the model that is in use now."""
    return await service.work(lambda: service.intake.line(_clip(service, clip)))


@router.get("/clips/{clip}/explanation")
async def explain(service: Service, clip: ClipId) -> dict[str, Any]:
    """What changed in a clip, when, and the likely cause, as `asd explain --json` gives it."""
    return await service.work(lambda: _explanation(service, _clip(service, clip)))


def _believable(time: datetime) -> datetime:
    latest = datetime.now() + _CLOCK_SLACK
    if not (_EARLIEST_YEAR <= time.year <= latest.year and local_time(time) <= latest):
        raise HTTPException(
            422, f"time: {time.isoformat()} cannot be right. Set the sender's clock, or omit it."
        )
    return local_time(time)


def _hear(service: Context, name: str, post: Post) -> tuple[Machine, Heard]:
    machine = service.machine(name)
    if sources_in(screened(post.source)) != [post.source]:
        raise HTTPException(415, f"{post.source.name} is not one recording. {_SEND_THE_FILE}")
    return machine, hear(service.intake, machine, post)


def _clip(service: Context, clip_id: int) -> Clip:
    for clip in service.workspace.clips.several([clip_id]):
        return clip
    raise HTTPException(404, f"There is no clip {clip_id}. It may have been deleted.")


def _explanation(service: Context, clip: Clip) -> dict[str, Any]:
    workspace = service.workspace
    record = workspace.models.in_use(clip.baseline_id)
    if record is None:
        raise HTTPException(409, "No model judges that clip yet. Train one in the app.")
    why = explain_clip(workspace, clip, record, service.intake.model(record))
    machine = workspace.machines.get(record.machine_id)
    return in_context(workspace, machine, clip, record, why).as_dict()
