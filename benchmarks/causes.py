"""How often the likely cause is named rightly, wrongly or not at all, on real recordings.

    python -m benchmarks.causes [SET...]

Each model is saved and loaded again, so that it has only its profile of the healthy sound.
"""

import argparse
import csv
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import asd_core
from asd_core import Bearing, Mechanics
from asd_core.audio.decode import read_audio
from asd_core.audio.sources import Source, one_source
from benchmarks.rounds import PROTOCOLS, Round
from benchmarks.sets import add_data_option, in_memory

_BEARING_6205 = Bearing(9, 7.94, 39.04)
_IMS_BEARING = Bearing(16, 8.4, 71.5, 15.17)
_CYLINDERS = {"car_1": 4, "car_3": 3}
_HEALTHY = "healthy"


@dataclass(frozen=True)
class Trial:
    source: Source
    fault: str
    """As its authors labelled it."""
    given: Mapping[str, Mechanics]
    """What the user might know, by a few words for it."""


Trials = Iterator[tuple[Sequence[Source], list[Trial]]]
"""Recordings to train on, and what is then explained."""


def _ways(rpm: float, bearing: Bearing | None) -> dict[str, Mechanics]:
    with_bearing = {
        "speed and bearing": Mechanics(rpm, bearing),
        "speed 3% high, bearing": Mechanics(1.03 * rpm, bearing),
        "speed 3% low, bearing": Mechanics(0.97 * rpm, bearing),
    }
    return (with_bearing if bearing else {}) | {"speed": Mechanics(rpm), "nothing": Mechanics()}


def _labelled(folder: Path, bearing: Bearing | None) -> list[Trial]:
    rows = csv.DictReader((folder / "labels.csv").read_text(encoding="utf-8").splitlines())
    return [
        Trial(
            one_source(folder / row["file"]),
            row["fault"] or _HEALTHY,
            _ways(float(row["rpm"]), bearing),
        )
        for row in rows
    ]


def _rig(name: str, data: Path) -> Trials:
    """Each healthy take is cut into seconds. Three of them train, and two are explained."""
    train: list[Source] = []
    trials = []
    for trial in _labelled(data / "bearing_faults" / name, _BEARING_6205):
        if trial.fault != _HEALTHY:
            trials.append(trial)
            continue
        audio = read_audio(trial.source)
        for second in range(round(audio.duration_s)):
            samples = audio.samples[0, second * audio.rate :][: audio.rate]
            cut = in_memory(f"x{len(train)}x{len(trials)}x.wav", samples, audio.rate)
            if second % 2:
                trials.append(Trial(cut, _HEALTHY, trial.given))
            else:
                train.append(cut)
    yield train, trials


def _bearing_speeds(data: Path) -> Trials:
    trials = {Path(t.source.name).name: t for t in _labelled(data / "bearing_speeds", None)}
    for each in PROTOCOLS["bearing_speeds"](data, 1):
        yield each.train, [trials[source.name] for source in (*each.healthy, *each.faulty)]


def _rounds(
    protocol: str, fault: str, given: Callable[[Round], dict[str, Mechanics]]
) -> Callable[[Path], Trials]:
    def trials(data: Path) -> Trials:
        for each in PROTOCOLS[protocol](data, 1):
            ways = given(each) | {"nothing": Mechanics()}
            labelled = ((each.healthy, _HEALTHY), (each.faulty, fault))
            yield each.train, [Trial(s, label, ways) for some, label in labelled for s in some]

    return trials


SETS: dict[str, Callable[[Path], Trials]] = {
    "cwru": lambda data: _rig("cwru", data),
    "hit": lambda data: _rig("hit", data),
    "bearing_speeds": _bearing_speeds,
    "run_to_failure": _rounds(
        "run_to_failure",
        "outer race",
        lambda _: {"speed and bearing": Mechanics(2000, _IMS_BEARING)},
    ),
    "cars": _rounds(
        "cars-1-cuts",
        "uneven firing",
        lambda each: {"cylinders": Mechanics(cylinders=_CYLINDERS[each.machine])},
    ),
    "motor": _rounds("motor", "unbalance", lambda _: {}),
    "compressor": _rounds("compressor", "", lambda _: {}),
    "mimii": _rounds("mimii", "not stated", lambda _: {}),
}


def first_causes(trials: Trials) -> dict[tuple[str, str], Counter[str]]:
    """By what was given and the true fault: how often each cause came first."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for train, explained in trials:
        with tempfile.TemporaryDirectory() as folder:
            asd_core.train(train).save(Path(folder) / "model.asd")
            model = asd_core.load_model(Path(folder) / "model.asd")
        for trial in explained:
            why = model.explain(trial.source)
            for way, mechanics in trial.given.items():
                causes = why.with_mechanics(mechanics).causes
                unnamed = "none" if why.verdict == "anomalous" else f"none ({why.verdict})"
                counts[way, trial.fault][causes[0].name if causes else unnamed] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"of {', '.join(SETS)}")
    add_data_option(parser)
    options = parser.parse_args()
    if unknown := set(options.sets) - set(SETS):
        parser.error(f"There is no set {', '.join(unknown)}.")
    print("| Set | Given | Truth | Clips | Named first |\n|---|---|---|---|---|")
    for name in options.sets or SETS:
        for (way, fault), named in sorted(first_causes(SETS[name](options.data)).items()):
            tally = ", ".join(f"{cause} {count}" for cause, count in named.most_common())
            print(f"| {name} | {way} | {fault} | {named.total()} | {tally} |", flush=True)


if __name__ == "__main__":
    main()
