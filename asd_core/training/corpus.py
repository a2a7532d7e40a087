"""Reads the healthy recordings once, and decides how the model will hear them."""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath

import numpy as np

from asd_core.arrays import Array, Arrays, spread_evenly
from asd_core.audio.channels import machine_channels, why_passed_over
from asd_core.audio.decode import open_decoder, read_audio
from asd_core.audio.quality import Quality
from asd_core.audio.sources import Source
from asd_core.audio.windows import LONGEST_WINDOW_S, NEARLY_FULL, Intake, Stretch, WindowReader
from asd_core.batch.parallel import parallel_map
from asd_core.errors import AsdError, UnusableAudioError
from asd_core.features.views import ViewRecipe, compute_views
from asd_core.metadata.facts import ClipFacts
from asd_core.model.records import TrainingClip
from asd_core.progress import Progress

_HIGHEST_MODEL_RATE = 192_000
_KEPT_BYTES = 320 * 2**20
_CLIPS_TO_CHOOSE_CHANNELS = 9
_CHANNEL_TRIAL_S = 5


@dataclass(frozen=True)
class HealthyRecording:
    """One recording to learn from, and all that is known of it."""

    source: Source
    facts: ClipFacts = field(default_factory=ClipFacts)
    exclude: Sequence[Stretch] = ()
    kept: bool = False
    """The user vouches for it, however it sounds."""


@dataclass
class HealthyClip:
    source: Source
    record: TrainingClip
    quality: Quality = field(default_factory=Quality)
    facts: ClipFacts = field(default_factory=ClipFacts)
    exclude: Sequence[Stretch] = ()
    at_rest_s: float = 0
    """How much of it was left out because the machine seemed stopped."""

    def leave_out(self, reason: str) -> None:
        self.record = replace(self.record, left_out=reason)

    def set_aside(self, reason: str) -> None:
        """Leaves it out until the user puts it back."""
        remedy = "so it was set aside. Listen to it, and put it back if the machine was healthy."
        self.record = replace(self.record, left_out=f"{reason}, {remedy}", set_aside=True)


@dataclass
class HealthyWindow:
    clip: int
    start_s: float
    views: Arrays
    has_all_channels: bool
    samples: Array | None
    """Kept while they fit in memory."""
    rpm: float | None = None
    group: str = ""
    """Windows of one group are held out together."""
    sitting: str = ""
    """The same, or wider where there are too few such to hold them out."""


@dataclass
class Corpus:
    intake: Intake
    recipe: ViewRecipe
    clips: list[HealthyClip]
    windows: list[HealthyWindow]

    def samples(self, window: HealthyWindow) -> Array:
        if window.samples is not None:
            return window.samples
        clip = self.clips[window.clip]
        reader = WindowReader(clip.source, self.intake, exclude=clip.exclude)
        return reader.window_at(window.start_s).samples

    def thinned(self, windows: Sequence[HealthyWindow], most: int) -> list[Array]:
        size = 4 * len(self.intake.channels) * self.intake.rate * self.intake.window_s
        chosen = spread_evenly(len(windows), min(most, max(4, int(_KEPT_BYTES / size))))
        return [self.samples(windows[index]) for index in chosen]

    def drop_left_out(self) -> None:
        self.windows = [w for w in self.windows if not self.clips[w.clip].record.left_out]


def read_corpus(
    healthy: Sequence[HealthyRecording],
    channel: int | None,
    progress: Progress,
    *,
    whole: bool = False,
) -> Corpus:
    """`channel` is the user's choice, counted from 1. With `whole`, each clip is one window."""
    clips = list(parallel_map(_survey, healthy))
    intake = _choose_intake(clips, channel)
    if whole:
        longest_s = max(clip.quality.duration_s for clip in clips)
        intake = replace(intake, window_s=longest_s or intake.window_s)
    corpus = Corpus(intake, ViewRecipe(), clips, [])
    size = sum(c.quality.duration_s for c in clips) * 4 * intake.rate * len(intake.channels)

    def read(index: int) -> list[HealthyWindow]:
        return _read_clip(corpus, index, keep_samples=size < _KEPT_BYTES, whole=whole)

    first_with: dict[str, str] = {}
    for index, windows in enumerate(parallel_map(read, range(len(clips)))):
        record = clips[index].record
        if windows and record.fingerprint in first_with and not whole:
            original = first_with[record.fingerprint]
            clips[index].leave_out(f"It is the same sound as {original}, which counts once.")
        elif windows:
            first_with[record.fingerprint] = record.name
            corpus.windows += windows
        progress((index + 1) / len(clips), "Reading the healthy recordings")
    return corpus


def extra_windows(sources: Iterable[Source], intake: Intake, unread: list[str]) -> Iterator[Array]:
    """Windows of recordings that support training. Those that cannot be used go in `unread`."""
    for source in sources:
        try:
            yield from (window.samples for window in WindowReader(source, intake))
        except UnusableAudioError as error:
            unread.append(f"{bare_name(source)} was left out. {error}")


