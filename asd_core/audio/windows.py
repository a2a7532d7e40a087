"""Cuts a recording of any length into checked windows, holding only one or two at a time."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from asd_core import limits
from asd_core.allocation import reuse_freed_memory
from asd_core.arrays import Array
from asd_core.audio.channels import live_channels, machine_channels, tacho_hz
from asd_core.audio.decode import open_decoder, read_audio
from asd_core.audio.offset import without_offset
from asd_core.audio.patch import cover
from asd_core.audio.quality import (
    LOSSY_TOP_HZ,
    AboveBand,
    Quality,
    above_band,
    count_clipped,
    find_dropouts,
)
from asd_core.audio.sound import resample
from asd_core.audio.sources import Source
from asd_core.errors import AsdError, UnusableAudioError

LONGEST_WINDOW_S = 10.0
NEARLY_FULL = 0.8
"""Sound that fills this share of a window counts as a whole one."""
# Encoders pad a clip by some milliseconds, which should not earn it a second window.
_PADDING_S = 0.12
_LOUDEST_SAMPLE = 2.0**32

Stretch = tuple[float, float]


@dataclass(frozen=True)
class Intake:
    """How a model hears recordings."""

    rate: int
    window_s: float
    channels: tuple[int, ...] = (0,)
    """Numbered from 0, the reference microphone first."""
    fidelity: str = "full"
    """That of most of the healthy recordings."""
    channel_reason: str = ""
    """Why those channels, where the recordings have others."""
    channel_is_chosen: bool = False
    """By the user, so that it is used however faint it is."""

    @property
    def faithful_hz(self) -> float:
        """How high the healthy recordings' files can be trusted."""
        return min(self.rate / 2, LOSSY_TOP_HZ if self.fidelity == "lossy" else math.inf)


@dataclass(frozen=True)
class Window:
    samples: Array
    """(channels, n) at the intake's rate, without DC. One row if the clip lacks any channel."""
    start_s: float
    heard_s: float
    """Its length, less drop-outs and excluded stretches, which are covered over."""
    clipped_share: float = 0
    rpm: float | None = None
    """From a tachometer on another channel, taken as one pulse a turn."""
    above_band: AboveBand = field(default_factory=AboveBand)

    @property
    def mono(self) -> Array:
        return self.samples[0]


