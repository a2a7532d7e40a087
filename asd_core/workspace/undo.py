"""The one undo. Every change of a label is recorded, and taken back newest first."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from asd_core.errors import AsdError
from asd_core.workspace.catalogue import LIST, Catalogue, as_json

_MOST_KEPT = 1000
_STATE = "label, guess, split, reviewed, keep, fault"


@dataclass(frozen=True)
class LabelChange:
    id: int
    action: str
    """Such as "labelled healthy"."""
    clip_ids: list[int]


class Undo:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    @contextmanager
    def recording(self, clip_ids: Sequence[int], action: str) -> Iterator[int]:
        """A transaction. What it does to these clips' labels becomes one step to take back.

        It gives the step's id. A case's note that carries it is taken back too.
        """
        rows = self._catalogue.rows
        with self._catalogue.transaction():
            change_id = self._catalogue.insert("label_changes", action=action)
            rows(
                f"INSERT INTO earlier_labels SELECT ?, id, {_STATE} FROM clips WHERE id IN {LIST}",
                change_id,
                as_json(clip_ids),
            )
            yield change_id
            rows(
                f"""DELETE FROM earlier_labels WHERE change_id = ?
                AND ({_STATE}) = (SELECT {_STATE} FROM clips WHERE id = clip_id)""",
                change_id,
            )
            rows(
                """DELETE FROM label_changes WHERE id <= ?
                OR NOT EXISTS (SELECT 1 FROM earlier_labels WHERE change_id = id)""",
                self._catalogue.value(
                    f"SELECT id FROM label_changes ORDER BY id DESC LIMIT 1 OFFSET {_MOST_KEPT}"
                ),
            )

    def last(self, machine_id: int) -> LabelChange | None:
        """The newest change among the clips that the machine has now."""
        own = "FROM earlier_labels JOIN clips c ON c.id = clip_id WHERE machine_id = ?"
        change_id = self._catalogue.value(f"SELECT max(change_id) {own}", machine_id)
        if change_id is None:
            return None
        return LabelChange(
            change_id,
            self._catalogue.value("SELECT action FROM label_changes WHERE id = ?", change_id),
            self._catalogue.column(f"SELECT c.id {own} AND change_id = ?", machine_id, change_id),
        )

    def take_back(self, machine_id: int, change: LabelChange) -> None:
        """Only the newest, so that no label given since is overwritten."""
        with self._catalogue.transaction():
            if self.last(machine_id) != change:
                raise AsdError("Labels have changed in the meantime, so nothing was undone.")
            keys = change.id, as_json(change.clip_ids)
            self._catalogue.rows(
                f"""UPDATE clips SET ({_STATE}) =
                (SELECT {_STATE} FROM earlier_labels WHERE change_id = ? AND clip_id = clips.id)
                WHERE id IN {LIST}""",
                *keys,
            )
            self._catalogue.rows(
                f"DELETE FROM earlier_labels WHERE change_id = ? AND clip_id IN {LIST}", *keys
            )
            self._catalogue.rows("DELETE FROM case_notes WHERE change_id = ?", change.id)
