"""All the sound in a file is heard, whatever its header says and wherever it is damaged."""

import io
import struct

import numpy as np
import pytest
import scipy.io

from asd_core.audio.decode import open_decoder, read_audio
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.audio.windows import inspect
from asd_core.errors import UnusableAudioError
from benchmarks.changes import encode

RATE = 16_000
NOISE = np.random.default_rng(0).normal(0, 0.1, 8 * RATE).astype(np.float32)
HALF = len(NOISE) // 2
TAG = b"LIST" + struct.pack("<I", 4004) + b"INFO" + b"words " * 666 + b"more"


def saved(samples, format="WAV", subtype="PCM_16"):
    return Audio(samples, RATE).encoded(format, subtype)


def heard(content):
    source = Source("a", content)
    return read_audio(source).samples[0], " ".join(inspect(source).file_notes)


@pytest.mark.parametrize(
    ("format", "subtype"),
    [
        *(("WAV", each) for each in ("PCM_16", "PCM_24", "FLOAT", "ULAW")),
        *((each, "PCM_16") for each in ("RF64", "W64", "AIFF")),
    ],
)
def test_sound_beyond_the_length_in_the_header_is_heard_and_named(format, subtype):
    half, whole = saved(NOISE[:HALF], format, subtype), saved(NOISE, format, subtype)
    samples, note = heard(half + whole[len(half) :])
    np.testing.assert_array_equal(samples, heard(whole)[0])
    assert "more sound than its header says" in note


def test_a_flac_that_holds_more_than_it_says_is_heard_too():
    whole = saved(NOISE, "FLAC")
    samples, note = heard(whole[:22] + struct.pack(">I", HALF) + whole[26:])
    np.testing.assert_array_equal(samples, heard(whole)[0])
    assert "more sound than its header says" in note


@pytest.mark.parametrize(
    "rest",
    [saved(NOISE[HALF:]), saved(NOISE[HALF:])[44:] + TAG, TAG + saved(NOISE[HALF:])[44:]],
    ids=["joined", "tag last", "tag between"],
)
def test_no_header_or_tag_is_heard_as_sound(rest):
    np.testing.assert_array_equal(heard(saved(NOISE[:HALF]) + rest)[0], heard(saved(NOISE))[0])


@pytest.mark.parametrize(
    "extra", [TAG, TAG[:3000], bytes(50_000), b"ID3\3\0" + b"\7" * 9000, b"end"], ids=range(5)
)
def test_tags_and_padding_after_the_sound_change_nothing(extra):
    samples, note = heard(saved(NOISE) + extra)
    assert (len(samples), note) == (len(NOISE), "")


@pytest.mark.parametrize("form", ["FLAC", "mp3 mp3", "mp4 aac", "ogg libopus"])
def test_reading_goes_on_past_damage_which_is_named_and_left_out(form):
    whole = saved(NOISE, form) if form == "FLAC" else encode(NOISE, RATE, *form.split(), 64_000)
    place = len(whole) // 3
    holed = whole[:place] + bytes(512) + whole[place + 512 :]
    (samples, note), expected = heard(holed), heard(whole)[0]
    assert len(samples) == pytest.approx(len(expected), rel=0 if form == "FLAC" else 0.015)
    last = expected[-RATE:-4000]
    assert np.correlate(samples[-2 * RATE :], last).max() > 0.9 * (last @ last)
    assert "damaged at 0:0" in note
    ((start_s, end_s),) = inspect(Source("a", holed)).dropouts
    assert start_s - 0.1 < 8 / 3 < end_s + 0.1


@pytest.mark.parametrize("subtype", ["GSM610", "G721_32", "IMA_ADPCM", "MS_ADPCM"])
def test_telephone_codecs_are_read_whole_and_are_lossy(subtype):
    source = Source("a.wav", saved(NOISE, "WAV", subtype))
    samples, note = heard(source.origin)
    assert (len(samples), note) == (pytest.approx(len(NOISE), abs=1024), "")
    np.testing.assert_array_equal(read_audio(source, start_s=4).samples[0], samples[HALF:])
    with open_decoder(source) as decoder:
        assert decoder.is_lossy


@pytest.mark.parametrize(
    ("form", "is_lossy"), [("asf wmav1", True), ("mp4 alac", False), ("wv wavpack", False)]
)
def test_the_library_says_what_is_lossy(form, is_lossy):
    with open_decoder(Source("a", encode(NOISE[:RATE], RATE, *form.split(), 64_000))) as decoder:
        assert decoder.is_lossy == is_lossy


SIGNAL = NOISE[:RATE].astype(float)
TIMES = np.arange(RATE) / RATE


def table(head, *columns, separator=",", decimal="."):
    rows = (separator.join(f"{cell:.6f}" for cell in row) for row in zip(*columns, strict=True))
    return (head + "\r\n".join(rows).replace(".", decimal) + "\r\n").encode()


def mat(**variables):
    buffer = io.BytesIO()
    scipy.io.savemat(buffer, variables)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        table("Time (s),Acceleration (g)\n", TIMES, SIGNAL),
        table("", TIMES + 12, SIGNAL, separator=" "),
        table("Rig 2\n\nZeit [ms];a\n", TIMES * 1000, SIGNAL, separator=";", decimal=","),
        table("***End_of_Header***\nX_Value\tVoltage\tComment\n", TIMES, SIGNAL, separator="\t"),
        table("Sample rate (Hz):,16000\nindex,ch0\n", np.arange(RATE), SIGNAL),
        table("# fs = 16 kHz\n", SIGNAL),
        mat(fs=RATE, vibration=SIGNAL[:, None], rpm=1797),
        mat(t=TIMES, x=SIGNAL),
        table("Time,Ch 1\nms,g\n,\n", TIMES * 1000, SIGNAL).replace(b"\r\n", b",ok\n\n") + b",\n",
        table("Sample rate: 16000\ng\n", SIGNAL, decimal=","),
    ],
    ids=range(10),
)
def test_a_daqs_table_or_mat_file_is_read_at_its_own_rate(content):
    audio = read_audio(Source("a", content))
    assert audio.rate == RATE
    np.testing.assert_allclose(audio.samples, [SIGNAL], atol=1e-6)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (mat(x=SIGNAL), "no signal with a sample rate"),
        (table("t,x\n", TIMES + (TIMES > 0.5), SIGNAL), "not evenly spaced"),
        (table("t,x\n", TIMES, SIGNAL) + b"paused,here\n", "not a row of numbers"),
        (table("time,celsius\n", TIMES * RATE, SIGNAL), "not a sound file"),
        (table("t,x\n#DIV/0!,1\n", TIMES, SIGNAL), "#DIV/0!"),
    ],
    ids=range(5),
)
def test_no_rate_is_guessed(content, cause):
    with pytest.raises(UnusableAudioError, match=cause):
        read_audio(Source("a", content))
