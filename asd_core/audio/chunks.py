"""The chunks of a WAV or AIFF file, for what neither decoder tells: tags, and wrong lengths."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Literal

from asd_core.errors import UnusableAudioError

_ORDERS: dict[bytes, Literal["little", "big"]] = {
    b"RIFF": "little",
    b"RF64": "little",
    b"riff": "little",
    b"RIFX": "big",
    b"FORM": "big",
}
_NAME = re.compile(rb"[ -~]{4}")
_KNOWN_NAME = re.compile(rb"LIST|list|[iI][dD]3 |guan|bext|iXML|cue |JUNK|junk|_PMX|ANNO|MARK")
_APPENDED_TAG = re.compile(rb"\0?(?:ID3[\x02-\x04]|TAG|APETAGEX)")
_MOST_CHUNKS = 10_000
_BLOCK_BYTES = 2**16


@dataclass(frozen=True)
class Chunk:
    name: bytes
    start: int
    """Of its content."""
    size: int
    next: int


class ChunkedFile:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._size = stream, stream.seek(0, io.SEEK_END)
        self._magic = self._read(0, 4)
        self._is_w64 = self._magic == b"riff"

    def contents(self, *names: bytes) -> list[tuple[bytes, bytes]]:
        """The start of each of these chunks that there is."""
        found = (chunk for chunk in self._chunks() if chunk.name in names)
        return [(each.name, self._read(each.start, min(each.size, _BLOCK_BYTES))) for each in found]

    def sound(self) -> Chunk | None:
        return next((each for each in self._chunks() if each.name in (b"data", b"SSND")), None)

    def sound_spans(self) -> list[tuple[int, int]]:
        """Where the samples lie, as starts and ends: more than one if files were joined.

        A recorder that loses power leaves the length that it last wrote, and sound beyond it.
        """
        if not (sound := self.sound()):
            return []
        skipped = 8 + self._number(sound.start, 4) if sound.name == b"SSND" else 0
        spans, position = [(sound.start + skipped, sound.start + sound.size)], sound.next
        for chunk in self._chunks(position):
            if chunk.start + chunk.size > self._size and chunk.name not in (b"RIFF", b"data"):
                is_cut_tag = _KNOWN_NAME.match(chunk.name)
                position = self._size if is_cut_tag else position
                break
            if chunk.name == b"data":
                spans.append((chunk.start, min(chunk.start + chunk.size, self._size)))
            if chunk.name == b"fmt " and not self._is_first_format(chunk):
                raise UnusableAudioError("It joins files of different formats. Split it.")
            position = chunk.next
        end = self._start_of_closing_tags(position)
        if position < end and self._holds_samples(position, end):
            follows_on = position - spans[-1][1] < 8
            spans.append((spans.pop()[0] if follows_on else position, end))
        return spans

    def _is_first_format(self, chunk: Chunk) -> bool:
        first = next((each for each in self._chunks() if each.name == b"fmt "), chunk)
        return self._read(first.start, 16) == self._read(chunk.start, 16)

    def _chunks(self, position: int | None = None) -> Iterator[Chunk]:
        if self._magic not in _ORDERS:
            return
        position = (40 if self._is_w64 else 12) if position is None else position
        for _ in range(_MOST_CHUNKS):
            if position >= self._size or not _NAME.fullmatch(name := self._read(position, 4)):
                return
            if self._is_w64:
                start, size = position + 24, max(0, self._number(position + 16, 8) - 24)
            else:
                start, size = position + 8, self._number(position + 4, 4)
            if name == b"data" and self._magic == b"RF64" and size == 0xFFFFFFFF:
                size = self._number(28, 8)
            # The header of a second file holds only its type, and its own chunks follow.
            size = 4 if name == b"RIFF" else size
            padding = -size % (8 if self._is_w64 else 2)
            # Some writers leave out the byte that pads an odd size.
            is_unpadded = padding == 1 and _KNOWN_NAME.match(self._read(start + size, 4))
            position = start + size + (0 if is_unpadded else padding)
            yield Chunk(name, start, size, position)

    def _start_of_closing_tags(self, position: int) -> int:
        start = max(position, self._size - _BLOCK_BYTES)
        for name in _KNOWN_NAME.finditer(self._read(start, _BLOCK_BYTES)):
            if any(0 <= c.next - self._size <= 1 for c in self._chunks(start + name.start())):
                return start + name.start()
        return self._size

    def _holds_samples(self, start: int, end: int) -> bool:
        """Rather than a tag, or the padding of a file that was made at a fixed size."""
        if _APPENDED_TAG.match(self._read(start, 9)):
            return False
        starts = range(start, end, _BLOCK_BYTES)
        blocks = (self._read(at, min(_BLOCK_BYTES, end - at)) for at in starts)
        return any(block.strip(b"\0\xff") for block in blocks)

    def _number(self, position: int, size: int) -> int:
        return int.from_bytes(self._read(position, size), _ORDERS[self._magic])

    def _read(self, position: int, size: int) -> bytes:
        self._stream.seek(min(position, self._size))
        return self._stream.read(size)


class Spans(io.RawIOBase):
    """Stretches of a stream, read as one."""

    def __init__(self, stream: IO[bytes], spans: list[tuple[int, int]]) -> None:
        self._stream, self._spans, self._position = stream, spans, 0

    def seek(self, offset: int, whence: int = 0) -> int:
        size = sum(end - start for start, end in self._spans)
        self._position = max(0, offset + (0, self._position, size)[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        data, skip = b"", self._position
        for start, end in self._spans:
            if skip < end - start and len(data) < size:
                self._stream.seek(start + skip)
                data += self._stream.read(min(size - len(data), end - start - skip))
            skip = max(0, skip - (end - start))
        self._position += len(data)
        return data
