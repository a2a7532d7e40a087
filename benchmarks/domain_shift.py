"""Do five clips marked healthy teach a new condition? python -m benchmarks.domain_shift

The real valve's healthy clips are split at random. A model trains on half of the source domain's,
then again with five of the target domain's, as Review's "retrain" does. It scores the other halves
and all faults. Names are hidden, as a user's clips name no domain. Brackets hold 95% intervals
over the splits.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

import asd_core
from asd_core.audio.sources import Source
from asd_core.evaluation import metrics
from asd_core.evaluation.markdown import markdown_table
from benchmarks import sets
from benchmarks.sets import Clip, Machine

MARKED = 5
FIGURES = {
    "False alarms, target": (False, "target"),
    "False alarms, source": (False, "source"),
    "Recall, target": (True, "target"),
    "Recall, source": (True, "source"),
}


def _nameless(clips: Sequence[Clip]) -> list[Source]:
    return [replace(clip.source, name=f"{number}.flac") for number, clip in enumerate(clips)]


def one_split(valve: Machine, detector: str, seed: int) -> Iterator[tuple[str, list[float]]]:
    source, target = (
        replace(valve, healthy=[c for c in valve.healthy if c.domain == domain]).random_split(seed)
        for domain in ("source", "target")
    )
    test = source.test + target.test + valve.faulty
    faulty = np.array([clip.faulty for clip in test])

    def trained(marked: list[Clip]) -> asd_core.Model:
        return asd_core.train(_nameless(source.train + marked), detector, keep=_nameless(marked))

    def figures(model: asd_core.Model) -> list[float]:
        verdicts = model.score(_nameless(test))["verdict"].to_numpy()
        alarms = metrics.counted_as_alarm(verdicts, faulty)
        return [
            alarms[[(clip.faulty, clip.domain) == kind for clip in test]].mean()
            for kind in FIGURES.values()
        ]

    before = trained([])
    worst_first = np.argsort(-before.score(_nameless(target.train))["score"].to_numpy())
    yield "Source domain only", figures(before)
    yield f"With {MARKED} target clips at random", figures(trained(target.train[:MARKED]))
    worst = [target.train[index] for index in worst_first[:MARKED]]
    yield f"With the {MARKED} that scored worst", figures(trained(worst))
    yield f"With all {len(target.train)}", figures(trained(target.train))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--detector", default="bands")
    parser.add_argument("--splits", type=int, default=10)
    sets.add_data_option(parser)
    asked = parser.parse_args()
    (valve,) = sets.load_set("valve", asked.data)
    results = defaultdict(list)
    for seed in range(asked.splits):
        for name, figures in one_split(valve, asked.detector, seed):
            results[name].append(figures)
    weights = metrics.resample([0] * asked.splits, np.random.default_rng(0))
    rows = [
        [name, *(metrics.Estimate.of(metrics.share(each, weights)) for each in np.array(figures).T)]
        for name, figures in results.items()
    ]
    print(f"`{asked.detector}` on the valve, in %, over {asked.splits} splits:\n")
    print(markdown_table(["Trained on", *FIGURES], rows))


if __name__ == "__main__":
    main()
