"""The sound track of a compressed file or a video, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import av
import numpy as np

from asd_core.arrays import Array
from asd_core.audio.sources import DecoderStream
from asd_core.errors import UnusableAudioError

_FRAMES_A_BLOCK = 64
# Playlist formats stay out: they can name other files and URLs.
_MEDIA_FORMATS = "wav,w64,aiff,caf,au,flac,wv,mp3,aac,ogg,mov,matroska,amr,asf,avi"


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
        self.damaged = False
        self._converter = av.AudioResampler(format="flt")

    def blocks(self) -> Iterator[Array]:
        pending: list[Array] = []
        try:
            for frame in self._container.decode(self._stream):
                if (frame.sample_rate, frame.layout.nb_channels) != (self.rate, self.channels):
                    raise UnusableAudioError(
                        "The rate or the channels change within the file. Export it as one WAV."
                    )
                pending.append(self._as_float(frame))
                if len(pending) == _FRAMES_A_BLOCK:
                    yield np.concatenate(pending, axis=1)
                    pending = []
        except av.FFmpegError:
            self.damaged = True
        if pending:
            yield np.concatenate(pending, axis=1)

    def _as_float(self, frame: av.AudioFrame) -> Array:
        # Interleaved, since PyAV miscounts the planes of frames with eight channels or more.
        pieces = [each.to_ndarray() for each in self._converter.resample(frame)]
        return np.concatenate(pieces, axis=1).reshape(-1, self.channels).T


@contextmanager
def open_track(stream: IO[bytes], *, for_tags: bool = False) -> Iterator[Track]:
    # Searching a WAV's samples for a compressed stream takes 15 times as long as its header.
    haste = {"max_probe_packets": "1"} if for_tags else {}
    try:
        container = av.open(
            DecoderStream(stream),
            "r",
            container_options={"format_whitelist": _MEDIA_FORMATS, **haste},
        )
    except av.FFmpegError as error:
        raise UnusableAudioError(
            "This is not a sound file, or its header is damaged. Export it again as WAV or FLAC."
        ) from error
    with container:
        yield Track(container)
