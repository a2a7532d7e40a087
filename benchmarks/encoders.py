"""Pretrained encoders beside `bands`, on the protocols of benchmarks/accuracy.py.

Each cell is AUC (false alarms, recall), in percent. Set ASD_EMBEDDINGS to a folder, so that each
window is embedded once in all rounds and runs. A row is printed as soon as it is known.
"""

import argparse

import asd_core
from benchmarks.accuracy import figures
from benchmarks.rounds import PROTOCOLS
from benchmarks.sets import add_data_option

BESIDE = "bands+"


def method(column: str) -> tuple[str, dict[str, object]]:
    if column == "bands":
        return "bands", {}
    beside = {"beside_bands": True} if column.startswith(BESIDE) else {}
    return "encoder", {"model": column.removeprefix(BESIDE), **beside}


def cell(protocol: str, column: str, options: argparse.Namespace) -> str:
    detector, settings = method(column)
    rounds = list(PROTOCOLS[protocol](options.data, options.splits))
    # In this process, so that the encoder is loaded once.
    results = asd_core.evaluate(rounds, detector, settings=settings, jobs=1)
    if results.table.empty:
        raise SystemExit(results.markdown())
    found = figures(results).iloc[0]
    return "{AUC:.0f} ({False alarms:.0f}, {Recall:.0f})".format_map(found).replace("nan", "–")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("columns", nargs="+", help=f"bands, an encoder, or {BESIDE}ENCODER")
    parser.add_argument("--protocols", nargs="+", default=list(PROTOCOLS), choices=PROTOCOLS)
    parser.add_argument("--splits", type=int, default=20, help="of the same-conditions sets")
    add_data_option(parser)
    options = parser.parse_args()
    print("| Protocol |", " | ".join(options.columns), "|\n|" + "---|" * (len(options.columns) + 1))
    for protocol in options.protocols:
        cells = [cell(protocol, column, options) for column in options.columns]
        print(f"| {protocol} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
