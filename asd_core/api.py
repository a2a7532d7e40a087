"""`train`, `load_model` and the `Model` that they give. docs/python.md is their manual.

Each call imports what it needs, so that scoring one clip never waits for training's imports.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.audio.sources import PathLike, Paths, find_sources, one_source
from asd_core.audio.windows import Stretch
from asd_core.detectors.registry import DEFAULT_DETECTOR, NameOrClass, detector_name
from asd_core.metadata.facts import clip_facts
from asd_core.model.faults import UNNAMED
from asd_core.model.file import parse_model, read_model, save_model
from asd_core.model.model import TrainedModel
from asd_core.model.records import Assessment
from asd_core.model.trust import trust_statement
from asd_core.progress import Progress, silent

if TYPE_CHECKING:
    import pandas as pd

    from asd_core.explain.explanation import Explanation
    from asd_core.explain.fault_frequencies import Mechanics
    from asd_core.metadata.cells import Table


class Model(TrainedModel):
    """A trained model, and all that can be done with it."""

    @classmethod
    def of(cls, trained: TrainedModel) -> "Model":
        return cls(**{each.name: getattr(trained, each.name) for each in fields(trained)})

    @property
    def trust(self) -> str:
        """How far its verdicts can be trusted, in plain words."""
        return trust_statement(self)

    def assess(
        self, path: PathLike, *, exclude: Sequence[Stretch] = (), rpm: float | None = None
    ) -> Assessment:
        """The verdict on one recording, leaving out the (start, end) seconds in `exclude`."""
        from asd_core.verdict.assess import assess

        source = one_source(path)
        return assess(self, source, exclude, rpm or clip_facts([source.name])[0].rpm)

    def score(
        self,
        paths: Paths,
        *,
        metadata: "Table | None" = None,
        exclude: Sequence[Stretch] = (),
        progress: Progress | None = None,
        jobs: int | None = None,
        cluster: str | None = None,
    ) -> "pd.DataFrame":
        """A row a file, in the order given: file, score, threshold, verdict, problem and more."""
        from asd_core.verdict.scoring import score_table

        sources = find_sources(paths)
        return score_table(
            self,
            sources,
            exclude,
            progress or silent,
            metadata=metadata,
            jobs=jobs,
            cluster=cluster,
        )

    def follow(
        self,
        paths: Paths,
        *,
        metadata: "Table | None" = None,
        progress: Progress | None = None,
        jobs: int | None = None,
    ) -> "pd.DataFrame":
        """As `score`, in time order, with each one's case and the machine's state after it."""
        from asd_core.monitor.history import history_table

        return history_table(self, find_sources(paths), metadata, progress or silent, jobs)

    def explain(
        self,
        path: PathLike,
        *,
        at_s: float | None = None,
        exclude: Sequence[Stretch] = (),
        mechanics: "Mechanics | None" = None,
    ) -> "Explanation":
        """Why a recording scored as it did: in its worst window, or the one around `at_s`.

        `mechanics` helps to name the likely cause. It never changes the verdict.
        """
        from asd_core.explain.recording import explain_recording

        source = one_source(path)
        why = explain_recording(self, source, at_s, exclude, rpm=clip_facts([source.name])[0].rpm)
        return why.with_mechanics(mechanics)

    def embed(self, paths: Paths, *, jobs: int | None = None) -> Array:
        """(recordings, features) in the detector's own space. An unusable one's row is NaN."""
        from asd_core.verdict.embedding import embed_all

        return embed_all(self, find_sources(paths), jobs)

    def filter(self, path: PathLike) -> Audio:
        """A recording through the model's filter; without one, through one for listening only."""
        from asd_core.explain.listening import filter_recording

        return filter_recording(self, one_source(path))

    def save(self, path: str | os.PathLike[str], *, with_audio: bool = False) -> None:
        save_model(self, path, with_audio=with_audio)

    def _repr_html_(self) -> str:
        return resolve_name("asd_core.figures.notebook:model_html")(self)


def train(
    paths: Paths,
    detector: NameOrClass = DEFAULT_DETECTOR,
    filter: str = "auto",
    *,
    clean: Paths = (),
    noise: Paths = (),
    others: Mapping[str, Paths] | None = None,
    faults: Paths | Mapping[str, Paths] = (),
    interference: Paths = (),
    metadata: "Table | None" = None,
    preset: str = "quick",
    settings: Mapping[str, object] | None = None,
    filter_settings: Mapping[str, object] | None = None,
    channel: int | None = None,
    keep: Paths = (),
    exclude: Mapping[str, Sequence[Stretch]] | None = None,
    fixed_installation: bool = False,
    progress: Progress | None = None,
    false_alarm_rate: float = 0.05,
    seed: int = 0,
) -> Model:
    """Learns a machine from files, folders or zips of its healthy sound. See docs/python.md."""
    from asd_core.training.faults import with_faults
    from asd_core.training.given import healthy_recordings, table_warnings
    from asd_core.training.plan import Extras
    from asd_core.training.train import Method, train_on

    method = Method(
        detector_name(detector),
        filter,
        preset,
        settings,
        filter_settings,
        fixed_installation,
        false_alarm_rate,
        seed,
        channel,
    )
    named = faults if isinstance(faults, Mapping) else {UNNAMED: faults}
    known = {name: find_sources(each) for name, each in named.items()}
    extras = Extras(
        find_sources(clean),
        find_sources(noise),
        [source for sources in known.values() for source in sources],
        find_sources(interference),
        {name: find_sources(each) for name, each in (others or {}).items()},
    )
    healthy = healthy_recordings(paths, metadata, keep, exclude or {})
    warnings = table_warnings(healthy, metadata)
    trained = train_on(healthy, method, extras, progress or silent, warnings)
    return Model.of(with_faults(trained, known))


def load_model(path: str | os.PathLike[str], *, detector: NameOrClass | None = None) -> Model:
    """`detector` is the class that it was trained with, where no installed package has that."""
    if detector is not None:
        detector_name(detector)
    return Model.of(read_model(path))


def model_from_bytes(data: bytes, name: str) -> Model:
    """`name` is for error messages."""
    return Model.of(parse_model(data, name))
