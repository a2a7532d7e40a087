"""Reads any recording by its content, in blocks, at its own rate and with all its channels.

libsndfile reads the plain lossless formats, several times faster than FFmpeg does. FFmpeg,
through PyAV, reads the rest, and files that are damaged or whose header gives no length.
"""

import io
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import IO

import numpy as np
import soundfile

from asd_core import limits
from asd_core.arrays import Array
from asd_core.audio.chunks import ChunkedFile, Spans
from asd_core.audio.measurements import read_signal
from asd_core.audio.sound import Audio
from asd_core.audio.sources import DecoderStream, Source
from asd_core.clock import clock
from asd_core.errors import UnusableAudioError

BLOCK_VALUES = 2**20
_PLAIN_MAGIC = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b"fLaC")
_WRONG_SIZE = re.compile(r"(?:data|SSND|Riff size) : (\d+) \(should be (\d+)\)")
"""In libsndfile's log, the only place where it tells that a file is cut short."""
_UNKNOWN_LENGTH = "The file's header does not give its length; all the sound in it was read."
_CUT_SHORT = "The file is cut short or damaged; the sound that it still holds was read."
_LONGER = "The file holds more sound than its header says; all of it was read."
_SAMPLE_BYTES = {"FLOAT": 4, "DOUBLE": 8, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4}
_SAMPLE_BYTES |= dict.fromkeys(("PCM_U8", "PCM_S8", "ULAW", "ALAW"), 1)
_LEAST_SURPLUS_S = 0.05
"""Fewer stray bytes than this are padding or a signature."""


@dataclass
class Decoder:
    rate: int
    channels: int
    duration_s: float | None
    """As the header has it, or None where it does not say."""
    encoding: str
    is_lossy: bool
    """The encoding does not give back the samples that it was given. A-law and μ-law count."""
    _blocks: Iterator[Array]
    notes: list[str] = field(default_factory=list)
    """What was wrong with the file. Complete once `blocks` is exhausted."""

    def blocks(self) -> Iterator[Array]:
        """Float32 (channels, samples)."""
        count = 0
        for block in self._blocks:
            count += block.shape[1]
            self.check_size(count / self.rate)
            yield block

    def check_size(self, duration_s: float) -> None:
        size = duration_s * self.rate * self.channels * 4
        if duration_s > limits.LONGEST_CLIP_S or size > limits.MOST_DECODED_BYTES:
            raise UnusableAudioError(
                f"The recording is past the limit of {limits.LONGEST_CLIP_S // 3600} hours or "
                f"{limits.MOST_DECODED_BYTES // limits.GIB} GiB decoded. Split it into parts."
            )


@contextmanager
def open_decoder(source: Source, *, start_s: float = 0) -> Iterator[Decoder]:
    with source.open() as stream, ExitStack() as stack:
        head = stream.read(4096)
        if not head:
            raise UnusableAudioError("The file is empty. Copy it from the recorder again.")
        if head.startswith(b"PK"):
            raise UnusableAudioError(
                "This is a damaged zip, or a zip under another name. Unpack it and give the folder."
            )
        decoder = (
            _libsndfile(stream, head, stack, start_s)
            or _signal(stream, start_s)
            or _ffmpeg(stream, head, stack, start_s)
        )
        if not limits.LOWEST_RATE <= decoder.rate <= limits.HIGHEST_RATE:
            raise UnusableAudioError(
                f"The sample rate is {decoder.rate:,} Hz. Record at between "
                f"{limits.LOWEST_RATE:,} and {limits.HIGHEST_RATE:,} Hz."
            )
        if not 1 <= decoder.channels <= limits.MOST_CHANNELS:
            raise UnusableAudioError(
                f"The file has {decoder.channels} channels. Save 1 to {limits.MOST_CHANNELS}."
            )
        decoder.check_size(decoder.duration_s or 0)
        yield decoder


def read_audio(source: Source, *, start_s: float = 0, duration_s: float | None = None) -> Audio:
    """A recording, or a stretch of it, as (channels, samples) at its own rate."""
    with open_decoder(source, start_s=start_s) as decoder:
        wanted = None if duration_s is None else round(duration_s * decoder.rate)
        blocks = [np.zeros((decoder.channels, 0), np.float32)]
        count = 0
        for block in decoder.blocks():
            blocks.append(block)
            count += block.shape[1]
            if wanted is not None and count >= wanted:
                break
            if count * decoder.channels * 4 > limits.MOST_BYTES_IN_MEMORY:
                raise UnusableAudioError(
                    f"The recording is over {limits.MOST_BYTES_IN_MEMORY // limits.GIB} GiB "
                    "decoded, too much to hold at once. Choose a stretch of it, or split it."
                )
        return Audio(np.concatenate(blocks, axis=1)[:, :wanted], decoder.rate)


def _sound_file(stream: IO[bytes]) -> soundfile.SoundFile:
    """By descriptor where that works, since libsndfile then reads without calling back."""
    stream.seek(0)
    if os.name == "posix" and isinstance(stream, io.FileIO):
        return soundfile.SoundFile(os.dup(stream.fileno()))
    return soundfile.SoundFile(DecoderStream(stream))