class WindowReader:
    """Iterate for the windows; `quality` is complete afterwards.

    Without an intake, the recording keeps its own rate, and the channel that holds the machine.
    """

    def __init__(
        self, source: Source, intake: Intake | None = None, *, exclude: Sequence[Stretch] = ()
    ) -> None:
        self.source, self.intake, self.exclude = source, intake, _checked(exclude)
        self.quality = Quality()

    def __iter__(self) -> Iterator[Window]:
        reuse_freed_memory()
        with open_decoder(self.source) as decoder:
            quality = self.quality = Quality(
                decoder.rate, decoder.channels, decoder.encoding, is_lossy=decoder.is_lossy
            )
            intake = self.intake or Intake(decoder.rate, LONGEST_WINDOW_S)
            size = round(intake.window_s * decoder.rate)
            digest = hashlib.sha256()
            energy = clipped = count = end = 0.0
            for start, raw in _cut(decoder.blocks(), size, round(_PADDING_S * decoder.rate)):
                fresh, end = round(end) - start, start + raw.shape[1]
                quality.duration_s = end / decoder.rate
                window = self._window(raw, start, intake)
                if window is None:
                    continue
                digest.update(raw[quality.channel])
                clipped += window.clipped_share * (raw.shape[1] - fresh)
                energy += float(np.mean(np.square(window.mono)))
                count += 1
                yield window
            quality.file_notes += decoder.notes
        if not count:
            raise UnusableAudioError(self._why_empty())
        quality.fingerprint = digest.hexdigest()[:32]
        quality.clipped_share = clipped / end
        quality.level_dbfs = float(10 * np.log10(energy / count + 1e-30))

    @property
    def excluded_s(self) -> float:
        """How much of the recording the excluded stretches take, once it has been read."""
        total = reached = 0.0
        for start, end in sorted(np.minimum(self.exclude, self.quality.duration_s).tolist()):
            total, reached = total + max(0, end - max(start, reached)), max(end, reached)
        return total

    def window_at(self, start_s: float) -> Window:
        """One window, without reading all that comes before it."""
        window_s = self.intake.window_s if self.intake else LONGEST_WINDOW_S
        audio = read_audio(self.source, start_s=start_s, duration_s=window_s)
        self.quality = Quality(audio.rate, len(audio.samples), duration_s=audio.duration_s)
        intake = self.intake or Intake(audio.rate, window_s)
        window = self._window(audio.samples, round(start_s * audio.rate), intake)
        if window is None:
            raise UnusableAudioError(self._why_empty())
        return window

    def _window(self, raw: Array, start: int, intake: Intake) -> Window | None:
        quality, rate = self.quality, self.quality.rate
        if raw.shape[1] < limits.SHORTEST_CLIP_S * rate:
            return None
        live = live_channels(raw)
        wanted = raw[intake.channels[0]] if intake.channels[0] < len(raw) else raw[0]
        if not np.abs(wanted).max() < _LOUDEST_SAMPLE:
            raise UnusableAudioError(
                "The samples include NaN, infinite or impossible values. Export the file again."
            )
        if not live:
            self._note_dropout(start / rate, (start + raw.shape[1]) / rate)
            return None
        quality.live_channels = live
        rows = list(intake.channels if self.intake else machine_channels(raw)[:1])
        if intake.channel_is_chosen and rows[0] < len(raw) and np.ptp(wanted):
            live = (*live, rows[0])
        if not set(rows) <= set(live):
            rows = [rows[0] if rows[0] in live else machine_channels(raw)[0]]
        quality.channel = rows[0]
        samples = raw[rows]
        unwanted = self._unwanted(samples[0], start)
        heard_s = (len(unwanted) - np.count_nonzero(unwanted)) / rate
        if heard_s < limits.SHORTEST_CLIP_S:
            return None
        clipped = count_clipped(samples[0][~unwanted] if unwanted.any() else samples[0])
        if unwanted.any():
            samples = cover(samples, unwanted, rate)
        samples = without_offset(samples, rate)
        pulses_hz = (tacho_hz(raw[row], rate) for row in range(len(raw)) if row not in live)
        return Window(
            resample(samples, rate, intake.rate),
            start / rate,
            float(heard_s),
            clipped / raw.shape[1],
            next((60 * hz for hz in pulses_hz if hz), None),
            above_band(samples[0], rate, intake.rate / 2) if rate > intake.rate else AboveBand(),
        )

    def _unwanted(self, samples: Array, start: int) -> Array:
        rate = self.quality.rate
        unwanted = np.zeros(len(samples), bool)
        for first, last in find_dropouts(samples, rate):
            unwanted[first:last] = True
            is_padding = start + first == 0 or last == len(samples)
            if not is_padding or last - first > _PADDING_S * rate:
                self._note_dropout((start + first) / rate, (start + last) / rate)
        for stretch in self.exclude:
            first, last = (max(0, round(seconds * rate) - start) for seconds in stretch)
            unwanted[first:last] = True
        return unwanted

    def _note_dropout(self, start_s: float, end_s: float) -> None:
        dropouts = self.quality.dropouts
        if dropouts and start_s <= dropouts[-1][1]:
            dropouts[-1] = (dropouts[-1][0], max(end_s, dropouts[-1][1]))
        else:
            dropouts.append((start_s, end_s))

    def _why_empty(self) -> str:
        quality = self.quality
        if quality.duration_s < limits.SHORTEST_CLIP_S:
            cause = "The file is cut short: it" if quality.file_notes else "The recording"
            return (
                f"{cause} lasts {quality.duration_s:.2f} s, which is too short. "
                f"Record at least {limits.SHORTEST_CLIP_S} s; 10 s is best."
            )
        if self.exclude and quality.live_channels:
            return "Too little sound is left outside the excluded stretches. Exclude less."
        return (
            "The recording is digital silence or a constant value. "
            "Check that the microphone is connected and not muted."
        )


def inspect(source: Source) -> Quality:
    """Reads a recording through. Raises UnusableAudioError if no model could judge it."""
    reader = WindowReader(source)
    for _ in reader:
        pass
    return reader.quality


def _checked(exclude: Sequence[Stretch]) -> list[Stretch]:
    with suppress(TypeError, ValueError):
        stretches = [(float(start), float(end)) for start, end in exclude]
        if all(0 <= start <= end < math.inf for start, end in stretches):
            return stretches
    raise AsdError(f"exclude takes a list of (start, end) in seconds, not {exclude!r}.")


def _cut(blocks: Iterable[Array], size: int, slack: int) -> Iterator[tuple[int, Array]]:
    """Back-to-back windows and their starts. The last one ends with the sound, so may overlap."""
    pending: list[Array] = []
    previous: list[Array] = []
    held = start = 0
    for block in blocks:
        pending.append(block)
        held += block.shape[1]
        if held < size:
            continue
        joined = np.concatenate(pending, axis=1) if len(pending) > 1 else block
        while joined.shape[1] >= size:
            previous, joined = [np.ascontiguousarray(joined[:, :size])], joined[:, size:]
            yield start, previous[0]
            start += size
        pending, held = [joined], joined.shape[1]
    if held > slack or (held and not previous):
        last = np.ascontiguousarray(np.concatenate(previous + pending, axis=1)[:, -size:])
        yield start + held - last.shape[1], last
