"""CSV in which users' text stays text."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_bytes(table: "pd.DataFrame") -> bytes:
    """An apostrophe guards what a spreadsheet would run as a formula."""

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell

    text = table.map(as_text).to_csv(index=False, lineterminator="\n")
    # Excel takes a file without a byte-order mark for the local code page.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace")
