"""The default detector on real recordings, as they are and as people change them."""

import numpy as np
import pytest

import asd_core
from asd_core.audio.decode import read_audio
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source, one_source
from benchmarks.changes import CHANGES, changed, encode
from benchmarks.harmless import stopped
from benchmarks.sets import in_memory


def typical(model, sources):
    """The samples of the healthy clip with the median score."""
    scores = model.score(sources).score
    return read_audio(one_source(sources[scores.argsort()[len(scores) // 2]])).samples[0]


@pytest.fixture(scope="module")
def healthy_gear(gear, gear_model):
    return typical(gear_model, gear[1])


@pytest.fixture(scope="module")
def healthy_valve(valve, valve_model):
    return typical(valve_model, valve[0][::10])


def judged(model, samples, rate=None, **options):
    return model.assess(in_memory("a.wav", samples, rate or model.intake.rate), **options)


def test_the_valves_faults_are_found_with_few_false_alarms(valve, valve_model):
    healthy, faulty = valve
    halves = [(valve_model, healthy[::2]), (asd_core.train(healthy[::2]), healthy[1::2])]
    false_alarms = [model.score(unseen).verdict == "anomalous" for model, unseen in halves]
    found = [model.score(faulty[::2]).verdict == "anomalous" for model, _ in halves]
    assert np.mean(false_alarms) <= 0.08
    assert np.mean(found) >= 0.8


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("gain -10 dB", "10 dB quieter, otherwise as usual: was the gain"),
        ("gain +3 dB", "3 dB louder"),
        ("speed +3%", "runs 3% faster than any healthy recording"),
        ("speed -1%", "runs 1% slower than any healthy recording"),
        (
            "tilt +1 dB/octave",
            "dB an octave brighter, otherwise as usual: was the microphone moved?",
        ),
        ("echo", "echo 10 dB down"),
        ("one slam", "Make a second recording"),
    ],
)
def test_a_harmless_change_is_named_and_sized_and_hides_no_fault(
    change, words, gear, gear_model, healthy_gear
):
    healthy = in_memory("a.wav", healthy_gear, 44_100)
    found = gear_model.assess(changed(healthy, CHANGES[change]))
    assert found.verdict in (("normal", "check") if change.startswith("speed") else ("check",))
    assert words.lower() in found.problem.lower()
    faults = gear_model.score([changed(source, CHANGES[change]) for source in gear[2]])
    assert set(faults.verdict) == {"anomalous"}


def test_level_and_speed_are_faults_in_a_fixed_installation(gear, healthy_gear):
    model = asd_core.train(gear[0][::3], fixed_installation=True)
    healthy = in_memory("a.wav", healthy_gear, 44_100)
    names = ("gain +10 dB", "speed +3%", "echo")
    table = model.score([changed(healthy, CHANGES[name]) for name in names])
    assert list(table.verdict) == ["anomalous", "anomalous", "check"]


def test_a_slam_is_timed_and_can_be_excluded_but_repeated_knocks_are_a_fault(
    valve_model, healthy_valve
):
    thud = np.random.default_rng(0).standard_normal(4000) * np.exp(-np.arange(4000) / 600)

    def with_thuds(samples, *seconds):
        samples = samples.copy()
        for at in seconds:
            samples[int(at * 16_000) :][:4000] += thud
        return samples

    once = judged(valve_model, with_thuds(healthy_valve, 4.2))
    assert (once.verdict, once.cause) == ("check", "event")
    assert once.event[0] == pytest.approx(4.2, abs=0.06)
    excluded = judged(valve_model, with_thuds(healthy_valve, 4.2), exclude=[(4.1, 4.6)])
    assert excluded.verdict == "normal"
    assert judged(valve_model, with_thuds(healthy_valve, 1, 4.2, 8)).verdict == "anomalous"
    one_in_each_window = with_thuds(np.tile(healthy_valve, 3), 4.2, 14.2, 24.2)
    assert judged(valve_model, one_in_each_window).verdict == "anomalous"


def test_a_stopped_machine_is_reported_as_that(gear, gear_model, valve_model, healthy_valve):
    loud = np.convolve(np.abs(healthy_valve), np.ones(1600), "same")
    between_strokes = healthy_valve[loud < np.quantile(loud, 0.6)]
    spectrum = np.abs(np.fft.rfft(np.resize(between_strokes, len(healthy_valve))))
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(len(spectrum)))
    for found in (
        gear_model.assess(stopped(gear[1][0], seed=0)),
        judged(valve_model, np.fft.irfft(spectrum * phases)),
    ):
        assert (found.verdict, found.cause) == ("check", "stopped")
        assert found.problem.startswith("The machine seems not to be running")


def test_a_fault_in_a_quiet_recording_is_not_taken_for_a_stopped_machine(valve, valve_model):
    as_recorded = valve_model.score(valve[1][::5])
    flagged = as_recorded.file[as_recorded.verdict == "anomalous"]
    table = valve_model.score([changed(one_source(f), CHANGES["gain -10 dB"]) for f in flagged])
    assert "stopped" not in set(table.cause)
    assert (table.verdict == "anomalous").mean() >= 0.75


def test_a_gross_fault_passes_the_wide_threshold_of_five_noisy_clips(data):
    clips = sorted((data / "mimii" / "pump" / "id_02" / "normal").iterdir())
    model = asd_core.train(clips[::2], filter="none")
    samples = read_audio(one_source(clips[1])).samples[0]
    whine = samples.std() * np.sin(2 * np.pi * 3100 * np.arange(len(samples)) / 16_000)
    assert judged(model, samples + whine).verdict == "anomalous"


def test_a_fault_with_a_loud_resonance_is_not_taken_for_a_narrow_recording(data):
    fan = data / "mimii" / "fan" / "id_02"
    model = asd_core.train(sorted((fan / "normal").iterdir())[5:], "timbre-gmm")
    assert model.assess(fan / "abnormal" / "00000001.flac").verdict != "unusable"


def test_a_whine_at_15_khz_is_flagged_even_above_all_healthy_sound(valve, gear_model, healthy_gear):
    def whine(samples, rate):
        return samples + 0.1 * samples.std() * np.sin(
            2 * np.pi * 15_000 * np.arange(len(samples)) / rate
        )

    assert judged(gear_model, whine(healthy_gear, 44_100)).verdict == "anomalous"
    wide = [read_audio(one_source(path)).resampled(48_000) for path in valve[0][:9]]
    model = asd_core.train([Source(f"{n}.wav", a.encoded()) for n, a in enumerate(wide[1:])])
    assert judged(model, wide[0].samples[0]).verdict == "normal"
    assert judged(model, whine(wide[0].samples[0], 48_000)).verdict == "anomalous"


@pytest.mark.parametrize("disguised", [False, True])
def test_a_narrow_clip_is_judged_on_the_shared_band(disguised, gear, gear_model, healthy_gear):
    def narrow(samples):
        audio = Audio(samples, 44_100).resampled(8000).resampled(44_100 if disguised else 8000)
        return judged(gear_model, audio.samples, audio.rate)

    found = narrow(healthy_gear)
    # In a file that could hold them, it may be the machine that has lost its highs.
    assert found.verdict == ("check" if disguised else "normal")
    assert "Judged only below 3." in found.problem
    assert narrow(read_audio(gear[2][0]).samples[0]).verdict == "anomalous"


@pytest.mark.parametrize("bit_rate", [64_000, 128_000])
@pytest.mark.parametrize(("container", "codec"), [("mp3", "mp3"), ("mp4", "aac")])
def test_lossy_encoding_neither_makes_nor_hides_a_fault(
    container, codec, bit_rate, gear, gear_model, healthy_gear
):
    sounds = (healthy_gear, read_audio(gear[2][0]).samples[0])
    table = gear_model.score(
        [Source("a", encode(s, 44_100, container, codec, bit_rate)) for s in sounds]
    )
    assert table.verdict[0] in ("normal", "check")
    assert table.verdict[1] == "anomalous"


def test_a_model_trained_on_mp3_takes_wav(gear):
    model = asd_core.train([changed(source, CHANGES["MP3 128k"]) for source in gear[0][::3]])
    assert model.bandwidth_hz == 14_000
    assert (model.score(gear[1]).verdict == "anomalous").mean() <= 0.15


@pytest.mark.parametrize("kind", ["dither", "20 dB down", "fade", "8-bit", "integer scale"])
def test_what_recorders_and_editors_do_is_named_and_is_no_fault(kind, gear_model, healthy_gear):
    samples, lead = healthy_gear.copy(), 6000
    if kind == "dither":
        samples[:lead] = np.random.default_rng(0).integers(-1, 2, lead) / 2**15
    samples[:lead] *= 0.1 if kind == "20 dB down" else 1
    samples[: 2 * lead] *= np.linspace(0, 1, 2 * lead) if kind == "fade" else 1
    samples *= 2**15 if kind == "integer scale" else 1
    content = Audio(samples, 44_100).encoded(subtype="PCM_U8" if kind == "8-bit" else "FLOAT")
    found = gear_model.assess(Source("a.wav", content))
    assert found.verdict in ("normal", "check")
    assert found.problem or found.verdict == "normal"
    assert found.cause != "stopped"


def test_a_leak_that_drowns_the_strokes_is_a_fault_not_a_stop(valve_model, healthy_valve):
    hiss = 4 * healthy_valve.std() * np.random.default_rng(0).standard_normal(len(healthy_valve))
    assert judged(valve_model, healthy_valve + hiss).verdict == "anomalous"


@pytest.mark.parametrize(("gain", "words"), [(2, "level is"), (-1, "polarity is reversed")])
def test_a_rewired_microphone_is_named_and_the_beam_is_left_off(gain, words, data):
    clips = sorted((data / "mimii" / "fan" / "id_02" / "normal").iterdir())
    model = asd_core.train(clips[1:])
    samples = read_audio(one_source(clips[0])).samples
    assert (model.recipe.filter, judged(model, samples).problem) == ("spatial", "")
    found = judged(model, samples * [[1], [gain], [1], [1]])
    assert found.verdict != "anomalous"
    assert words in found.problem


@pytest.mark.parametrize("exclude", [{"a.wav": [(0, 1)]}, [(2, 1)], (0, 1), [(0, float("nan"))]])
def test_a_wrong_stretch_is_refused(exclude, gear, gear_model):
    with pytest.raises(asd_core.AsdError, match="list of"):
        gear_model.score(gear[1][0], exclude=exclude)


def test_damage_is_named_and_is_no_fault(gear_model, healthy_gear):
    plain = judged(gear_model, healthy_gear)
    assert judged(gear_model, healthy_gear + 0.02).score == pytest.approx(plain.score, abs=0.01)
    limit = 1.5 * healthy_gear.std()
    clipped = judged(gear_model, healthy_gear.clip(-limit, limit))
    assert (clipped.verdict, clipped.cause) == ("check", "clipping")
    gaps = healthy_gear.copy()
    gaps[20_000:22_000] = gaps[60_000:60_500] = 0
    found = judged(gear_model, gaps)
    assert found.verdict != "anomalous"
    assert "2 drop-outs" in found.problem


def test_length_alone_does_not_move_the_verdict(
    gear_model, healthy_gear, valve_model, healthy_valve
):
    assert judged(gear_model, healthy_gear[:44_100]).verdict == "normal"
    long = judged(valve_model, np.resize(healthy_valve, 61 * 16_000))
    assert (long.verdict, len(long.windows)) == ("normal", 7)
    short = judged(valve_model, healthy_valve[:16_000])
    assert short.verdict == "unusable"
    assert "too short to hold this machine's cycle" in short.problem


def test_in_a_long_recording_a_mild_blip_is_timed_and_a_lasting_fault_is_an_alarm(
    gear, gear_model, healthy_gear
):
    def joined(*sounds):
        fade = np.minimum(1, np.minimum(np.arange(88_200), np.arange(88_200)[::-1]) / 400)
        return judged(gear_model, np.concatenate([sound * fade for sound in sounds]))

    healthy, faulty = [healthy_gear] * 5, [read_audio(s).samples[0] for s in gear[2][:3]]
    assert joined(*healthy, *healthy).verdict == "normal"
    assert joined(*healthy, *faulty, *healthy).verdict == "anomalous"
    blip = joined(*healthy, faulty[0], *healthy)
    assert blip.verdict != "normal"
    assert blip.worst_window.start_s == 10


def test_a_dead_first_channel_is_passed_over_and_named(gear_model, healthy_gear):
    found = judged(gear_model, np.stack([0 * healthy_gear, healthy_gear]))
    assert found.score == judged(gear_model, healthy_gear).score
    assert "channel 2 was used" in found.problem


def test_one_unreadable_file_is_named_and_the_rest_are_scored(gear, gear_model):
    table = gear_model.score([gear[2][0], Source("notes.wav", b"no sound here"), gear[2][1]])
    assert list(table.verdict) == ["anomalous", "unusable", "anomalous"]
    assert list(table.score.isna()) == [False, True, False]
    assert "not a sound file" in table.problem[1]


def test_the_false_alarm_rate_moves_the_threshold_and_not_the_scores(gear, gear_model):
    usual, strict = (gear_model.with_false_alarm_rate(r).score(gear[1]) for r in (0.05, 0.001))
    assert list(usual.score) == list(strict.score)
    assert strict.threshold[0] > usual.threshold[0]
