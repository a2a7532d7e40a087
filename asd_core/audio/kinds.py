"""Tells recordings from the other things that lie in a folder."""

import re
from pathlib import PurePosixPath
from typing import IO

from asd_core.audio import measurements

_MEDIA_SUFFIXES = frozenset(
    ".wav .wave .bwf .rf64 .w64 .aif .aiff .aifc .caf .au .flac .wv .mp3 .m4a .aac .ogg .oga "
    ".opus .webm .mka .mkv .mp4 .m4v .mov .3gp .amr .wma .avi .qta .m4b .3g2 .3ga .awb .spx .mp2 "
    ".ac3 .wmv .asf .mpg .mpeg .flv .m2ts .ape .tta".split()
)
# These hold sound, but it is on its way to another name, or was put aside.
_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp", ".bak", "~")
_SOUND = re.compile(
    rb"(?:RIFF|RIFX|RF64|BW64)....WAVE|riff\x2e\x91|FORM....AIF|fLaC|OggS|caff|\.snd|wvpk|#!AMR|"
    rb"ID3[\x02-\x04]\0|\x1a\x45\xdf\xa3|....ftyp(?:M4A|qt|mp4|iso|3g)|"
    rb"(?:G.{187}){3}G.*\xff\xff|(?:....G.{187}){4}.*\xff\xff",
    re.DOTALL,
)
_LITTER = re.compile(
    r"\.(?!\.$).*|__MACOSX|@eaDir|Thumbs\.db|desktop\.ini|System Volume Information|lost\+found",
    re.IGNORECASE,
)
_BIN = re.compile(
    r"(?i:[$#@_]?(?:recycle(?:[. _]?bin)?|trash(?:es)?)|Network Trash Folder|Recently Deleted|"
    r"[#~]snapshot|@Recently-Snapshot)|RECYCLE[RD]|LOST\.DIR|FOUND\.\d{3}"
)
_HEAD_BYTES = 2048


def is_litter(relative_name: str) -> bool:
    """What systems leave beside recordings, and hide."""
    return any(map(_LITTER.fullmatch, _path(relative_name).parts))


def bin_around(relative_name: str) -> str:
    """The path of the folder of deleted files or old copies that holds it, or ""."""
    folders = reversed(_path(relative_name).parents)
    return next((str(folder) for folder in folders if is_bin(folder.name)), "")


def is_bin(folder_name: str) -> bool:
    return bool(_BIN.fullmatch(folder_name))


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def is_named_like_recording(name: str) -> bool:
    return _path(name).suffix.lower() in _MEDIA_SUFFIXES or is_zip(name)


def is_unfinished(name: str) -> bool:
    return name.lower().endswith(_UNFINISHED)


def holds_sound(stream: IO[bytes]) -> bool:
    """By content, for a file whose name does not say so."""
    return bool(_SOUND.match(stream.read(_HEAD_BYTES))) or measurements.is_signal(stream)


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))
