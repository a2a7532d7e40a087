"""Damaged and odd inputs, under a cap on memory and time. Each must get a result or a clear error.

The inputs are synthetic. Exits with 1 if any raised another error or took too long.
"""

import argparse
import faulthandler
import io
import struct
import sys
import time
import traceback
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import soundfile

import asd_core
from asd_core import limits
from asd_core.api import model_from_bytes
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source, find_sources
from asd_core.metadata.facts import ClipFacts, clip_facts, with_stamp
from asd_core.model.file import model_bytes
from asd_core.synthetic.machines import machine_sound
from benchmarks.changes import encode

RATE = 16_000
MEMORY_CAP = 2 * limits.GIB
MOST_CPU_S = 10
_HANG_S = 120
_TABLE = "file,label,group,time\na.wav,healthy,1,2026-03-01 09:00\nb.wav,faulty,2,2026-03-02\n"
_LOSSY = (("mp4", "aac"), ("mp3", "mp3"), ("ogg", "libopus"), ("webm", "libopus"), ("adts", "aac"))

Case = tuple[str, Callable[[], object]]


def damaged(data: bytes, rng: np.random.Generator) -> bytes:
    """Cut, holed, or with bytes overwritten: mostly at the ends, where the structure is."""
    edited = bytearray(data)
    for _ in range(rng.integers(1, 4)):
        size = len(edited) + 1
        place = rng.choice([rng.integers(64), size - rng.integers(200), rng.integers(size)]) % size
        match rng.integers(5):
            case 0:
                del edited[place:]
            case 1:
                del edited[place : place + rng.integers(1, 500)]
            case 2:
                edited[place : place + 4] = bytes([rng.choice([0, 0x7F, 0xFF])] * 4)
            case _:
                count = int(rng.choice([1, 2, 40]))
                edited[place : place + count] = rng.bytes(count)
    return bytes(edited)


def odd_sound(rng: np.random.Generator) -> bytes:
    """A valid file that nobody would expect."""
    rate = int(rng.choice([1000, 1001, 4000, 11_025, 16_000, 22_050, 96_000]))
    size = int(rate * rng.choice([0, 0.001, 0.499, 0.5, 0.51, 1, 1.13, 2.7]))
    steps = np.arange(size)
    shapes = (
        rng.standard_normal(size),
        steps == size // 2,
        steps % 2,
        steps / (size + 1),
        np.sin(steps * rng.uniform(0, np.pi)),
        np.sign(np.sin(steps * 0.01)),
        rng.standard_normal(size) * (steps % 400 < 100),
        np.where(steps == 5, np.inf, rng.standard_normal(size)),
    )
    rows = [shapes[i] for i in rng.integers(len(shapes), size=rng.choice([1, 1, 2, 9]))]
    gain = 10.0 ** rng.choice([-40, -12, -8, -3, 0, 4, 9, 30])
    return Audio((np.array(rows, float) * gain).astype(np.float32), rate).encoded()


def zipped(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def oversized(wav: bytes) -> Iterator[tuple[str, bytes]]:
    """Small files that claim, or unpack to, more than the limits allow."""
    nested = zipped({"a.wav": wav})
    for _ in range(limits.MOST_ZIP_DEPTH + 5):
        nested = zipped({"deeper.zip": nested})
    yield "nested.zip", nested
    inner = zipped({f"{n}.wav": b"" for n in range(2000)})
    yield "many.zip", zipped({f"{n}.zip": inner for n in range(120)})
    huge = bytearray(zipped({f"{n}.wav": wav[:100] for n in range(80)}))
    at = 0
    while (at := huge.find(b"PK\x01\x02", at + 1)) > 0:
        struct.pack_into("<I", huge, at + 24, 2**32 - 2)
    yield "huge.zip", bytes(huge)
    buffer = io.BytesIO()
    with soundfile.SoundFile(buffer, "w", 1000, 1, format="FLAC") as days:
        for _ in range(25):
            days.write(np.zeros(3600 * 1000, np.int16))
    yield "days.flac", buffer.getvalue()


def cases(count: int, seed: int) -> Iterator[Case]:
    sounds = [machine_sound("pump", seed=n, duration_s=1) for n in range(6)]
    audio = Audio(sounds[0], RATE)
    model = asd_core.train([Source("a", Audio(each, RATE).encoded()) for each in sounds[1:]])
    files = [audio.encoded(each, "PCM_16") for each in ("WAV", "RF64", "AIFF", "FLAC", "CAF")]
    files += [audio.encoded(), *(encode(sounds[0], RATE, *pair, 48_000) for pair in _LOSSY)]
    archive = zipped(
        {"a/b.wav": files[0], "../c.flac": files[3], "d.zip": zipped({"e.mp3": files[7]})}
    )
    saved = model_bytes(model)

    def use(name: str, data: bytes) -> None:
        sources = find_sources(Source(name, data))
        for source in sources:
            with_stamp(ClipFacts(), source)
        table = model.score(sources, jobs=1)
        assert (table.score.isna() == (table.verdict == "unusable")).all()
        assert (table.problem[table.verdict == "unusable"] != "").all()
        for source, verdict in zip(sources[:1], table.verdict, strict=False):
            if verdict != "unusable":
                model.explain(source)

    def refuse(name: str, data: bytes) -> None:
        (row,) = model.score(Source(name, data)).itertuples()
        assert "past the limit" in str(row.problem)

    def case(rng: np.random.Generator) -> Case:
        match rng.integers(10):
            case 0 | 1:
                return "odd sound", lambda: use("a.wav", odd_sound(rng))
            case 2:
                return "zip", lambda: use("a.zip", damaged(archive, rng))
            case 3:
                return "model", lambda: model_from_bytes(damaged(saved, rng), "m")
            case 4:
                return "table", lambda: clip_facts(["a.wav"], damaged(_TABLE.encode(), rng))
        return "sound file", lambda: use("a.wav", damaged(files[rng.integers(len(files))], rng))

    for name, data in oversized(files[0]):
        yield "past a limit", partial(refuse, name, data)
    for number in range(count):
        yield case(np.random.default_rng([seed, number]))


def cap_memory() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cap_memory()
    warnings.simplefilter("error", RuntimeWarning)
    # An error inside a decoder's callback is printed rather than raised.
    printed: list[object] = []
    sys.unraisablehook = printed.append
    kinds: Counter[str] = Counter()
    failures, slowest = 0, 0.0
    for kind, attempt in cases(options.count, options.seed):
        faulthandler.dump_traceback_later(_HANG_S, exit=True)
        started = time.process_time()
        try:
            with suppress(asd_core.AsdError):
                attempt()
            assert not printed, printed.pop()
        except Exception:
            failures += 1
            print(f"Input {kinds.total()} ({kind}):", traceback.format_exc(limit=-3))
        slowest = max(slowest, time.process_time() - started)
        kinds[kind] += 1
    print(f"{kinds.total()} inputs ({dict(kinds)}): {failures} tracebacks, slowest {slowest:.1f} s")
    sys.exit(failures > 0 or slowest > MOST_CPU_S)


if __name__ == "__main__":
    main()
