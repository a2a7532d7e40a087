"""Where each clip lies on the Map: by PCA as soon as it is measured, and by UMAP afterwards."""

import hashlib
import time
from dataclasses import dataclass

import numpy as np

from asd_core import extras
from asd_core.arrays import Array
from asd_core.batch.parallel import parallel_map
from asd_core.features.projection import LEAST_FOR_UMAP, umap_points
from asd_core.progress import Progress, silent
from asd_core.workspace.jobs import Lane, Task
from asd_core.workspace.machines import Machine
from asd_core.workspace.map_spaces import Space, open_space
from asd_core.workspace.workspace import Workspace

_PAGE_PATIENCE_S = 1.0


@dataclass(frozen=True)
class Layout:
    clip_ids: Array
    components: Array
    """(panels, clips, principal components)"""
    umap: Array | None
    """(panels, clips, 2), once it is ready."""
    is_current: bool
    """If not, some clips are still to be placed."""

    @property
    def pca(self) -> Array:
        return self.components[..., :2]

    @property
    def suits_umap(self) -> bool:
        return len(self.clip_ids) >= LEAST_FOR_UMAP and not extras.missing("map")


def stored_layout(space: Space) -> Layout | None:
    pca, umap = (space.workspace.cache.find(*_key(space, method)) for method in ("pca", "umap"))
    if pca is None:
        return None
    fits = umap is not None and np.array_equal(umap["of"], _digest(pca["components"].tobytes()))
    is_current = np.array_equal(pca["of"], _inputs_digest(space))
    return Layout(
        pca["clip_ids"], pca["components"], umap["points"] if umap and fits else None, is_current
    )


def lay_out(space: Space, progress: Progress = silent, *, patience_s: float = np.inf) -> None:
    """Stores the PCA of the clips, or of those that could be measured within `patience_s`."""
    deadline, earlier = time.monotonic() + patience_s, stored_layout(space)
    clips, features, done = [], [], 0
    for clip, found in zip(space.clips, parallel_map(space.features, space.clips), strict=True):
        done += 1
        if found is not None:
            clips.append(clip)
            features.append(found)
        progress(done / len(space.clips), f"Measured {done:,} of {len(space.clips):,} clips")
        if time.monotonic() > deadline:
            break
    finished = done == len(space.clips)
    if finished or earlier is None:
        nowhere = np.zeros((len(space.panels), 0, 2), np.float32)
        arrays = {
            "of": _inputs_digest(space) if finished else _digest(b""),
            "clip_ids": np.array([clip.id for clip in clips], np.int64),
            "components": space.components(clips, features) if clips else nowhere,
        }
        space.workspace.cache.put(*_key(space, "pca"), arrays)


def pca_task(
    workspace: Workspace, progress: Progress, *, baseline_id: int, model_id: int | None
) -> None:
    lay_out(open_space(workspace, baseline_id, model_id), progress)


def umap_task(
    workspace: Workspace, progress: Progress, *, baseline_id: int, model_id: int | None
) -> None:
    space = open_space(workspace, baseline_id, model_id)
    layout = stored_layout(space)
    if layout and layout.suits_umap:
        progress(0.1, "The first one takes up to a minute")
        points = np.stack([umap_points(panel) for panel in layout.components])
        arrays = {"of": _digest(layout.components.tobytes()), "points": points}
        workspace.cache.put(*_key(space, "umap"), arrays)


def request_layout(space: Space, machine: Machine, asked: dict[str, bytes]) -> Layout | None:
    """The best that there is now, with a job queued for what is missing.

    `asked` remembers what one visitor last queued, so that a cancelled job does not come back.
    """
    jobs, subject = space.workspace.jobs, f"{machine.name} by {space.name}"
    active = {job.title for job in jobs.all() if job.active}

    def is_due(title: str) -> bool:
        return title not in active and asked.get(title) != _inputs_digest(space).tobytes()

    def queue(task: Task, title: str, lane: Lane) -> None:
        asked[title] = _inputs_digest(space).tobytes()
        arguments = {"baseline_id": space.baseline_id, "model_id": space.model_id}
        jobs.submit(task, title, arguments, machine_id=machine.id, lane=lane)
        jobs.tend()

    layout, title = stored_layout(space), f"Mapping {subject}"
    if not (layout and layout.is_current) and is_due(title):
        if space.is_light:
            lay_out(space, patience_s=_PAGE_PATIENCE_S)
            layout = stored_layout(space)
        if not (layout and layout.is_current):
            queue(pca_task, title, "quick")
    wants_umap = layout and layout.is_current and layout.suits_umap and layout.umap is None
    if wants_umap and is_due(title := f"UMAP of {subject}"):
        queue(umap_task, title, "slow")
    return layout


def _inputs_digest(space: Space) -> Array:
    return _digest(repr(space.inputs).encode())


def _key(space: Space, method: str) -> tuple[str, object]:
    """Kept with the oldest clip, so that it is deleted with the machine's clips."""
    anchor = space.clips[0].content_hash if space.clips else ""
    return anchor, {"layout": method, "space": space.recipe, "baseline": space.baseline_id}


def _digest(data: bytes) -> Array:
    return np.frombuffer(hashlib.sha256(data).digest(), np.uint8)
