"""A row's label, from all the columns that can state one."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from asd_core.metadata.cells import CellError, is_blank, yes_or_no
from asd_core.metadata.columns import LABEL_COLUMNS, places_of
from asd_core.metadata.naming import label_of

UNKNOWN = "unknown"
_NO_LABEL = {UNKNOWN, "unlabelled", "unlabeled", "new", "unsure", "?"}
_FAULT_NAME = re.compile(
    r"[ui][nm]balance|misalign|loose|cavitat|crack|leak|worn|wear|(?:inner|outer)[-_ ]?r",
    re.IGNORECASE,
)


class RowLabels:
    def __init__(self, header: Sequence[str], conditions: Iterable[str]) -> None:
        self._header = header
        self._places = {column: places_of(column, header) for column in LABEL_COLUMNS}
        # Engineers use the word "condition" both for a machine's health and for how it is run.
        conditions = list(conditions)
        self._health = next((c for c in conditions if label_of(c) or _FAULT_NAME.search(c)), "")
        self._is_all_health = bool(self._health) and all(map(_word, conditions))

    def read(self, cells: Sequence[str], condition: str) -> tuple[str, str]:
        """The label, which is UNKNOWN or "" if the row says nothing, and the condition's domain."""
        said, unread = self._statements(cells)
        if condition and self._is_all_health:
            said["condition", condition], condition = _word(condition), ""
        known = {cell: label for cell, label in said.items() if label != UNKNOWN}
        faulty = [cell for cell, label in known.items() if label == "faulty"]
        sound = [cell for cell, label in known.items() if label != "faulty"]
        # Beside "faulty", a text under "fault" names the fault. Beside "ok" it is a doubt.
        if unread and not faulty:
            raise CellError(unread[0], "where yes or no belongs")
        if faulty and sound:
            raise CellError(
                sound[0][1],
                f"under {sound[0][0]!r}, but {faulty[0][1]!r} under {faulty[0][0]!r}, and they "
                "disagree. Correct one, or rename the column if it is not about health",
            )
        label = next(iter(known.values()), UNKNOWN if said else "")
        if condition and self._health and not label:
            if not _word(condition):
                beside = "" if condition == self._health else f", beside {self._health!r}"
                raise CellError(
                    condition,
                    f"which under 'condition'{beside} could be a fault or a way of running. "
                    'Write healthy or faulty in a "label" column, or head this one "domain"',
                )
            return _word(condition), ""
        return label, condition

    def _statements(self, cells: Sequence[str]) -> tuple[dict[tuple[str, str], str], list[str]]:
        """Labels by heading and text, and the texts that stand where a yes or no belongs."""
        said, unread = {}, []
        for column, places in self._places.items():
            for place in places:
                text = cells[place] if place < len(cells) else ""
                if is_blank(text) and not _word(text):
                    continue
                flag, is_main = yes_or_no(text), place == places[0]
                if column != "label" and flag is not None:
                    label = "faulty" if flag == (column == "is faulty") else "healthy"
                else:
                    label = _word(text)
                if label:
                    said[self._header[place], text] = label
                elif is_main and column == "label":
                    raise _no_label(text)
                elif is_main:
                    unread.append(text)
        return said, unread


def _word(text: str) -> str:
    text = unicodedata.normalize("NFKC", text)
    return UNKNOWN if text.casefold() in _NO_LABEL else label_of(text)


def _no_label(text: str) -> CellError:
    if yes_or_no(text) is None:
        return CellError(text, "which is no label. Write healthy, faulty, clean, noise or nothing")
    return CellError(
        text,
        "which could mean healthy or faulty. Write those words, or head the column "
        '"faulty" if 1 means faulty',
    )
