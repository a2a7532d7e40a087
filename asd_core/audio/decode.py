"""Reads any recording by its content, in blocks, at its own rate and with all its channels.

libsndfile reads the plain lossless formats, several times faster than FFmpeg does. FFmpeg,
through PyAV, reads the rest, and files whose header does not know their length.
"""

import io
import os
import re
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import IO

import numpy as np
import soundfile

from asd_core import limits
from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.audio.sources import DecoderStream, Source
from asd_core.errors import UnusableAudioError

BLOCK_VALUES = 2**20
_LOSSLESS_MAGIC = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b"fLaC")
_WRONG_SIZE = re.compile(r"(?:data|SSND|Riff size) : (\d+) \(should be (\d+)\)")
"""In libsndfile's log, the only place where it tells that a file is cut short."""
_UNKNOWN_LENGTH = "The file's header does not give its length; all the sound in it was read."
_CUT_SHORT = "The file is cut short or damaged; the sound that it still holds was read."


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
        stream.seek(0)
        decoder = _lossless(stream, head, stack, start_s) or _ffmpeg(stream, head, stack, start_s)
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


def _declared_wav_bytes(head: bytes) -> int | None:
    """The size that a WAV's header gives its sound. Neither library tells when there is none."""
    position = 12
    while head.startswith(b"RIFF") and position + 8 <= len(head):
        name, size = struct.unpack_from("<4sI", head, position)
        if name == b"data":
            return int(size)
        position += 8 + size + size % 2
    return None


def _sound_file(stream: IO[bytes]) -> soundfile.SoundFile:
    """By descriptor where that works, since libsndfile then reads without calling back."""
    if os.name == "posix" and isinstance(stream, io.FileIO):
        return soundfile.SoundFile(os.dup(stream.fileno()))
    return soundfile.SoundFile(DecoderStream(stream))


def _lossless(stream: IO[bytes], head: bytes, stack: ExitStack, start_s: float) -> Decoder | None:
    if not head.startswith(_LOSSLESS_MAGIC):
        return None
    try:
        file = stack.enter_context(_sound_file(stream))
    except soundfile.SoundFileError:
        return None
    if not 0 < file.frames < 2**62:
        return None
    notes = []
    if _declared_wav_bytes(head) == 0xFFFFFFFF:
        notes.append(_UNKNOWN_LENGTH)
    elif any(int(said) > int(held) for said, held in _WRONG_SIZE.findall(file.extra_info)):
        notes.append(_CUT_SHORT)

    def blocks() -> Iterator[Array]:
        position = min(round(start_s * file.samplerate), file.frames)
        while position < file.frames:
            wanted = min(BLOCK_VALUES // file.channels, file.frames - position)
            # A failed read keeps what it decoded but not the count, which the marks recover.
            block = np.full((wanted, file.channels), np.inf, np.float32)
            try:
                if position != file.tell():
                    file.seek(position)
                count = len(file.read(out=block))
            except soundfile.SoundFileError:
                count = int(np.count_nonzero(block[:, -1] != np.inf))
            if count:
                yield block[:count].T
            if count < wanted:
                notes[:] = [_CUT_SHORT]
                return
            position += count

    duration_s = file.frames / file.samplerate
    encoding = f"{file.format} {file.subtype}"
    is_lossy = not file.subtype.startswith(("PCM", "FLOAT", "DOUBLE"))
    return Decoder(file.samplerate, file.channels, duration_s, encoding, is_lossy, blocks(), notes)


def _ffmpeg(stream: IO[bytes], head: bytes, stack: ExitStack, start_s: float) -> Decoder:
    from asd_core.audio.ffmpeg import open_track

    stream.seek(0)
    track = stack.enter_context(open_track(stream))
    unknown = head.startswith(b"fLaC") and track.duration_s is None
    notes = [_UNKNOWN_LENGTH] if unknown or _declared_wav_bytes(head) == 0 else []

    def blocks() -> Iterator[Array]:
        skip = round(start_s * track.rate)
        for block in track.blocks():
            if skip < block.shape[1]:
                yield block[:, skip:]
            skip = max(0, skip - block.shape[1])
        if track.damaged:
            notes.append(_CUT_SHORT)

    duration_s = None if notes else track.duration_s
    return Decoder(
        track.rate, track.channels, duration_s, track.codec, track.is_lossy, blocks(), notes
    )
