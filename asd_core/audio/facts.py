"""What is known of a clip besides its sound: from its name, its folders, or a table."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class ClipFacts:
    """Empty where nothing tells."""

    machine: str = ""
    unit: str = ""
    label: str = ""
    """"healthy", "faulty", "clean" (machine only) or "noise" (noise only)."""
    split: str = ""
    """"train" or "test", in a data set."""
    domain: str = ""
    """The operating condition, such as DCASE's "source" and "target"."""
    group: str = ""
    time: datetime | None = None


def clip_facts(
    names: Sequence[str], table: "pd.DataFrame | str | os.PathLike[str] | bytes | None" = None
) -> list[ClipFacts]:
    """One for each name. What the table says overrides what the name suggests."""
    if table is None:
        return [ClipFacts() for _ in names]
    rows = {row["file"]: row for row in table.to_dict("records")}
    return [
        ClipFacts(group=rows[n].get("group", ""), domain=rows[n].get("domain", "")) for n in names
    ]
