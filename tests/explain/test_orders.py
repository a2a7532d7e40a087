import numpy as np
import pytest

from asd_core.audio.decode import read_audio
from asd_core.audio.sound import Audio
from asd_core.audio.sources import find_sources
from asd_core.explain.orders import track
from asd_core.figures.inspection import Inspection, Turning, Zoom


def gear_sound(rig, rpm, speeds):
    """Order 23 is at −20 dBFS, and the others 6 dB lower."""
    angle = 2 * np.pi * rpm / 60 * np.cumsum(speeds / speeds.mean()) / rig.rate
    tones = sum(np.sin(order * angle) / (1 if order == 23 else 2) for order in (2, 7, 23, 46))
    return Audio(np.float32(0.1 * 2**0.5 * tones + rig.noise(0)), rig.rate)


def order_view(**sounds):
    turning = {name: Turning(rpm, track(audio)) for name, (audio, rpm) in sounds.items()}
    audios = {name: audio for name, (audio, _) in sounds.items()}
    return Inspection(audios, Zoom(0, 4, 0, 2000), "linear", turning=turning)


@pytest.mark.parametrize(
    "speed",
    [
        lambda t: 1 + 0 * t,
        lambda t: 1 + 0.005 * t,
        lambda t: 1 + 0.08 * t,
        lambda t: 30 + np.sin(2 * t),
    ],
)
def test_a_gears_tone_stands_at_its_order_and_level_however_the_speed_moves(rig, speed):
    view = order_view(a=(gear_sound(rig, 1500, speed(rig.times)), 1500))
    spectrum = view.spectrum()
    drawn, axis = spectrum.data[0], spectrum.layout.xaxis
    assert float(axis.labelalias[f"{drawn.x[drawn.y.argmax()]:.4f}"]) == pytest.approx(23, abs=0.03)
    assert drawn.y.max() == pytest.approx(-20, abs=1)
    assert [float(text) * 25 for text in axis.ticktext] == list(axis.tickvals)
    picture = view.spectrograms(0.256, 60).data[0]
    assert picture.y[picture.z.argmax(axis=0)][30:-30] / 25 == pytest.approx(23, abs=0.3)


def test_two_speeds_meet_in_orders_and_a_knock_keeps_its_time(rig):
    rising = gear_sound(rig, 1500, 1 + 0.08 * rig.times)
    knocked = Audio(rising.samples + np.float32(3 * rig.strikes([2.0], 7)), rig.rate)
    view = order_view(a=(gear_sound(rig, 900, np.ones(64_000)), 900), b=(knocked, 1500))
    assert [t.x[t.y.argmax()] / 15 for t in view.spectrum().data] == pytest.approx(
        [23, 23], abs=0.05
    )
    picture = view.spectrograms(0.016, 60).data[1]
    assert picture.x0 + picture.dx * picture.z.mean(axis=0).argmax() == pytest.approx(2, abs=0.03)
    assert np.isfinite(view.spectrograms(0.064, 60, "moment").data[0].z).all()
    assert view.envelope_spectrum(500).layout.xaxis.title.text.startswith("Order")


def test_a_real_pump_is_steady_and_is_followed_when_played_ever_faster(data):
    (source,) = find_sources(data / "mimii/pump/id_00/normal/00000000.flac")
    pump = Audio(read_audio(source).samples[0], 16_000)
    assert np.ptp(track(pump).speeds) < 0.005
    fine = pump.resampled(64_000).samples
    places = 4 * np.cumsum(np.linspace(0.95, 1.05, len(pump.samples)))
    speeds = track(Audio(np.float32(np.interp(places, np.arange(len(fine)), fine)), 16_000)).speeds
    assert speeds == pytest.approx(np.linspace(0.95, 1.05, len(speeds)), abs=0.015)


@pytest.mark.parametrize("length", [100, 32_000])
def test_silence_and_noise_have_no_speed_to_follow(rig, length):
    for samples in (np.zeros(length), rig.noise(0)[:length]):
        audio = Audio(np.float32(samples), rig.rate)
        assert track(audio).audio is audio
