import base64
import html
import io
import json

import numpy as np
import pytest
import soundfile
from PIL import Image

from asd_core.audio.sound import Audio
from asd_core.figures.player import PlayerRegion, payload_id, player_html, player_payload


def tone(hz, level=0.01, rate=16_000):
    return Audio(np.float32(level * np.sin(2 * np.pi * hz * np.arange(rate) / rate)), rate)


def shades(version):
    return np.array(Image.open(io.BytesIO(base64.b64decode(version["image"].split(",")[1]))))


def test_versions_share_one_colour_scale_and_one_frequency_axis():
    payload = player_payload({"loud": tone(1000), "quiet": tone(1000, 0.001, rate=48_000)})
    loud, quiet = (shades(version)[::-1, 300] for version in payload["versions"])
    step_db = (payload["scale"]["high_db"] - payload["scale"]["low_db"]) / 63
    assert (int(loud.max()) - int(quiet.max())) * step_db == pytest.approx(20, abs=1.5)
    axis = payload["axis_hz"]
    for column in (loud, quiet):
        height = (column.argmax() + 0.5) / len(column)
        assert np.interp(height, np.linspace(0, 1, len(axis)), axis) == pytest.approx(1000, abs=40)


@pytest.mark.parametrize(("rate", "played"), [(1000, 8000), (44_100, 44_100), (192_000, 48_000)])
@pytest.mark.parametrize("level", [0, 1e-6, 3])
def test_any_rate_and_level_arrives_at_its_true_level(rate, played, level):
    (version,) = player_payload({"a": tone(200, level, rate)})["versions"]
    samples, found = soundfile.read(io.BytesIO(base64.b64decode(version["audio"])))
    assert found == played
    assert version["peak"] * samples.std() == pytest.approx(level / np.sqrt(2), rel=0.01)


def test_regions_are_moved_onto_the_stretch_that_is_played():
    regions = [
        PlayerRegion(60.25, 99, None, 500, "a", 10.5),
        PlayerRegion(None, None, 9, None, "b"),
    ]
    payload = player_payload({"a": tone(99), "b": tone(99)}, regions=regions, start_s=(60, 10))
    keys = ("start_s", "end_s", "low_hz", "high_hz", "second_start_s")
    found = [[region[key] for key in keys] for region in payload["regions"]]
    assert found == [[0.25, 1, 0, 500, 0.5], [0, 1, 9, pytest.approx(8000), 0]]


def test_one_changed_sample_is_another_sound():
    first, second = tone(99), tone(99)
    assert payload_id({"a": first}) == payload_id({"a": second})
    second.samples[7777] = 0.5
    assert payload_id({"a": first}) != payload_id({"a": second})


def test_names_stay_text_in_html():
    name = '"><script>alert(1)</script>'
    markup = player_html(player_payload({name: tone(99)}))
    assert markup.count("<") == 2
    assert json.loads(html.unescape(markup.split('"')[1]))["versions"][0]["name"] == name
