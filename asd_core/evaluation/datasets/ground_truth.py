"""Labels for an evaluation set, from the CSV files that come with DCASE's evaluators."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from asd_core.errors import AsdError
from asd_core.evaluation.datasets.records import Dataset, Probe, Unit
from asd_core.metadata.cells import read_rows, yes_or_no
from asd_core.metadata.naming import path_parts, without_suffix

_LIST_OF_2020 = "eval_data_list.csv"
_LABELS, _DOMAINS = "ground_truth_data", "ground_truth_domain"


def with_ground_truth(dataset: Dataset, path: Path) -> Dataset:
    """`path` is the evaluator's folder, or for 2020 its list."""
    if not path.exists():
        raise AsdError(f"There is no {path}. Give the folder of the year's evaluator.")
    # The domains lie beside the labels, not inside their folder.
    folder = path.resolve().parent if path.name == _LABELS else path

    def labelled(unit: Unit) -> Unit:
        if unit.labelled:
            return unit
        if dataset.layout == "DCASE 2020":
            lists = [path] if path.is_file() else sorted(path.rglob(_LIST_OF_2020))
            labels = _flags(lists, under=unit.machine)
        else:
            labels = _flags(_files(folder, _LABELS, unit))
        domains = _flags(_files(folder, _DOMAINS, unit))

        def told(probe: Probe) -> Probe:
            name = without_suffix(probe.file_name).casefold()
            needs_domain = not probe.domain and dataset.layout != "DCASE 2020"
            if name not in labels or (needs_domain and name not in domains):
                wanted = _DOMAINS if name in labels else _LABELS
                raise AsdError(
                    f"{path} tells nothing of {unit.machine}'s {probe.file_name}. Give the folder "
                    f"of this year's evaluator, which holds "
                    f"{_LIST_OF_2020 if dataset.layout == 'DCASE 2020' else wanted}."
                )
            domain = ("target" if domains[name] else "source") if needs_domain else probe.domain
            return Probe(probe.source, labels[name], domain)

        return replace(unit, test=tuple(map(told, unit.test)))

    return replace(dataset, units=tuple(map(labelled, dataset.units)))


def _files(folder: Path, kind: str, unit: Unit) -> list[Path]:
    start = f"ground_truth_{unit.machine}_{unit.name}_".casefold()
    found = sorted(folder.rglob(f"{kind}/*")) if folder.is_dir() else []
    return [file for file in found if file.name.casefold().startswith(start)]


def _flags(files: list[Path], under: str | None = None) -> dict[str, bool]:
    flags: dict[str, bool] = {}
    for file in files:
        for line, name, cell in _entries(file, under):
            if (flag := yes_or_no(cell)) is None:
                raise AsdError(f"Line {line} of {file} ends in {cell!r}, where 0 or 1 belongs.")
            if flags.setdefault(name, flag) != flag:
                raise AsdError(f"Line {line} of {file} contradicts an earlier one. Remove one.")
    return flags


def _entries(file: Path, under: str | None) -> Iterator[tuple[int, str, str]]:
    """Rows start with a clip's name and end with 0 or 1. 2020's list has a line a machine, too."""

    def is_clip(cells: list[str]) -> bool:
        return len(cells) > 1 and cells[0].casefold().startswith(("id_", "section_"))

    machine = None
    for line, cells in read_rows(file, is_clip):
        filled = [cell for cell in cells if cell]
        if not is_clip(cells):
            machine = filled[0].casefold() if len(filled) == 1 else machine
        elif under is None or machine == under.casefold():
            yield line, without_suffix(path_parts(cells[0])[-1]).casefold(), filled[-1]
