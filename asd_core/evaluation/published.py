"""Other people's results on the development sets, in %, and the systems that redo their tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from asd_core.evaluation.official import OVERALL
from asd_core.evaluation.runs import System

Values = Mapping[str, Sequence[float | None]]


@dataclass(frozen=True)
class Published:
    dataset: str
    source: str
    system: str
    machines: tuple[str, ...]
    """All that the source evaluated."""
    values: Values
    """By metric: a value for each machine, then the overall one. None where the source has none."""

    def row(self, machine: str) -> dict[str, float]:
        """As shares of 1."""
        names = (*self.machines, OVERALL)
        if machine not in names:
            return {}
        found = {name: values[names.index(machine)] for name, values in self.values.items()}
        return {name: value / 100 for name, value in found.items() if value is not None}


@dataclass(frozen=True)
class PaperTable:
    dataset: str
    systems: tuple[System, ...]
    machines: tuple[str, ...] = ()


_INDUSTRIAL = ("fan", "pump", "slider", "valve")
_OF_2020 = ("ToyCar", "ToyConveyor", *_INDUSTRIAL)
_OF_2021 = ("fan", "valve", "ToyCar", "ToyTrain", "gearbox", "pump", "slider")
_OF_2022 = ("fan", "valve", "ToyCar", "ToyTrain", "bearing", "gearbox", "slider")
_OF_2025 = ("ToyCar", "ToyTrain", "bearing", "fan", "gearbox", "slider", "valve")
_NOT_GIVEN = (None,) * 5

_SVD = 'Igoshin et al., "SVD Decomposition with Autoencoders for DCASE 2025 Task 2", Table 1'
_CORRELATION = 'Bürli, Hamdan and Kastanis, "Correlation-Based Filtering", Table 3'
_TIMBRE = (
    'Ogura and Unoki, "Unsupervised Anomalous Sound Detection Focused on Timbral-Related Features"'
)

# fmt: off
_SVD_TABLE = {
    "Baseline MSE": ((71.05, 61.76, 66.53, 70.96, 64.80, 70.10, 63.53),
                     (53.52, 56.46, 53.15, 38.75, 50.49, 48.77, 67.18)),
    "SVD AE":       ((40.84, 76.96, 50.20, 58.80, 55.84, 48.52, 53.52),
                     (48.32, 55.32, 48.80, 51.84, 55.16, 47.32, 47.84)),
    "SVD TransE":   ((39.60, 70.24, 55.20, 54.12, 52.56, 45.48, 80.80),
                     (45.48, 56.80, 50.12, 56.40, 54.84, 42.20, 50.80)),
}
_CORRELATION_TABLE = {
    "Baseline":   (56.7, 55.7, 59.8, 49.9, 55.3, 56.1, 61.1, 56.17),
    "Unfiltered": (58.8, 59.0, 58.2, 54.1, 54.7, 54.2, 66.9, 57.71),
    "Filtered":   (40.5, 56.4, 73.4, 54.5, 56.6, 60.0, 84.8, 57.75),
}
_TIMBRE_F_TABLE = {
    "SVM":       (98.5, 95.9, 93.7, 79.8, 92.0),
    "GMM":       (97.0, 91.6, 88.2, 77.7, 88.6),
    "TabPFN-ID": (90.6, 80.9, 86.9, 76.1, 83.6),
    "TabPFN-PA": (97.0, 94.3, 87.2, 80.4, 89.7),
}
_TIMBRE_AUC_TABLE = {
    "Autoencoder":      (65.83, 72.89, 84.76, 66.28, 72.44),
    "GMM":              (83.58, 79.63, 75.88, 76.55, 78.91),
    "GMM w/ TFS":       (83.58, 79.63, 82.06, 83.96, 82.31),
    "TabPFN-ID":        (79.88, 72.38, 75.25, 77.86, 76.34),
    "TabPFN-PA":        (86.24, 80.33, 78.65, 83.65, 82.22),
    "TabPFN-PA w/ TFS": (86.24, 82.67, 86.00, 86.45, 85.34),
}
_BASELINES: dict[tuple[str, str, tuple[str, ...]], Values] = {
    ("DCASE 2020", "y-kawagu/dcase2020_task2_baseline", _OF_2020): {
        "AUC":  (80.09, 72.68, 65.16, 72.59, 84.99, 66.46, None),
        "pAUC": (67.22, 60.66, 52.59, 60.00, 66.93, 50.60, None),
    },
    ("DCASE 2021", "y-kawagu/dcase2021_task2_baseline_ae", _OF_2021): {
        "AUC":  (63.19, 53.73, *_NOT_GIVEN, 62.01),
        "pAUC": (53.18, 50.59, *_NOT_GIVEN, 53.43),
    },
    ("DCASE 2022", "Kota-Dohi/dcase2022_task2_baseline_ae", _OF_2022): {
        "AUC source": (78.52, 51.96, *_NOT_GIVEN, 68.62),
        "AUC target": (50.68, 49.61, *_NOT_GIVEN, 43.71),
        "pAUC":       (57.41, 50.54, *_NOT_GIVEN, 53.85),
    },
}
# fmt: on

PUBLISHED = (
    *(
        Published(
            name,
            f"the run shown in the README of github.com/{repository}",
            "Baseline",
            machines,
            values,
        )
        for (name, repository, machines), values in _BASELINES.items()
    ),
    *(
        Published(
            "DCASE 2025",
            _SVD,
            name,
            _OF_2025,
            {"AUC source": (*source, None), "AUC target": (*target, None)},
        )
        for name, (source, target) in _SVD_TABLE.items()
    ),
    *(
        Published("DCASE 2025", _CORRELATION, name, _OF_2025, {"Score": values})
        for name, values in _CORRELATION_TABLE.items()
    ),
    *(
        Published("MIMII 6 dB", f"{_TIMBRE}, Table I", name, _INDUSTRIAL, {"F": values})
        for name, values in _TIMBRE_F_TABLE.items()
    ),
    *(
        Published("DCASE 2020", f"{_TIMBRE}, Table II", name, _INDUSTRIAL, {"AUC": values})
        for name, values in _TIMBRE_AUC_TABLE.items()
    ),
)


def _paper(detector: str) -> System:
    return System(detector, detector, preset="paper", as_written=True)


def _timbre(detector: str, *, tfs: bool = False) -> System:
    name = f"{detector} {'with' if tfs else 'without'} TFS"
    return System(name, detector, preset="paper", settings={"tfs": tfs}, as_written=True)


PAPER_TABLES = {
    "svd": PaperTable("DCASE 2025", tuple(map(_paper, ("autoencoder", "svd-ae", "svd-transe")))),
    "correlation": PaperTable(
        "DCASE 2025",
        (
            _paper("autoencoder"),
            System(
                "filtered-ae without its filter", "filtered-ae", "none", "paper", as_written=True
            ),
            _paper("filtered-ae"),
        ),
    ),
    "timbre-f": PaperTable(
        "MIMII 6 dB", tuple(map(_timbre, ("timbre-svm", "timbre-gmm", "tabpfn-id", "tabpfn-pa")))
    ),
    "timbre-auc": PaperTable(
        "DCASE 2020",
        (
            _paper("autoencoder"),
            _timbre("timbre-gmm"),
            _timbre("timbre-gmm", tfs=True),
            _timbre("tabpfn-id"),
            _timbre("tabpfn-pa"),
            _timbre("tabpfn-pa", tfs=True),
        ),
        _INDUSTRIAL,
    ),
}
