"""What the Spectrogram page shows: a stretch of one or two recordings, zoomed and measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import plotly.graph_objects as go

from asd_core.audio.decode import read_audio
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.explain.fault_frequencies import FaultFrequency
from asd_core.explain.orders import Tracked
from asd_core.explain.sentences import hertz
from asd_core.explain.signals import POINTS_A_BIN, envelope_spectrum, mean_spectrum
from asd_core.features.views import ViewRecipe
from asd_core.figures import signals
from asd_core.figures.frequency_axis import FrequencyAxis, Scale
from asd_core.figures.marks import mark_frequencies
from asd_core.figures.spectrogram import Spectrogram, shared_range, spectrogram, spectrogram_figure

LONGEST_STRETCH_S = 60.0
_SHORTEST_STRETCH_S = 0.01
_NARROWEST_BAND_HZ = 10.0
_DIFFERENCE_DB = 24
_SPECTRUM_BINS = 4000
_SIZE = {"rows": 320, "columns": 1000}
_HEIGHT = 460


@dataclass(frozen=True)
class Zoom:
    start_s: float
    end_s: float
    low_hz: float
    high_hz: float

    def within(self, duration_s: float, rate: int) -> "Zoom":
        """The nearest zoom that lies in the recording and is neither empty nor too long."""
        start_s, end_s = _ordered(self.start_s, self.end_s, duration_s, _SHORTEST_STRETCH_S)
        low_hz, high_hz = _ordered(self.low_hz, self.high_hz, rate / 2, _NARROWEST_BAND_HZ)
        return Zoom(start_s, min(end_s, start_s + LONGEST_STRETCH_S), low_hz, high_hz)

    def edited(self, typed: "Zoom", duration_s: float, rate: int) -> "Zoom":
        """What was typed holds, and the other end gives way where it must."""
        times = _given_way(
            (self.start_s, self.end_s), (typed.start_s, typed.end_s), duration_s, LONGEST_STRETCH_S
        )
        band = _given_way(
            (self.low_hz, self.high_hz), (typed.low_hz, typed.high_hz), rate / 2, rate / 2
        )
        return Zoom(*times, *band).within(duration_s, rate)


def _given_way(
    was: tuple[float, float], typed: tuple[float, float], top: float, widest: float
) -> tuple[float, float]:
    (low, high), width = (min(end, top) for end in typed), was[1] - was[0]
    if low == top:
        return top - width, top
    if typed[0] == was[0]:
        return high - width if high <= low else max(low, high - widest), high
    return low, low + width if typed[1] == was[1] and high <= low else high


def _ordered(one: float, other: float, top: float, least: float) -> tuple[float, float]:
    low = float(np.clip(min(one, other), 0, top - least))
    return low, float(np.clip(max(one, other), low + least, top))


def read_stretch(source: Source, start_s: float, end_s: float, channel: int) -> Audio:
    """Mono, reading no more than the stretch. A recording without that channel gives its first."""
    audio = read_audio(source, start_s=start_s, duration_s=end_s - start_s)
    samples = audio.samples[channel if channel < len(audio.samples) else 0]
    return Audio(np.nan_to_num(samples, posinf=0, neginf=0), audio.rate)


@dataclass(frozen=True)
class Turning:
    rpm: float
    """The mean over the stretch."""
    tracked: Tracked


@dataclass(frozen=True)
class Inspection:
    sounds: Mapping[str, Audio]
    """One or two, by name, each the zoom's stretch."""
    zoom: Zoom
    scale: Scale
    marks: Sequence[FaultFrequency] = ()
    turning: Mapping[str, Turning] | None = None
    """Of each sound, to show them in orders. All are then brought to the first one's mean speed."""

    @property
    def shaft_hz(self) -> float | None:
        return next(iter(self.turning.values())).rpm / 60 if self.turning else None

    @property
    def axis(self) -> FrequencyAxis:
        return FrequencyAxis(self.zoom.low_hz, self.zoom.high_hz, self.scale, self.shaft_hz)

    def spectrograms(self, window_s: float, range_db: float, show: str = "side") -> go.Figure:
        """Two sounds `show` as "side" by side, or as a difference by "moment" or from "average"."""
        zoom, panels = self.zoom, len(self.sounds) if show == "side" else 1
        pictures = [
            self._picture(name, window_s, _SIZE["columns"] // panels) for name in self.sounds
        ]
        titles = list(self.sounds) if len(pictures) > 1 else []
        db_range, is_difference = shared_range(pictures, range_db), len(pictures) > panels
        if is_difference:
            change = signals.difference(pictures[0], pictures[1], from_average=show == "average")
            titles = ["Orange: this clip is louder. Blue: it is quieter."]
            rates = {audio.rate for audio in self._analysed.values()}
            if len(rates) > 1 and (shared_hz := ViewRecipe().top_hz(min(rates))) < zoom.high_hz:
                unshared = change.axis.edges_hz(len(change.db))[1:, None] > shared_hz
                change = replace(change, db=np.where(unshared, np.nan, change.db))
                top = (
                    f"order {shared_hz / self.shaft_hz:.0f}" if self.shaft_hz else hertz(shared_hz)
                )
                titles[0] += f" Blank above {top}, which only one of them reaches."
            pictures = [change]
            db_range = (-_DIFFERENCE_DB, _DIFFERENCE_DB)
        figure = spectrogram_figure(
            pictures, titles, db_range=db_range, difference=is_difference, height=_HEIGHT
        )
        mark_frequencies(figure, self.marks, pictures[0].axis, on="y")
        return signals.selectable(figure, pictures)

    def waveform(self) -> go.Figure:
        return signals.waveform_figure(self.sounds, self.zoom.start_s)

    def spectrum(self) -> go.Figure:
        """The narrower the zoom, the finer the resolution. Both sounds get the same."""
        shortest_s = min(audio.duration_s for audio in self._analysed.values())
        wanted_hz = (self.zoom.high_hz - self.zoom.low_hz) / _SPECTRUM_BINS
        resolution_hz = max(wanted_hz, 2 / shortest_s)
        spectra = {name: mean_spectrum(a, resolution_hz) for name, a in self._analysed.items()}
        bin_hz = POINTS_A_BIN * float(next(iter(spectra.values())).hz[1])
        return signals.spectrum_figure(spectra, self.axis, bin_hz, self.marks)

    def envelope_spectrum(self, top_hz: float) -> go.Figure:
        spectra = {
            name: envelope_spectrum(audio, self.zoom.low_hz, self.zoom.high_hz)
            for name, audio in self._analysed.items()
            if self.zoom.low_hz < audio.rate / 2
        }
        axis = FrequencyAxis(0, top_hz, "linear", self.shaft_hz)
        return signals.envelope_figure(spectra, axis, self.marks)

    @property
    def _analysed(self) -> Mapping[str, Audio]:
        if not (self.turning and self.shaft_hz):
            return self.sounds
        # Calling its rate another plays a sound at another speed.
        return {
            name: Audio(heard.samples, round(heard.rate * 60 * self.shaft_hz / each.rpm))
            for name, each in self.turning.items()
            for heard in [each.tracked.audio]
        }

    def _picture(self, name: str, window_s: float, columns: int) -> Spectrogram:
        zoom, analysed = self.zoom, self._analysed
        picture = spectrogram(
            analysed[name].resampled(next(iter(analysed.values())).rate),
            start_s=zoom.start_s,
            scale=self.scale,
            window_s=min(window_s, zoom.end_s - zoom.start_s),
            low_hz=zoom.low_hz,
            high_hz=zoom.high_hz,
            rows=_SIZE["rows"],
            columns=columns,
        )
        if not self.turning:
            return picture
        # Its columns are even in shaft angle, and are put back on the clock.
        count = picture.db.shape[1]
        turned = self.turning[name].tracked.turned((np.arange(count) + 0.5) / count)
        end_s = zoom.start_s + self.sounds[name].duration_s
        return Spectrogram(
            picture.db[:, (turned * count).astype(int)], zoom.start_s, end_s, self.axis
        )