def bare_name(source: Source) -> str:
    # The Windows flavour splits on either kind of slash.
    return PureWindowsPath(source.name).name


def _survey(given: HealthyRecording) -> HealthyClip:
    source = given.source
    record = TrainingClip(bare_name(source), "", domain=given.facts.domain, kept=given.kept)
    clip = HealthyClip(source, record, facts=given.facts, exclude=given.exclude)
    try:
        clip.record = replace(clip.record, content_hash=source.content_hash())
        with open_decoder(source) as decoder:
            duration_s = (
                decoder.duration_s or sum(b.shape[1] for b in decoder.blocks()) / decoder.rate
            )
            clip.quality = Quality(
                decoder.rate,
                decoder.channels,
                decoder.encoding,
                duration_s,
                is_lossy=decoder.is_lossy,
            )
    except UnusableAudioError as error:
        clip.leave_out(str(error))
    return clip


def _choose_intake(clips: Sequence[HealthyClip], channel: int | None) -> Intake:
    """What most of the clips support, so that one stray file costs no bandwidth or length."""
    readable = [clip for clip in clips if not clip.record.left_out]
    if not readable:
        return Intake(16_000, LONGEST_WINDOW_S)
    rates = sorted(clip.quality.rate for clip in readable)
    rate = min(rates[len(rates) // 4], _HIGHEST_MODEL_RATE)
    durations = np.sort([min(clip.quality.duration_s, LONGEST_WINDOW_S) for clip in readable])
    usable = len(durations) - np.searchsorted(durations, NEARLY_FULL * durations)
    enough = usable >= min(3, len(durations))
    best = durations[np.argmax(np.where(enough, usable * np.sqrt(durations), 0))]
    kept = durations[(durations >= NEARLY_FULL * best) & (durations <= best)]
    window_s = max(round(float(statistics.median_low(kept)), 3), 0.5)
    fidelity = statistics.mode(clip.quality.fidelity for clip in readable)
    channels, reason = _choose_channels(readable, channel)
    return Intake(rate, window_s, channels, fidelity, reason, channel is not None)


def _choose_channels(
    clips: Sequence[HealthyClip], chosen: int | None
) -> tuple[tuple[int, ...], str]:
    """The channels that most of the clips have the machine on, and why not the others."""
    count = statistics.mode(clip.quality.channels for clip in clips)
    if chosen is not None and chosen not in range(1, count + 1):
        have = "one channel" if count == 1 else f"channels 1 to {count}"
        raise AsdError(f"There is no channel {chosen}: the healthy recordings have {have}.")
    heard: list[tuple[tuple[int, ...], Array]] = []
    for index in spread_evenly(len(clips), _CLIPS_TO_CHOOSE_CHANNELS) if count > 1 else ():
        with suppress(UnusableAudioError):
            samples = read_audio(clips[index].source, duration_s=_CHANNEL_TRIAL_S).samples
            if samples.shape[1] and (channels := machine_channels(samples)):
                heard.append((channels, samples))
    channels = statistics.mode(each for each, _ in heard) if heard else (0,)
    if chosen is not None:
        return tuple(dict.fromkeys((chosen - 1, *channels))), ""
    samples = dict(heard).get(channels, np.zeros((0, 0)))
    passed = (row for row in range(len(samples)) if row not in channels or row < channels[0])
    return channels, " ".join(f"Channel {r + 1} {why_passed_over(samples, r)}." for r in passed)


def _read_clip(
    corpus: Corpus, index: int, *, keep_samples: bool, whole: bool
) -> list[HealthyWindow]:
    clip, intake = corpus.clips[index], corpus.intake
    if clip.record.left_out:
        return []
    reader = WindowReader(clip.source, intake, exclude=clip.exclude)
    least_s = 0 if whole else intake.window_s * (0.5 if clip.exclude else NEARLY_FULL)
    try:
        windows = [
            HealthyWindow(
                index,
                window.start_s,
                compute_views(window.mono, intake.rate, corpus.recipe),
                len(window.samples) == len(intake.channels),
                window.samples if keep_samples else None,
                clip.facts.rpm or window.rpm,
            )
            for window in reader
            if window.heard_s >= least_s
        ]
    except UnusableAudioError as error:
        clip.leave_out(str(error))
        return []
    clip.quality = reader.quality
    clip.record = replace(clip.record, fingerprint=reader.quality.fingerprint)
    if clip.quality.rate < 0.9 * intake.rate:
        clip.leave_out(
            f"Its sample rate is {clip.quality.rate:,} Hz, below the others' {intake.rate:,} Hz."
        )
    elif not windows:
        clip.leave_out(f"It holds much less sound than the others' {intake.window_s:g} s.")
    return [] if clip.record.left_out else windows