def _libsndfile(stream: IO[bytes], head: bytes, stack: ExitStack, start_s: float) -> Decoder | None:
    if not head.startswith(_PLAIN_MAGIC):
        return None
    # Before the decoder opens it, since the two share one position in the file.
    chunks = ChunkedFile(stream)
    sound, spans = chunks.sound(), chunks.sound_spans()
    # libsndfile refuses a file with a second header in it.
    first = Spans(stream, [(0, spans[0][1])]) if len(spans) > 1 else stream
    try:
        file = stack.enter_context(_sound_file(first))  # type: ignore[arg-type]
    except soundfile.SoundFileError:
        return None
    if not 0 < file.frames < 2**62:
        return None
    encoding = f"{file.format} {file.subtype}"
    is_lossy = not file.subtype.startswith(("PCM", "FLOAT", "DOUBLE", "DWVW"))
    notes = []
    if sound and sound.size == 0xFFFFFFFF:
        notes.append(_UNKNOWN_LENGTH)
    elif any(int(said) > int(held) for said, held in _WRONG_SIZE.findall(file.extra_info)):
        notes.append(_CUT_SHORT)
    surplus = sum(end - start for start, end in spans) / max(sound.size, 1) - 1 if sound else 0
    if surplus * file.frames > _LEAST_SURPLUS_S * file.samplerate:
        if file.subtype not in _SAMPLE_BYTES:
            return _ffmpeg(stream, head, stack, start_s, is_longer=True)
        file = stack.enter_context(_bare_samples(stream, head, spans, file))
        notes = notes or [_LONGER]

    def blocks() -> Iterator[Array]:
        position = start = min(round(start_s * file.samplerate), file.frames)
        for block in _sound_file_blocks(file, start):
            position += block.shape[1]
            yield block
        # libsndfile stops at a damaged frame and at the header's length, and FFmpeg reads on.
        is_early = position < file.frames
        if not is_early and not (file.format == "FLAC" and stream.read(1)):
            return
        rest = _ffmpeg(stream, head, stack, position / file.samplerate)
        if (rest.rate, rest.channels) == (file.samplerate, file.channels):
            for block in rest.blocks():
                notes[:] = [_LONGER]
                yield block
        if is_early:
            notes[:] = rest.notes or [_CUT_SHORT]

    duration_s = file.frames / file.samplerate
    return Decoder(file.samplerate, file.channels, duration_s, encoding, is_lossy, blocks(), notes)


def _bare_samples(
    stream: IO[bytes], head: bytes, spans: list[tuple[int, int]], like: soundfile.SoundFile
) -> soundfile.SoundFile:
    frame = _SAMPLE_BYTES[like.subtype] * like.channels
    whole = [(start, end - (end - start) % frame) for start, end in spans]
    is_big = head.startswith((b"RIFX", b"FORM")) and like.endian != "LITTLE"
    return soundfile.SoundFile(
        DecoderStream(Spans(stream, whole)),  # type: ignore[arg-type]
        samplerate=like.samplerate,
        channels=like.channels,
        subtype=like.subtype,
        endian="BIG" if is_big else "LITTLE",
        format="RAW",
    )


def _sound_file_blocks(file: soundfile.SoundFile, start: int) -> Iterator[Array]:
    """As far as they can be read."""
    # Telephone codecs cannot seek, so they are read from their start.
    position = start if file.seekable() else 0
    while position < file.frames:
        wanted = min(BLOCK_VALUES // file.channels, file.frames - position)
        try:
            if file.seekable() and position != file.tell():
                file.seek(position)
            block = file.read(wanted, "float32", always_2d=True)
        except soundfile.SoundFileError:
            return
        if len(kept := block[max(0, start - position) :]):
            yield kept.T
        if len(block) < wanted:
            return
        position += wanted


def _signal(stream: IO[bytes], start_s: float) -> Decoder | None:
    if not (audio := read_signal(stream)):
        return None
    channels, length = audio.samples.shape
    step = max(1, BLOCK_VALUES // channels)
    starts = range(round(start_s * audio.rate), length, step)
    blocks = (audio.samples[:, start : start + step] for start in starts)
    return Decoder(audio.rate, channels, audio.duration_s, "measured values", False, blocks)


def _ffmpeg(
    stream: IO[bytes], head: bytes, stack: ExitStack, start_s: float, *, is_longer: bool = False
) -> Decoder:
    from asd_core.audio.ffmpeg import open_track

    sound = ChunkedFile(stream).sound()
    stream.seek(0)
    track = stack.enter_context(open_track(stream, ignore_length=is_longer))
    unknown = head.startswith(b"fLaC") and track.duration_s is None
    notes = [_UNKNOWN_LENGTH] if unknown or (sound and not sound.size) else [_LONGER] * is_longer

    def blocks() -> Iterator[Array]:
        skip = round(start_s * track.rate)
        for block in track.blocks():
            if skip < block.shape[1]:
                yield block[:, skip:]
            skip = max(0, skip - block.shape[1])
        if holes := track.holes_s:
            where = f"in {len(holes)} places, from" if len(holes) > 1 else "at"
            notes.append(f"The file is damaged {where} {clock(holes[0])}; the rest was read.")
        if track.ends_damaged:
            notes.append(_CUT_SHORT)

    duration_s = None if notes else track.duration_s
    return Decoder(
        track.rate, track.channels, duration_s, track.codec, track.is_lossy, blocks(), notes
    )
