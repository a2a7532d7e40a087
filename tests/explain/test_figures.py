import html
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asd_core.audio.sound import Audio
from asd_core.clock import read_time
from asd_core.explain.fault_frequencies import Mechanics, fault_frequencies
from asd_core.figures import explanation as figures
from asd_core.figures import theme
from asd_core.figures.frequency_axis import SCALES, FrequencyAxis
from asd_core.figures.inspection import LONGEST_STRETCH_S, Inspection, Zoom
from asd_core.figures.signals import difference
from asd_core.figures.spectrogram import spectrogram, spectrogram_figure
from asd_core.figures.time_axis import time_axis


def place_of_maximum(picture):
    row, column = np.unravel_index(np.argmax(picture.db), picture.db.shape)
    rows, columns = picture.db.shape
    edges = picture.axis.edges_hz(rows)
    time_s = picture.start_s + (column + 0.5) / columns * (picture.end_s - picture.start_s)
    return time_s, (edges[row] + edges[row + 1]) / 2


@pytest.mark.parametrize("scale", SCALES)
def test_a_brief_beep_in_a_minute_survives_pooling_at_its_level(scale):
    samples = 1e-3 * np.random.default_rng(0).standard_normal(60 * 16_000, np.float32)
    samples[41 * 16_000 :][:1024] = 0.1 * np.sin(2 * np.pi * 3000 * np.arange(1024) / 16_000)
    picture = spectrogram(Audio(samples, 16_000), start_s=100, scale=scale)
    time_s, hz = place_of_maximum(picture)
    assert time_s == pytest.approx(141.03, abs=0.1)
    assert hz == pytest.approx(3000, rel=0.02)
    assert picture.db.max() == pytest.approx(10 * np.log10(0.1**2 / 2), abs=0.1)
    assert len(spectrogram_figure([picture]).to_json()) < 800_000


@pytest.mark.parametrize("hz", [1000, 1235, 1236.3, 6001.9])
def test_a_sine_reads_its_rms_level_wherever_it_is_drawn(rig, steady_model, hz):
    samples = np.float32(rig.steady(100) / 10 + rig.tone(hz, 0.1 * 2**0.5))
    for scale, window_s in zip(SCALES, (0.008, 0.032, 1.024), strict=True):
        view = Inspection({"a": Audio(samples, rig.rate)}, Zoom(0, 4, 0, 8000), scale)
        levels = view.spectrograms(window_s, 60).data[0].z.max(axis=0)
        assert np.median(levels) == pytest.approx(-20, abs=0.15)
        assert view.spectrum().data[0].y.max() == pytest.approx(-20, abs=0.15)
    why = steady_model.explain(rig.source(rig.steady(100) + rig.tone(hz, 0.1 * 2**0.5)))
    assert why.spectra["fine"].level.max() == pytest.approx(-20, abs=0.15)


def test_silence_is_drawn_in_the_darkest_colour(rig):
    figure = spectrogram_figure([spectrogram(Audio(np.zeros(16_000, np.float32), rig.rate))])
    assert figure.data[0].z.max() <= figure.layout.coloraxis.cmin + 1e-3


@pytest.mark.parametrize("rates", [(16_000, 8000), (8000, 16_000)])
def test_a_band_that_one_clip_lacks_is_no_difference(rig, rates):
    sounds = {str(rate): Audio(rig.noise(0), rig.rate).resampled(rate) for rate in rates}
    figure = Inspection(sounds, Zoom(0, 4, 0, rates[0] / 2), "linear").spectrograms(
        0.032, 60, "moment"
    )
    drawn, hz = figure.data[0].z, figure.data[0].y
    assert np.isnan(drawn[hz > 3600]).all()
    assert np.abs(np.median(drawn[hz < 3400], axis=1)).max() < 1
    assert "Blank above 3,500 Hz" in figure.layout.annotations[0].text


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ([{"start_s": 200}, {"end_s": 210}], (200, 210)),
        ([{"end_s": 210}, {"start_s": 200}], (200, 210)),
        ([{"start_s": 200, "end_s": 210}], (200, 210)),
        ([{"start_s": 200}, {"end_s": 100}], (40, 100)),
        ([{"start_s": 30}], (30, 60)),
        ([{"start_s": 999}], (240, 300)),
    ],
)
def test_the_ends_of_a_zoom_can_be_typed_in_any_order(typed, shown):
    zoom = Zoom(0, 60, 0, 8000)
    for ends in typed:
        zoom = zoom.edited(replace(zoom, **ends), 300, 16_000)
    assert zoom == Zoom(*shown, 0, 8000)


def test_zooming_in_separates_what_the_whole_view_merges(rig):
    audio = Audio(rig.tone(3000) + rig.tone(3012) + rig.noise(0) / 100, rig.rate)

    def peaks(**zoom):
        loud = spectrogram(audio, window_s=0.5, **zoom).db.mean(axis=1) > -52
        return np.sum(np.diff(loud.astype(int)) == 1)

    assert (peaks(), peaks(low_hz=2950, high_hz=3050)) == (1, 2)


