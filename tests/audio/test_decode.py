import io
import struct

import av
import numpy as np
import pytest
import scipy.io.wavfile

from asd_core import limits
from asd_core.audio.decode import read_audio
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source, find_sources
from asd_core.audio.windows import inspect
from asd_core.errors import UnusableAudioError
from benchmarks.changes import encode

RATE = 48_000
TONE = (0.25 * np.sin(2 * np.pi * 997 * np.arange(2 * RATE) / RATE)).astype(np.float32)
WAV = Audio(TONE, RATE).encoded(subtype="PCM_16")


def level_db(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)))


@pytest.fixture(autouse=True)
def no_ffmpeg(monkeypatch):
    monkeypatch.setenv("PATH", "")


@pytest.mark.parametrize(
    ("format", "subtype"),
    [
        *(("WAV", each) for each in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        *((each, "PCM_24") for each in ("WAVEX", "RF64", "W64", "AIFF", "FLAC", "CAF", "AU")),
    ],
)
def test_lossless_formats_give_the_samples(format, subtype):
    audio = read_audio(Source("any.wav", Audio(TONE, RATE).encoded(format, subtype)))
    assert audio.rate == RATE
    np.testing.assert_allclose(audio.samples[0], TONE, atol=2**-15)


@pytest.mark.parametrize(
    ("container", "codec"),
    [("mp4", "aac"), ("adts", "aac"), ("mp3", "mp3"), ("ogg", "libopus"), ("webm", "libopus")],
)
def test_lossy_formats_are_read_by_content_whatever_the_name(container, codec):
    source = Source("renamed.wav", encode(TONE, RATE, container, codec, 96_000))
    audio = read_audio(source)
    assert (audio.rate, audio.duration_s) == (RATE, pytest.approx(2, abs=0.05))
    assert level_db(audio.samples) == pytest.approx(level_db(TONE), abs=0.6)
    assert inspect(source).problems == []


def video(with_sound):
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as output:
        picture = output.add_stream("mpeg4", rate=5, width=32, height=32)
        sound = output.add_stream("aac", rate=RATE, layout="mono") if with_sound else None
        frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), format="rgb24")
        output.mux([*picture.encode(frame), *picture.encode(None)])
        if sound:
            frame = av.AudioFrame.from_ndarray(TONE[None], "fltp", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            output.mux([*sound.encode(frame), *sound.encode(None)])
    return buffer.getvalue()


def test_a_phone_video_gives_its_sound():
    assert read_audio(Source("a.mp4", video(True))).duration_s == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"time,level\n1,2\n" * 50, "not a sound file"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.wav\n", "not a sound file"),
        (video(False), "no sound track"),
        (b"PK\x03\x04 and no more", "damaged zip"),
        (Audio(np.zeros(RATE), RATE).encoded(), "digital silence"),
        (Audio(np.full(RATE, 0.3), RATE).encoded(), "constant"),
        (Audio(np.where(np.arange(2 * RATE) == 99, np.nan, TONE), RATE).encoded(), "NaN"),
        (Audio(TONE[: RATE // 10], RATE).encoded(), "0.10 s, which is too short"),
        (Audio(TONE, 500).encoded(), "500 Hz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_judged_names_its_cause(content, cause):
    with pytest.raises(UnusableAudioError, match=cause):
        inspect(Source("clip.wav", content))


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF])
def test_a_header_without_the_length_is_read_whole_and_named(size):
    quality = inspect(Source("a.wav", WAV[:40] + struct.pack("<I", size) + WAV[44:]))
    assert quality.duration_s == 2
    assert "does not give its length" in quality.problems[0]


@pytest.mark.parametrize("format", ["WAV", "RF64", "AIFF", "FLAC"])
def test_a_file_cut_short_is_read_as_far_as_it_goes_and_named(format):
    whole = Audio(TONE, RATE).encoded(format, "PCM_16")
    source = Source("a", whole[: len(whole) // 2])
    audio = read_audio(source)
    assert audio.duration_s == pytest.approx(1, abs=0.12)
    np.testing.assert_allclose(audio.samples[0], TONE[: audio.samples.shape[1]], atol=2**-15)
    assert "cut short" in inspect(source).problems[0]


@pytest.mark.parametrize("content", [WAV, Audio(TONE, RATE).encoded("CAF", "PCM_16")], ids="ab")
def test_a_stretch_is_the_same_as_in_the_whole(content):
    source = Source("a", content)
    stretch = read_audio(source, start_s=1.25, duration_s=0.5).samples
    np.testing.assert_array_equal(stretch, read_audio(source).samples[:, 60_000:84_000])


@pytest.mark.parametrize("limit", ["MOST_DECODED_BYTES", "MOST_BYTES_IN_MEMORY"])
def test_a_recording_past_a_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 100_000)
    with pytest.raises(UnusableAudioError, match="GiB"):
        read_audio(Source("a.wav", WAV))


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_every_public_format_file_matches_another_decoder(data):
    sources = find_sources(data / "formats")
    assert len(sources) == 30
    for source in sources:
        audio = read_audio(source)
        rate, expected = other_decoder(source.name)
        assert (audio.rate, audio.samples.shape) == (rate, expected.shape), source.name
        np.testing.assert_allclose(audio.samples, expected, atol=1e-4, err_msg=source.name)


def other_decoder(path):
    """SciPy for the WAV files that it reads, FFmpeg for the rest."""
    try:
        rate, samples = scipy.io.wavfile.read(path)
    except ValueError:
        with av.open(path) as container:
            convert = av.AudioResampler(format="flt")
            frames = [each for f in container.decode(audio=0) for each in convert.resample(f)]
        samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
        return frames[0].rate, samples.reshape(-1, frames[0].layout.nb_channels).T
    if samples.dtype.kind != "f":
        samples = samples / 2 ** (8 * samples.itemsize - 1) - (samples.dtype.kind == "u")
    return rate, samples.reshape(len(samples), -1).T
