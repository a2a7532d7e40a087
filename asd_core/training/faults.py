"""Teaches a trained model the faults met before. Its scores and thresholds stay as they are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from asd_core.arrays import spread_evenly
from asd_core.audio.sources import Source
from asd_core.audio.windows import WindowReader
from asd_core.errors import AsdError, UnusableAudioError
from asd_core.features.departure import Departure
from asd_core.model.faults import KnownFault, recognise
from asd_core.model.model import TrainedModel
from asd_core.training.corpus import bare_name
from asd_core.verdict.measure import measure

M = TypeVar("M", bound=TrainedModel)
_MOST_RECORDINGS = 12
"""Of each fault."""
_MOST_WINDOWS = 6
_MOST_HEALTHY_TRIED = 100
_MOST_HEALTHY_SHARE = 0.02


def with_faults(model: M, faults: Mapping[str, Sequence[Source]]) -> M:
    """In place of any that it knew."""
    if not all(isinstance(name, str) and name.strip() for name in faults):
        raise AsdError('Give each fault a name, as in faults={"misfire": paths}.')
    known: list[KnownFault] = []
    warnings, at_hand = list(model.recipe.warnings), dict(model.healthy_sources)
    healthy = _healthy_departures(model) if any(faults.values()) else []
    for name, sources in faults.items():
        heard = []
        for index in spread_evenly(len(sources), _MOST_RECORDINGS):
            try:
                heard += _worst_windows(model, name, sources[index])
                at_hand[heard[-1].content_hash] = sources[index]
            except UnusableAudioError as error:
                warnings.append(f"{bare_name(sources[index])} was left out. {error}")
        telling = [each for each in heard if _is_telling(each, healthy)]
        if heard and not telling:
            warnings.append(
                f"The recordings of {name} sound too like healthy ones to be known again."
            )
        known += telling
    recipe = replace(model.recipe, warnings=tuple(dict.fromkeys(warnings)))
    return replace(model, recipe=recipe, faults=tuple(known), healthy_sources=at_hand)


def _worst_windows(model: TrainedModel, name: str, source: Source) -> list[KnownFault]:
    """A fault that comes and goes leaves some windows healthy."""
    reader, scored = WindowReader(source, model.intake), []
    for window in reader:
        heard = measure(model, window, reader.quality)
        speed = model.profile.speed(heard.views, window.rpm)
        departure = model.gauge.measure(heard.views, speed, heard.band.top_hz)
        scored.append((heard.score, window.start_s, departure))
    scored.sort(key=lambda each: -each[0])
    raised = [each for each in scored if each[0] > model.check_threshold] or scored[:1]
    file, content_hash = bare_name(source), source.content_hash()
    return [KnownFault(name, file, content_hash, *each[1:]) for each in raised[:_MOST_WINDOWS]]


def _healthy_departures(model: TrainedModel) -> list[Departure]:
    profile, found = model.profile, []
    for row in spread_evenly(len(profile.clip), _MOST_HEALTHY_TRIED):
        views = {name: each[row] for name, each in profile.views.items()}
        found.append(model.gauge.measure(views, profile.speed(views), without=row))
    return found


def _is_telling(fault: KnownFault, healthy: Sequence[Departure]) -> bool:
    """Healthy windows hardly ever pass for it, so knowing it adds no false alarms to speak of."""
    taken = sum(bool((found := recognise([fault], each)) and found.is_plain) for each in healthy)
    return bool(fault.departure.places) and taken <= _MOST_HEALTHY_SHARE * len(healthy)
