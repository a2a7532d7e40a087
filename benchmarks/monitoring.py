"""States, cases and known faults on the real recordings: python -m benchmarks.monitoring

All through the public API, but for the healthy streams: a model's assessments of real healthy clips
are drawn at random, a clip every ten minutes, and handed to the function that `follow` uses.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import combinations, groupby, pairwise
from pathlib import Path

import numpy as np

import asd_core
from asd_core.audio.sources import Source
from asd_core.evaluation.markdown import markdown_table
from asd_core.monitor.readings import Reading, Thresholds
from asd_core.monitor.track import Track
from benchmarks import sets
from benchmarks.rounds import PROTOCOLS, Round, cuts, named_plainly

Row = tuple[str, str]
_ALERTS = ("alert", "urgent")
_TEN_MINUTES = timedelta(minutes=10)
_CLIPS_A_MONTH = timedelta(days=30) // _TEN_MINUTES
_MONTHS = 12
_SPELL_CLIPS = 6
_BEARING = asd_core.Mechanics(rpm=2000, bearing=asd_core.Bearing(16, 8.4, 71.5, 15.17))


def run_to_failure(data: Path) -> Iterator[Row]:
    clips = named_plainly(data / "run_to_failure")
    model = asd_core.train(clips[:144:3])
    history = model.follow(clips)
    for state in ("watch", "alert", "urgent", "stopped"):
        yield f"First `{state}`, at clip", str(history.index[history.state == state].min())
    urgent = history.time[history.state == "urgent"].min()
    hours = (urgent - history.time[533], history.time.max() - urgent)
    yield (
        "`urgent`: hours after clip 533, and before the end",
        ", ".join(f"{each.total_seconds() / 3600:.0f}" for each in hours),
    )
    after = history.state[history.state.isin(_ALERTS).idxmax() :]
    yield "Clips that are `ok` after the first alert", str((after == "ok").sum())
    yield "Cases, and their clips", f"{history.case.nunique()}, {history.case.count()}"
    members = history.index[history.case.notna()][::40]
    causes = [model.explain(clips[index], mechanics=_BEARING).causes for index in members]
    named = sum(bool(each) and each[0].name == "outer race" for each in causes)
    yield "Every 40th clip of the case: `outer race` first", f"{named} of {len(causes)}"
    yield from _streams([(model, [c for i, c in enumerate(clips[:432]) if i % 3 or i >= 144])])


def compressor(data: Path) -> Iterator[Row]:
    clips = named_plainly(data / "compressor" / "idling")
    days = [list(day) for _, day in groupby(clips, key=lambda source: source.name[:10])][1:]
    trials = [
        (asd_core.train(day), [clip for other in days if other is not day for clip in other])
        for day in days
    ]
    states = np.concatenate([model.follow(others).state for model, others in trials])
    for state in (*_ALERTS, "watch", "stopped"):
        yield f"Other days' clips in state `{state}`", f"{(states == state).sum()} of {len(states)}"
    yield from _streams(trials)


def _streams(trials: Sequence[tuple[asd_core.Model, Sequence[Source]]]) -> Iterator[Row]:
    """Singly, and in runs of neighbours, which keeps the spells of real noise."""
    assessed = [(model, [model.assess(clip) for clip in clips]) for model, clips in trials]
    rng = np.random.default_rng(0)
    for length in (1, _SPELL_CLIPS):
        alerts = 0
        for model, found in assessed:
            starts = rng.integers(len(found), size=_MONTHS * _CLIPS_A_MONTH // length)
            drawn = (starts[:, None] + np.arange(length)).ravel() % len(found)
            track, limits, raised = Track(), Thresholds.of(model), [False]
            for step, index in enumerate(drawn):
                time = datetime(2025, 1, 1) + step * _TEN_MINUTES
                track.add(Reading.of(found[index], time), limits)
                raised.append(track.running_state in _ALERTS)
            alerts += sum(now > before for before, now in pairwise(raised))
        months = _MONTHS * len(trials)
        yield f"False alerts, resampled in runs of {length}", f"{alerts} in {months} machine-months"


def cars(data: Path) -> Iterator[Row]:
    """Two sittings train, and each faulty recording in turn is the known one."""
    tally = _Tally()
    for car in sorted((data / "cars").iterdir()):
        healthy, faulty = (named_plainly(car / label) for label in ("healthy", "faulty"))
        for turn, known in enumerate(faulty):
            order = healthy[turn:] + healthy[:turn]
            later = [cut for each in faulty if each is not known for cut in cuts(each)]
            unheard = [cut for each in order[2:] for cut in cuts(each)]
            tally.add(Round("", order[:2], unheard, later), {"misfire": known}, lambda _: "misfire")
    yield from tally.rows()


def bearing_speeds(data: Path) -> Iterator[Row]:
    """Each speed in turn gives the known recordings, so all later ones are at other speeds."""
    tally, unknown, misnamed = _Tally(), 0, 0
    for trial in PROTOCOLS["bearing_speeds"](data, 1):
        for speed in ("800", "1000", "1200", "1400"):
            known = {each.name[0]: each for each in trial.faulty if f"_{speed}_" in each.name}
            later = [each for each in trial.faulty if each not in known.values()]
            tally.add(Round("", trial.train, trial.healthy, later), known, lambda s: s.name[0])
            for pair in combinations(known, 2):
                model = asd_core.train(trial.train, faults={name: known[name] for name in pair})
                names = model.score(
                    [each for each in later if each.name[0] not in pair]
                ).sounds_like
                unknown, misnamed = unknown + len(names), misnamed + (names != "").sum()
    yield from tally.rows()
    yield "A third kind, taken for one of two known ones", f"{misnamed} of {unknown}"


def same_conditions(name: str, data: Path) -> Iterator[Row]:
    """Sets that played no part in choosing how alike is alike. Their faults are of many kinds."""
    tally = _Tally()
    for machine in sets.load_set(name, data):
        for half, split in enumerate(machine.halves()):
            known, *later = (clip.source for clip in machine.faulty[:: 1 - 2 * half])
            train, test = [c.training for c in split.train], [c.source for c in split.test]
            tally.add(Round("", train, test, later), {"fault": known}, lambda _: "fault")
    yield from tally.rows()


class _Tally:
    def __init__(self) -> None:
        self._seen: dict[str, list[bool]] = {}

    def add(self, trial: Round, known: dict[str, Source], kind: Callable[[Source], str]) -> None:
        plain, taught = (asd_core.train(trial.train, faults=each) for each in ({}, known))
        healthy, faulty = taught.score(trial.healthy), taught.score(trial.faulty)
        right = faulty.sounds_like == list(map(kind, trial.faulty))
        for row, values in {
            "Later faults named rightly": right,
            "Later faults misnamed": ~right & (faulty.sounds_like != ""),
            "Healthy clips named": healthy.sounds_like != "",
            "Recall without the known faults": plain.score(trial.faulty).verdict == "anomalous",
            "Recall with them": faulty.verdict == "anomalous",
            "False alarms without": plain.score(trial.healthy).verdict == "anomalous",
            "False alarms with": healthy.verdict == "anomalous",
        }.items():
            self._seen.setdefault(row, []).extend(values)

    def rows(self) -> Iterator[Row]:
        for row, values in self._seen.items():
            yield row, f"{sum(values)} of {len(values)} ({np.mean(values):.0%})"


TRIALS: dict[str, Callable[[Path], Iterator[Row]]] = {
    **{trial.__name__: trial for trial in (run_to_failure, compressor, cars, bearing_speeds)},
    "mimii": lambda data: same_conditions("mimii", data),
    "valve": lambda data: same_conditions("valve", data),
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=TRIALS, default=list(TRIALS))
    sets.add_data_option(parser)
    asked = parser.parse_args(arguments)
    for name in asked.sets:
        rows = [list(row) for row in TRIALS[name](asked.data)]
        print(markdown_table([f"`{name}`", "Measured"], rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
