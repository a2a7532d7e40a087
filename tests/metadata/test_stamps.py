import struct

import numpy as np
import pytest

from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.metadata.facts import clip_facts, with_stamp

WAV = Audio(np.zeros(800), 8000).encoded(subtype="PCM_16")


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def info(name, text):
    return chunk(b"LIST", b"INFO" + chunk(name, text + b"\0"))


def moth(time, zone):
    return info(b"ICMT", b"Recorded at %s 01/09/2022 (%s) by AudioMoth 24E144" % (time, zone))


def guano(stamp):
    return chunk(b"guan", b"GUANO|Version: 1.0\nTimestamp: %s\nMake: X" % stamp)


BEXT = chunk(b"bext", bytes(320) + b"2022:09:0111.25.18" + bytes(264))


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("20220901_022518.WAV", moth(b"02:25:18", b"UTC"), b""),
        ("20220901_075518.WAV", moth(b"07:55:18", b"UTC+5:30"), b""),
        ("6310185E.WAV", moth(b"00:25:18", b"UTC-2"), b""),
        ("20220901_112518.WAV", moth(b"20:00:00", b"UTC"), b""),
        ("a.wav", b"", guano(b"2022-09-01T04:25:18+02:00")),
        ("2022-08-31.wav", b"", guano(b"2022-08-31T22:25:18-04:00")),
        ("a.wav", b"", guano(b"2022-09-01 11:25:18")),
        ("a.wav", BEXT, info(b"ICRD", b"2022")),
        ("a.wav", BEXT + info(b"ICMT", b"L\xfcfter"), b""),
    ],
    ids=range(9),
)
def test_a_recorders_stamp_gives_the_local_time(name, before, after, in_tokyo):
    content = chunk(b"RIFF", WAV[8:36] + before + WAV[36:] + after)
    facts = with_stamp(clip_facts([name])[0], Source(name, content))
    assert str(facts.time) == "2022-09-01 11:25:18"
