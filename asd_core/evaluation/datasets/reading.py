"""From what a user gives, to a data set."""

import os
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from asd_core.audio.sources import Paths, Source, each_path, find_sources, sources_in
from asd_core.errors import AsdError
from asd_core.evaluation.datasets.challenges import is_from_a_challenge, read_challenge
from asd_core.evaluation.datasets.own import Round, read_labelled, read_rounds
from asd_core.evaluation.datasets.records import Dataset, check_machines, full_name
from asd_core.evaluation.datasets.splits import Split
from asd_core.metadata.cells import Table
from asd_core.metadata.facts import clip_facts
from asd_core.metadata.naming import path_parts
from asd_core.metadata.tables import column_cells, has_headings, ignored_columns

Data = Paths | pd.DataFrame | Sequence[Round[Any]]

_HEADING_BYTES = 2**16


def read_dataset(
    data: Data,
    machines: Sequence[str] = (),
    *,
    metadata: "Table | None" = None,
    split: Split = "auto",
    folds: int = 5,
    year: int | None = None,
) -> Dataset:
    """MIMII and DCASE keep their own splits and metrics, unless a table or a split is given."""
    if isinstance(data, Sequence) and data and isinstance(data[0], Round):
        dataset = read_rounds(data)  # type: ignore[arg-type]
    else:
        dataset = _read(*_sources_and_table(data, metadata), split, folds, year)
    return only(dataset, machines)


def only(dataset: Dataset, machines: Sequence[str]) -> Dataset:
    """All, where none is named."""
    check_machines(machines, [unit.machine for unit in dataset.units])
    units = tuple(unit for unit in dataset.units if not machines or unit.machine in machines)
    dataset = replace(dataset, units=units)
    if not dataset.tested:
        lacking = "training" if units[0].test else "test"
        raise AsdError(
            f"{units[0]} has no {lacking} clips. Give the {lacking} set's folder or zip as well, "
            'or choose the split "group".'
        )
    return dataset


def _read(
    sources: Sequence[Source], table: "Table | None", split: Split, folds: int, year: int | None
) -> Dataset:
    if refused := [source for source in sources if source.refusal]:
        raise AsdError(f"{refused[0].name}: {refused[0].refusal}")
    found = list(zip(sources, clip_facts([*map(full_name, sources)], table), strict=True))
    official = [each for each in found if is_from_a_challenge(*each)]
    if table is None and split == "auto" and 2 * len(official) > len(found):
        return read_challenge(official, year)
    if year:
        raise AsdError("A year goes only with DCASE's own files, without a table or a split.")
    names_machines = table is not None and bool(column_cells(table, "machine"))
    # A group is named by its path, and results that are passed on should hold no home folder.
    root = posixpath.commonpath(["/".join(path_parts(full_name(s))[:-1]) for s in sources] or [""])
    found = [(s, replace(f, group=f.group.removeprefix(f"{root}/"))) for s, f in found]
    dataset = read_labelled(found, split, folds, trust_machines=names_machines)
    told = f"Facts were read from {Path(table).name}." if isinstance(table, Path) else ""
    remarks = (told, ignored_columns(table), *dataset.remarks)
    return replace(dataset, remarks=tuple(filter(None, remarks)))


def _sources_and_table(data: Any, table: "Table | None") -> tuple[list[Source], "Table | None"]:
    """A table may stand among the paths, lie at the top of a folder, or be all that is given."""
    is_frame = isinstance(data, pd.DataFrame)
    given = [] if is_frame else [p if isinstance(p, Source) else Path(p) for p in each_path(data)]
    files = [path for path in given if isinstance(path, Path) and _is_table(path)]
    paths = [path for path in given if path not in files]
    tables: list[Table] = [*files, *[data] * is_frame, *([] if table is None else [table])]
    if not tables:
        folders = (path for path in paths if isinstance(path, Path) and path.is_dir())
        lying = (file for each in folders for file in each.glob("[!.]*.csv"))
        tables = [file for file in lying if _is_table(file) and not _holds_verdicts(file)]
    if len(tables) > 1:
        raise AsdError("There are two tables. Join them into one, and give it as the metadata.")
    if not tables:
        return find_sources(paths), None
    read = Path(tables[0]) if isinstance(tables[0], str | os.PathLike) else None
    listed = paths or _listed(tables[0], read.parent if read else Path())
    sources = [source for path in listed for source in sources_in(path) if source.origin != read]
    return find_sources(sources), tables[0]


def _listed(table: Table, home: Path) -> Sequence[Path]:
    paths = [home / file.replace("\\", "/") for file in dict.fromkeys(column_cells(table, "file"))]
    if missing := [path for path in paths if not os.path.lexists(path)]:
        raise AsdError(
            f"The table lists {missing[0]}, which is not there. Give the recordings' folder "
            "together with the table."
        )
    return paths


def _holds_verdicts(table: Path) -> bool:
    """A model's own word, from an earlier run, is no label."""
    with table.open("rb") as file:
        return b"threshold" in file.readline()


def _is_table(path: Path) -> bool:
    """A CSV file may also be a signal from a DAQ."""
    try:
        path.stat()
        if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
            return False
        with path.open("rb") as file:
            return has_headings(file.read(_HEADING_BYTES))
    except FileNotFoundError:
        raise AsdError(f"There is no {path}. Check the path.") from None
    except OSError:
        return False
