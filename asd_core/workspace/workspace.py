"""The workspace: one folder that holds machines, clips, models, scores and jobs."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from asd_core.errors import AsdError
from asd_core.workspace.cache import Cache
from asd_core.workspace.catalogue import LIST, Catalogue, as_json
from asd_core.workspace.clips import Clips
from asd_core.workspace.jobs import Jobs
from asd_core.workspace.machines import Machines
from asd_core.workspace.models import Models
from asd_core.workspace.scores import Scores
from asd_core.workspace.store import Store
from asd_core.workspace.undo import Undo

_ABANDONED_AFTER_S = 24 * 3600


def default_folder() -> Path:
    chosen = os.environ.get("ASD_WORKSPACE")
    return Path(chosen) if chosen else platformdirs.user_data_path("asd-workbench", False)


class Workspace:
    """Any number of threads and processes may have one folder open at once."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder or default_folder()).expanduser().absolute()
        try:
            # Recordings may hold speech, so other users of the computer are kept out.
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise AsdError(
                f"The workspace {self.folder} could not be made: {error.strerror}. "
                "Set ASD_WORKSPACE to a folder that you can write to."
            ) from error
        self.catalogue = Catalogue(self.folder / "catalogue.sqlite")
        self.audio = Store(self.folder / "audio", self.catalogue, "clips")
        self.model_files = Store(self.folder / "models", self.catalogue, "models")
        self.uploads = self.folder / "uploads"
        self.cache = Cache(self.folder / "cache")
        self.machines = Machines(self.catalogue)
        self.undo = Undo(self.catalogue)
        self.clips = Clips(self.catalogue, self.audio, self.machines, self.undo)
        self.models = Models(self.catalogue, self.model_files, self.audio)
        self.scores = Scores(self.catalogue, self.clips)
        self.jobs = Jobs(self.catalogue, self.folder)

    def delete_clips(self, clip_ids: Sequence[int]) -> None:
        hashes = [clip.content_hash for clip in self.clips.several(clip_ids)]
        self.catalogue.rows(f"DELETE FROM clips WHERE id IN {LIST}", as_json(clip_ids))
        self._release(self.audio, hashes)

    def delete_model(self, model_id: int) -> None:
        """If it was in use, `Models.stand_in` takes over."""
        with self.catalogue.transaction():
            record = self.models.get(model_id)
            if stand_in := self.models.stand_in(record):
                self.models.put_in_use(stand_in)
            self.catalogue.rows("DELETE FROM models WHERE id = ?", model_id)
        self._release(self.model_files, [record.content_hash])

    def delete_machine(self, machine_id: int) -> None:
        with self.catalogue.transaction():
            clips = [clip.content_hash for clip in self.clips.of(machine_id)]
            models = [record.content_hash for record in self.models.of(machine_id)]
            self.catalogue.rows("DELETE FROM machines WHERE id = ?", machine_id)
        self._release(self.audio, clips)
        self._release(self.model_files, models)

    def discard_uploads(self, job_arguments: str) -> None:
        """Only once their job is marked done: until then it may have to run again."""
        for path in self.uploads.glob("*"):
            if path.name in job_arguments:
                path.unlink(missing_ok=True)

    def sweep(self) -> None:
        """Removes what stopped work left behind: half-written files, and uploads with no job."""
        self.audio.release([])
        self.model_files.release([])
        cutoff = time.time() - _ABANDONED_AFTER_S
        wanted = "".join(row[0] for row in self.catalogue.rows("SELECT arguments FROM jobs"))
        uploads = (path for path in self.uploads.glob("*") if path.name not in wanted)
        for path in (*self.folder.glob("*/*/.*.partial"), *uploads):
            with suppress(OSError):
                if path.stat().st_mtime < cutoff:
                    path.unlink()
        for store in (self.audio, self.model_files):
            store.release([])

    def _release(self, store: Store, hashes: Sequence[str]) -> None:
        """Only after the rows are gone for good: a kill in between then loses nothing."""
        store.release(hashes)
        for content_hash in hashes:
            self.cache.forget(content_hash)
