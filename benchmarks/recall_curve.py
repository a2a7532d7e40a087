"""How recall grows with the number of healthy recordings, over random choices of them."""

import argparse

import numpy as np

import asd_core
from asd_core.evaluation.markdown import markdown_table
from benchmarks.sets import Machine, add_data_option, load_set

COUNTS = {"valve": (3, 5, 10, 20, 50), "gear": (3, 5, 10, 15), "mimii": (3, 5, 8)}
_MOST_SCORED = 25


def measured(machines: list[Machine], count: int, draws: int) -> str:
    """`count` is of groups: for the gear, takes of five clips."""
    false_alarms, found, doubted = [], [], []
    for machine in machines:
        for seed in range(draws):
            rng = np.random.default_rng(seed)
            chosen = set(rng.permutation(sorted({c.group for c in machine.healthy}))[:count])
            model = asd_core.train([c.training for c in machine.healthy if c.group in chosen])
            healthy, faulty = (
                model.score([clips[i].source for i in rng.permutation(len(clips))[:_MOST_SCORED]])
                for clips in ([c for c in machine.healthy if c.group not in chosen], machine.faulty)
            )
            false_alarms.append((healthy.verdict == "anomalous").mean())
            found.append((faulty.verdict == "anomalous").mean())
            doubted.append((faulty.verdict != "normal").mean())
    return f"{np.mean(found):.0%} ({np.mean(doubted):.0%}), {np.mean(false_alarms):.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=10)
    add_data_option(parser)
    options = parser.parse_args()
    columns = sorted({count for counts in COUNTS.values() for count in counts})
    rows = []
    for name, counts in COUNTS.items():
        machines = load_set(name, options.data)
        draws = max(2, options.draws * 4 // (3 + len(machines)))
        rows.append([name, *(measured(machines, n, draws) if n in counts else "" for n in columns)])
    print("Recall (with check), false alarms, by the number of healthy recordings:\n")
    print(markdown_table(["Set", *map(str, columns)], rows))


if __name__ == "__main__":
    main()