def test_a_difference_is_in_decibels_for_as_long_as_both_last(rig):
    first = spectrogram(Audio(2 * rig.noise(0), rig.rate), columns=400)
    second = spectrogram(Audio(rig.noise(0)[:32_000], rig.rate), columns=200)
    change = difference(first, second, from_average=False)
    assert change.end_s == 2
    assert np.median(change.db) == pytest.approx(6.02, abs=0.01)
    assert difference(first, second, from_average=True).db.mean() == pytest.approx(6, abs=0.2)


@given(*[st.floats(-1e6, 1e6)] * 4, st.floats(0.5, 5000))
def test_any_zoom_comes_to_lie_in_the_recording(a, b, c, d, duration_s):
    zoom = Zoom(a, b, c, d).within(duration_s, 16_000)
    assert 0 <= zoom.start_s < zoom.end_s <= min(duration_s, zoom.start_s + LONGEST_STRETCH_S)
    assert 0 <= zoom.low_hz < zoom.high_hz <= 8000


@given(st.sampled_from(SCALES), st.floats(0, 8000), st.floats(0, 8000), st.floats(0, 0.3))
def test_every_view_can_be_drawn_at_any_zoom(rig, scale, low_hz, high_hz, end_s):
    zoom = Zoom(0, end_s, low_hz, high_hz).within(4, rig.rate)
    audio = Audio(rig.steady(0)[: round(zoom.end_s * rig.rate)].astype(np.float32), rig.rate)
    view = Inspection({"a": audio, "b": audio.resampled(8000)}, zoom, scale)
    assert not np.isinf(view.spectrograms(0.016, 60, "moment").data[0].z).any()
    for figure in (view.spectrum(), view.envelope_spectrum(500), view.waveform()):
        assert np.isfinite(figure.data[0].y).all()
    assert all(zoom.low_hz - 1e-3 <= hz <= zoom.high_hz for hz in view.axis.ticks_hz())


def test_harmonics_are_marked_where_the_axis_puts_them(rig):
    marks = fault_frequencies(Mechanics(1500, teeth=40))
    view = Inspection({"a": Audio(rig.steady(0), rig.rate)}, Zoom(0, 4, 500, 2500), "log", marks)
    marked = FrequencyAxis(500, 2500, "log").hz([s.x0 for s in view.spectrum().layout.shapes])
    assert marked == pytest.approx([1000, 2000])


@given(st.text())
def test_users_text_has_nothing_left_that_plotly_interprets(text):
    text = f"<b>%{{x}} $a$ &lt; {text}".replace("\r", "").replace("\0", "")
    assert not set(theme.plain(text)) & set("<>%$")
    assert html.unescape(theme.plain(text)) == text


def test_the_spectrum_marks_only_what_is_outside_the_healthy_range(rig, steady_model):
    samples = rig.steady(100) + 2 * rig.noise(100, 3000, 4000) - 0.8 * rig.noise(100, 1000, 1400)
    why = steady_model.explain(rig.source(samples))
    traces = {trace.name: trace for trace in figures.range_figure(why, "steady").data}
    for name, band in (("Louder", (3000, 4000)), ("Quieter", (1000, 1400))):
        hz = FrequencyAxis(0, 7000).hz(traces[name].x)
        assert np.nanpercentile(hz, [25, 75]) == pytest.approx([np.mean(band)] * 2, rel=0.15)


def test_the_spectrum_closes_in_on_a_changed_tone(rig, steady_model):
    why = steady_model.explain(rig.source(rig.noise(100) + rig.tone(600, 0.005)))
    figure = figures.range_figure(why, figures.telling_view(why))
    hz = FrequencyAxis(0, 7000).hz
    assert hz(figure.layout.xaxis.range) == pytest.approx((430, 770), abs=10)
    quieter = next(trace for trace in figure.data if trace.name == "Quieter")
    assert hz(quieter.x[np.nanargmin(np.abs(hz(quieter.x) - 600))]) == pytest.approx(600, abs=4)


def test_what_is_marked_outside_the_range_never_reaches_into_it(rig, steady_model):
    why = steady_model.explain(rig.source(rig.steady(100) + 2 * rig.noise(100, 3000, 4000)))
    traces = {trace.name: trace for trace in figures.range_figure(why, "impacts").data}
    own, marked = traces["This clip"], traces["Louder"]
    drawn = np.isfinite(marked.x)
    assert (marked.y[drawn] <= np.interp(marked.x[drawn], own.x, own.y) + 0.01).all()


@pytest.mark.parametrize(
    ("start_s", "end_s", "first", "last"),
    [(110, 120, "1:50", "2:00"), (0, 270, "0:00", "4:30"), (0, 86_400, "0:00", "24:00:00")],
)
def test_past_a_minute_an_axis_reads_as_a_clock(start_s, end_s, first, last):
    layout = time_axis("Time", start_s, end_s)
    assert (layout["ticktext"][0], layout["ticktext"][-1]) == (first, last)
    assert [read_time(text) for text in layout["ticktext"]] == layout["tickvals"]
