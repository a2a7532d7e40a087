"""Verdicts on another day, at another speed and in the same conditions, at default settings.

All figures in a row come from the same rounds. AUC is the mean over rounds; the others are
pooled. False alarms and recall count `anomalous`, and an unusable clip is a wrong verdict.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

import asd_core
from asd_core.evaluation import metrics
from asd_core.evaluation.markdown import markdown_table
from benchmarks.rounds import PROTOCOLS, Round
from benchmarks.sets import add_data_option

FIGURES = ("AUC", "False alarms", "Worst round", "Recall", "Check, healthy", "Check, faulty")


def verdicts(rounds: Iterable[Round], detector: str = "bands") -> pd.DataFrame:
    """A row for each judged clip of each round."""
    tables, trained_on = [], None
    for number, each in enumerate(rounds):
        if each.train is not trained_on:
            model, trained_on = asd_core.train(each.train, detector), each.train
        table = model.score([*each.healthy, *each.faulty])
        faulty = np.arange(len(table)) >= len(each.healthy)
        tables.append(table.assign(round=number, machine=each.name, faulty=faulty))
    return pd.concat(tables, ignore_index=True)


def figures(table: pd.DataFrame) -> dict[str, float]:
    """FIGURES, in percent. Those that need faults are NaN without any."""
    is_alarm = metrics.counted_as_alarm(table.verdict.to_numpy(), table.faulty.to_numpy())
    table = table.assign(alarm=is_alarm, check=table.verdict == "check")
    healthy, faulty = table[~table.faulty], table[table.faulty]
    areas = [
        metrics.auc(rows.score.to_numpy(), rows.faulty.to_numpy(), np.ones((1, len(rows))))[0]
        for _, rows in table.groupby("round")
        if rows.faulty.any()
    ]
    shares = (
        np.mean(areas) if areas else np.nan,
        healthy.alarm.mean(),
        healthy.groupby("round").alarm.mean().max(),
        faulty.alarm.mean(),
        healthy.check.mean(),
        faulty.check.mean(),
    )
    return {name: 100 * float(share) for name, share in zip(FIGURES, shares, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--protocols", nargs="+", default=list(PROTOCOLS), choices=PROTOCOLS)
    parser.add_argument("--detector", default="bands")
    parser.add_argument("--splits", type=int, default=20, help="of the same-conditions sets")
    parser.add_argument("--out", type=Path, help="a CSV of every verdict, to compare versions")
    add_data_option(parser)
    options = parser.parse_args()
    tables = {
        name: verdicts(PROTOCOLS[name](options.data, options.splits), options.detector)
        for name in options.protocols
    }
    rows = [
        [name, *(f"{value:.1f}".replace("nan", "") for value in figures(table).values())]
        for name, table in tables.items()
    ]
    print(markdown_table(["Protocol", *FIGURES], rows))
    if options.out:
        pd.concat(tables, names=["protocol"]).droplevel(1).to_csv(options.out)


if __name__ == "__main__":
    main()
