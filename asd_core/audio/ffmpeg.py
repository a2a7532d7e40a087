"""The sound track of a compressed file or a video, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO

import av
import numpy as np

from asd_core.arrays import Array
from asd_core.audio.sources import DecoderStream
from asd_core.errors import UnusableAudioError

_FRAMES_A_BLOCK = 64
# Playlist formats stay out: they can name other files and URLs.
_MEDIA_FORMATS = "wav,w64,aiff,caf,au,flac,wv,mp3,aac,ogg,mov,matroska,amr,asf,avi,"
_MEDIA_FORMATS += "mpegts,mpeg,flv,ac3,eac3,ape,tta"
_MOST_BAD_READS = 100
_MOST_STRAY_FRAMES = 8
_LEAST_HOLE_S = 0.2
"""Shorter jumps in time are how live recordings are stamped, unless a packet failed."""
_LONGEST_FILLED_S = 30
_SPOILED_AFTER = 2
"""A lossy frame is built on those before it."""


class Track:
    def __init__(self, container: av.container.InputContainer) -> None:
        if not container.streams.audio:
            raise UnusableAudioError("The file has no sound track. Record with the microphone on.")
        self._container = container
        self._stream = stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise UnusableAudioError("The sound's encoding is unknown. Export it as WAV or FLAC.")
        self.rate, self.channels = stream.rate, stream.channels
        codec = stream.codec_context.codec
        self.codec, self.is_lossy = codec.canonical_name, codec.lossy and not codec.lossless
        self.duration_s = None
        if stream.duration and stream.time_base:
            self.duration_s = float(stream.duration * stream.time_base)
        # A tag in an old code page comes with surrogates, which nothing can print or store.
        self.tags = {
            name.lower(): value.encode(errors="ignore").decode()
            for name, value in container.metadata.items()
        }
        self.holes_s: list[float] = []
        """Where damage was read past. It comes out as digital silence, which is never scored."""
        self.ends_damaged = False
        if not self.is_lossy:
            # Lossy encoders write wrong checksums too often for a frame to be dropped for one.
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
        self._converter = av.AudioResampler(format="flt")

    def blocks(self) -> Iterator[Array]:
        pieces = self._pieces()
        while some := list(islice(pieces, _FRAMES_A_BLOCK)):
            yield np.concatenate(some, axis=1)

    def _pieces(self) -> Iterator[Array]:
        """A frame behind, since in a lossy file the frame before the damage may share in it."""
        held = np.zeros((self.channels, 0), np.float32)
        # FLAC numbers its samples, and its parser drops a bad frame without a word.
        least_hole_s = 0.001 if self._container.format.name == "flac" else _LEAST_HOLE_S
        due_s: float | None = None
        count = spoiled = 0
        for frame in self._frames():
            if frame is None:
                self.ends_damaged = True
                continue
            lost_s = 0.0 if due_s is None or frame.time is None else frame.time - due_s
            if count and (self.ends_damaged or lost_s > least_hole_s):
                if not self.holes_s or count / self.rate > self.holes_s[-1] + 1:
                    self.holes_s.append(count / self.rate)
                lost = round(lost_s * self.rate) if 0 < lost_s < _LONGEST_FILLED_S else 0
                # Always some silence, or the join would be heard as a click.
                hole = np.zeros((self.channels, lost or frame.samples), np.float32)
                yield held * (not self.is_lossy)
                held, count, spoiled = hole, count + hole.shape[1], _SPOILED_AFTER * self.is_lossy
            self.ends_damaged = False
            yield held
            held = self._as_float(frame) * (not spoiled)
            count, spoiled = count + frame.samples, max(0, spoiled - 1)
            start_s = due_s if frame.time is None else frame.time
            due_s = None if start_s is None else start_s + frame.samples / self.rate
        yield held

    def _frames(self) -> Iterator[av.AudioFrame | None]:
        """None for what could not be decoded."""
        strays = 0
        for packet in self._packets():
            try:
                is_lost = packet is None or (packet.is_corrupt and self.is_lossy)
                frames = None if is_lost else self._stream.decode(packet)
            except av.FFmpegError:
                frames = None
            if frames is None:
                yield None
            for frame in frames or ():
                fits = (frame.sample_rate, frame.layout.nb_channels) == (self.rate, self.channels)
                strays = 0 if fits else strays + 1
                if strays > _MOST_STRAY_FRAMES:
                    raise UnusableAudioError(
                        "The rate or the channels change within the file. Export it as one WAV."
                    )
                yield frame if fits else None

    def _packets(self) -> Iterator["av.Packet[av.AudioStream] | None"]:
        for _ in range(_MOST_BAD_READS):
            try:
                yield from self._container.demux(self._stream)
                return
            except av.FFmpegError:
                yield None

    def _as_float(self, frame: av.AudioFrame) -> Array:
        # Interleaved, since PyAV miscounts the planes of frames with eight channels or more.
        pieces = [each.to_ndarray() for each in self._converter.resample(frame)]
        return np.concatenate(pieces, axis=1).reshape(-1, self.channels).T


@contextmanager
def open_track(
    stream: IO[bytes], *, for_tags: bool = False, ignore_length: bool = False
) -> Iterator[Track]:
    # Searching a WAV's samples for a compressed stream takes 15 times as long as its header.
    haste = {"max_probe_packets": "1"} if for_tags else {}
    length = {"ignore_length": "1"} if ignore_length else {}
    try:
        container = av.open(
            DecoderStream(stream),
            "r",
            container_options={"format_whitelist": _MEDIA_FORMATS, **haste, **length},
        )
    except av.FFmpegError as error:
        raise UnusableAudioError(
            "This is not a sound file, or its header is damaged. Export it again as WAV or FLAC."
        ) from error
    with container:
        yield Track(container)
