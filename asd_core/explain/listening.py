"""A recording of any length through a model's filter, for people to hear."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from asd_core import limits
from asd_core.arrays import Array
from asd_core.atomic import atomic_file
from asd_core.audio.decode import open_decoder
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.audio.windows import WindowReader
from asd_core.destinations import WRITTEN_BY
from asd_core.errors import AsdError, UnusableAudioError
from asd_core.filters.base import Filter
from asd_core.filters.blocks import in_blocks
from asd_core.filters.measures import rms
from asd_core.filters.spectral import Spectral, SpectralSettings
from asd_core.model.model import TrainedModel
from asd_core.part import Setup
from asd_core.progress import Progress, silent

_MOST_WAV_BYTES = 2**32 - 2**16
_STAND_IN = (
    "{cause}, so this is a spectral filter made from its healthy recordings. It is for listening "
    "only, and has no part in the verdict."
)


@dataclass(frozen=True)
class Comparison:
    """A stretch of a recording, at the model's rate and its true level."""

    raw: Audio
    filtered: Audio
    healthy: Audio | None
    """The nearest healthy window, where its sound is at hand."""
    healthy_name: str
    healthy_start_s: float

    @property
    def removed(self) -> Audio:
        return Audio(self.raw.samples - self.filtered.samples, self.raw.rate)

    @property
    def change_db(self) -> float:
        return float(20 * np.log10(rms(self.filtered.samples) / rms(self.raw.samples)))


class Filtering:
    """One recording and the filter for it. Raises UnusableAudioError if it holds no sound."""

    def __init__(self, model: TrainedModel, source: Source) -> None:
        self.model, self.source, self.rate = model, source, model.intake.rate
        reader = WindowReader(source, model.intake)
        complete = len(next(iter(reader)).samples) == len(model.intake.channels)
        own = model.branches[-1].filter
        self.remark = ""
        """Empty where the filter is the one that the model scores with."""
        if own is None:
            self.remark = _STAND_IN.format(cause="The model has no filter")
        elif own.needs_all_channels and not complete:
            self.remark = _STAND_IN.format(cause="The recording lacks the model's microphones")
        self.filter: Filter[Any] = own if own and not self.remark else listening_filter(model)
        everything = self.filter.needs_all_channels
        self.channels = list(model.intake.channels) if everything else [reader.quality.channel]

    def whole(self) -> Audio:
        blocks, size = [], 0
        for block in self._blocks():
            blocks.append(block[1].copy())
            size += blocks[-1].nbytes
            if size > limits.MOST_BYTES_IN_MEMORY:
                raise UnusableAudioError(
                    f"The filtered sound is over {limits.MOST_BYTES_IN_MEMORY // limits.GIB} GiB, "
                    "too much to hold at once. `asd filter` writes it to a file."
                )
        return Audio(np.concatenate(blocks), self.rate)

    def write(self, path: Path, *, removed: bool = False, progress: Progress = silent) -> None:
        """As float WAV at its true level, a block at a time; RF64 where WAV cannot hold it."""
        with open_decoder(self.source) as decoder:
            seconds = decoder.duration_s or sum(b.shape[1] for b in decoder.blocks()) / decoder.rate
        kind = "WAV" if 4 * seconds * self.rate < _MOST_WAV_BYTES else "RF64"
        try:
            # By name: through a Python file, libsndfile would swallow a full disk's error.
            with (
                atomic_file(path) as file,
                soundfile.SoundFile(file.name, "w", self.rate, 1, "FLOAT", format=kind) as out,
            ):
                out.software = WRITTEN_BY
                for raw, filtered in self._blocks():
                    out.write(raw - filtered if removed else filtered)
                    progress(min(1, out.frames / (seconds * self.rate)), "Filtering")
        except soundfile.SoundFileError as error:
            raise AsdError(f"{path} could not be written. Check the disk's free space.") from error

    def compare(self, start_s: float, duration_s: float) -> Comparison:
        raw, filtered = np.concatenate(list(self._blocks(start_s, duration_s)), axis=1)
        model, profile = self.model, self.model.profile
        nearest = profile.nearest(profile.describe(raw[: round(model.intake.window_s * self.rate)]))
        return Comparison(
            Audio(raw, self.rate),
            Audio(filtered, self.rate),
            model.healthy_audio(nearest),
            model.clips[profile.clip[nearest]].name,
            float(profile.start_s[nearest]),
        )

    def _blocks(self, start_s: float = 0, duration_s: float = np.inf) -> Iterator[Array]:
        """(2, n): raw and filtered."""

        def both(samples: Array) -> Array:
            samples = samples - samples.mean(axis=1, keepdims=True)
            return np.stack([samples[0], self.filter.apply(samples)])

        return in_blocks(both, self._read(start_s, duration_s), self.rate)

    def _read(self, start_s: float, duration_s: float) -> Iterator[Array]:
        with open_decoder(self.source, start_s=start_s) as decoder:
            stream = soxr.ResampleStream(decoder.rate, self.rate, len(self.channels))
            left = round(min(duration_s, limits.LONGEST_CLIP_S) * decoder.rate)
            for block in decoder.blocks():
                samples = block[self.channels, :left]
                if not np.isfinite(samples).all():
                    raise UnusableAudioError(
                        "The samples include NaN or infinite values. Export the file again."
                    )
                same = decoder.rate == self.rate
                yield samples if same else stream.resample_chunk(samples.T).T
                if not (left := left - samples.shape[1]):
                    break
            yield stream.resample_chunk(np.zeros((0, len(self.channels)), np.float32), last=True).T


def filter_recording(model: TrainedModel, source: Source) -> Audio:
    return Filtering(model, source).whole()


def listening_filter(model: TrainedModel) -> Spectral:
    """A filter for any model, from the spectra of its healthy recordings."""
    profile = model.profile
    made = Spectral(SpectralSettings(), Setup(model.intake.rate, model.intake.window_s))
    made.fit_to_spectra(profile.frequencies["fine"], 10 ** (profile.views["fine"] / 10))
    return made
