"""Recordings on their way to a worker, which reads them from the same paths."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from asd_core.audio.sources import Source
from asd_core.errors import AsdError


@dataclass(frozen=True)
class Parcel:
    _sources: tuple[Source, ...]
    _present: tuple[Path, ...]

    @classmethod
    def of(cls, sources: Iterable[Source]) -> "Parcel":
        placed = tuple(
            replace(s, origin=s.origin.absolute()) if isinstance(s.origin, Path) else s
            for s in sources
        )
        paths = {s.origin for s in placed if isinstance(s.origin, Path)}
        return cls(placed, tuple(path for path in paths if _is_there(path)))

    def open(self) -> tuple[Source, ...]:
        """A worker that sees none of the files is badly set up; the recordings are not unusable."""
        if self._present and not any(map(_is_there, self._present)):
            raise AsdError(
                f"A worker cannot find {self._present[0]}. Keep the recordings on storage that "
                "every worker sees under the same path."
            )
        return self._sources


def _is_there(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False
