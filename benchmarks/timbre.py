"""Our seven timbral features against timbral_models' five: agreement, and speed on one core.

python -m benchmarks.timbre --peer-python PEER/bin/python

It also gives the correlations on which frame selection decides.
"""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from threadpoolctl import threadpool_limits

from asd_core.arrays import Array, spread_evenly
from asd_core.audio.windows import WindowReader
from asd_core.features.frame_selection import FrameSelection
from asd_core.features.timbre import FEATURES, SHIMMER, timbre_frames, whole_timbre
from benchmarks.sets import add_data_option, load_set

FIVE = list(FEATURES[:5])
# Runs in the peer's own environment. Its first clip only warms it up, as ours does.
_PEER = """
import json, sys, time, warnings
import soundfile, timbral_models as models
warnings.simplefilter("ignore")
five = (models.timbral_booming, models.timbral_brightness, models.timbral_depth,
        models.timbral_roughness, models.timbral_sharpness)
clips = [soundfile.read(path, always_2d=True) for path in sys.argv[1:]]
[model(clips[0][0][:, 0].copy(), fs=clips[0][1]) for model in five]
start = time.process_time()
values = [[float(model(x[:, 0].copy(), fs=rate)) for model in five] for x, rate in clips]
print(json.dumps({"seconds": (time.process_time() - start) / len(clips), "values": values}))
"""


def agreement(ours: Array, theirs: pd.DataFrame) -> pd.DataFrame:
    measured = pd.DataFrame(ours[:, : len(FIVE)], columns=FIVE)
    difference = measured - theirs[FIVE]
    return pd.DataFrame(
        {
            "Spearman": measured.corrwith(theirs[FIVE], method="spearman"),
            "mean difference": difference.mean(),
            "mean absolute difference": difference.abs().mean(),
        }
    )


def measure(function: Callable[[Array, int], Array], paths: list[Path]) -> tuple[Array, float]:
    """The values of channel 0, and CPU seconds a clip without reading it."""
    read = (soundfile.read(path, dtype="float32", always_2d=True) for path in paths)
    clips = [(samples[:, 0].copy(), rate) for samples, rate in read]
    function(*clips[0])
    start = time.process_time()
    values = np.array([function(*clip) for clip in clips])
    return values, (time.process_time() - start) / len(clips)


def correlations(data: Path) -> pd.DataFrame:
    """What TFS sees: each feature's mean correlation with shimmer in a machine's healthy clips."""
    rows = {}
    for machine in load_set("mimii", data) + load_set("valve", data):
        readers = [WindowReader(clip.source) for clip in machine.healthy]
        frames = [timbre_frames(w.mono, reader.quality.rate) for reader in readers for w in reader]
        rows[machine.name] = FrameSelection.learn(frames).correlations
    return pd.DataFrame(rows, index=FEATURES).T.drop(columns=FEATURES[SHIMMER])


def run_peer(python: str, paths: list[Path]) -> tuple[pd.DataFrame, float]:
    pools = ("OMP", "OPENBLAS", "MKL", "NUMBA")
    one_core = os.environ | {f"{pool}_NUM_THREADS": "1" for pool in pools}
    run = subprocess.run(
        [python, "-c", _PEER, *paths], env=one_core, stdout=subprocess.PIPE, check=True
    )
    result = json.loads(run.stdout)
    return pd.DataFrame(result["values"], columns=FIVE), result["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--peer-python", help="a Python that has timbral_models (docs/timbre.md)")
    parser.add_argument(
        "--peer-clips", type=int, default=8, help="how many clips both are timed on"
    )
    options = parser.parse_args()
    reference = pd.read_csv(options.data / "timbre_reference.csv")
    paths = [options.data / name for name in reference["file"]]
    with threadpool_limits(1):
        values, seconds = measure(whole_timbre, paths)
        print(f"Against the stored values of {len(paths)} clips ({seconds * 1000:.1f} ms a clip):")
        print(agreement(values, reference).round(3).to_string())
        print(f"\nCorrelation with shimmer:\n{correlations(options.data).round(2).to_string()}")
        if not options.peer_python:
            return
        timed = [paths[index] for index in spread_evenly(len(paths), options.peer_clips)]
        theirs, peer_s = run_peer(options.peer_python, timed)
        print(f"\ntimbral_models, five features of {len(timed)} clips: {peer_s:.2f} s a clip")
        values, whole_s = measure(whole_timbre, timed)
        for name, ours_s in [("a clip", whole_s), ("a frame", measure(timbre_frames, timed)[1])]:
            print(f"Ours, seven {name}: {ours_s * 1000:.1f} ms, {peer_s / ours_s:.0f} times faster")
        print(agreement(values, theirs).round(3).to_string())


if __name__ == "__main__":
    main()
