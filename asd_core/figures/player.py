"""What the player is given, in the app and in the HTML report alike. Its script is in assets/."""

import base64
import hashlib
import html
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image
from plotly.colors import get_colorscale, hex_to_rgb

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.figures import theme
from asd_core.figures.frequency_axis import FrequencyAxis
from asd_core.figures.spectrogram import shared_range, spectrogram

Layout = Literal["side", "single", "compact"]

# The loudest version is brought to this level, unless its peaks would then clip.
_LOUDNESS = {"rms": 0.1, "peak": 0.9, "most_gain": 1e5}
_PLAYED_RATES = (8000, 48_000)
_PICTURE_SIZES = {"side": (200, 600), "single": (240, 1000), "compact": (104, 800)}
_TICK_GAPS = {"side": 0.085, "single": 0.06, "compact": 0.16}
_SHADES = 64
_SCRIPTS = ("player_sound.js", "player_view.js", "player.js")


@dataclass(frozen=True)
class PlayerRegion:
    """A box on the first version's axes. None stands for that end of the axis."""

    start_s: float | None
    end_s: float | None
    low_hz: float | None
    high_hz: float | None
    label: str
    second_start_s: float | None = None
    """Where its counterpart starts on the second version's axis, if not at the same place."""


def player_payload(
    versions: Mapping[str, Audio],
    *,
    regions: Sequence[PlayerRegion] = (),
    layout: Layout = "side",
    start_s: float | Sequence[float] = 0.0,
) -> dict[str, Any]:
    """JSON for the script. `start_s` is where the versions begin in their recordings."""
    sounds = [_playable(audio) for audio in versions.values()]
    starts = np.broadcast_to(start_s, len(sounds)).astype(float).tolist()
    axis = FrequencyAxis(0, max(audio.rate for audio in sounds) / 2)
    rows, columns = _PICTURE_SIZES[layout]
    pictures = [spectrogram(a, high_hz=axis.high_hz, rows=rows, columns=columns) for a in sounds]
    low_db, high_db = shared_range(pictures)
    duration_s = max(audio.duration_s for audio in sounds)
    return {
        "id": payload_id(versions, regions, layout, start_s),
        "layout": layout,
        "duration_s": duration_s,
        "loudness": _LOUDNESS,
        "axis_hz": axis.edges_hz(128).round(2).tolist(),
        "hz_ticks": _ticks(axis, _TICK_GAPS[layout]),
        "scale": {"low_db": low_db, "high_db": high_db, "colours": _colours()},
        "regions": [_region(region, starts, duration_s, axis.high_hz) for region in regions],
        "versions": [
            {
                "name": name,
                "start_s": start,
                "duration_s": audio.duration_s,
                "image": _image((picture.db - low_db) / (high_db - low_db)),
                **_sound(audio),
            }
            for name, audio, picture, start in zip(versions, sounds, pictures, starts, strict=True)
        ],
    }


def payload_id(versions: Mapping[str, Audio], *options: object) -> str:
    """The same for the same sound and options, from every sample."""
    shapes = [(name, audio.rate, audio.samples.shape) for name, audio in versions.items()]
    digest = hashlib.sha256(repr((shapes, options)).encode())
    for audio in versions.values():
        digest.update(np.ascontiguousarray(audio.samples).data)
    return digest.hexdigest()


def player_head() -> str:
    """For a page's <head>: brings every `player_html` in the page to life."""
    mount = (
        'for (const host of document.querySelectorAll("[data-asd-player]"))'
        " mountPlayer(host, JSON.parse(host.dataset.asdPlayer));"
    )
    return f'<style>{player_style()}</style><script type="module">{player_script()}{mount}</script>'


def player_html(payload: Mapping[str, Any]) -> str:
    return f'<div data-asd-player="{html.escape(json.dumps(payload))}"></div>'


def player_script() -> str:
    """Defines `mountPlayer(host, payload)`."""
    return "\n".join(asset(name) for name in _SCRIPTS)


def player_style() -> str:
    return asset("player.css")


@cache
def asset(name: str) -> str:
    package = Path(__file__).parents[1]
    app = package / "webapp" if (package / "webapp").is_dir() else package.parent
    return (app / "assets" / name).read_text(encoding="utf-8")


def _playable(audio: Audio) -> Audio:
    samples = np.atleast_2d(audio.samples)[0].astype(np.float32)
    return Audio(np.nan_to_num(samples, posinf=0, neginf=0), audio.rate)


def _sound(audio: Audio) -> dict[str, Any]:
    """Each version fills its 16 bits, however quiet it is; `peak` gives it back its level."""
    audio = audio.resampled(int(np.clip(audio.rate, *_PLAYED_RATES)))
    # The headroom is for the browser's own resampling.
    peak = float(np.abs(audio.samples).max()) / 0.7 or 1.0
    encoded = Audio(audio.samples / peak, audio.rate).encoded("FLAC", "PCM_16")
    return {"peak": peak, "audio": base64.b64encode(encoded).decode()}


@cache
def _colours() -> tuple[str, ...]:
    return tuple(colour for _, colour in get_colorscale(theme.LEVEL_SCALE))


def _image(shares: Array) -> str:
    stops = np.array([hex_to_rgb(colour) for colour in _colours()])
    places = np.linspace(0, len(stops) - 1, _SHADES)
    palette = np.stack([np.interp(places, np.arange(len(stops)), hue) for hue in stops.T], axis=1)
    image = Image.fromarray(np.round(np.clip(shares[::-1], 0, 1) * (_SHADES - 1)).astype(np.uint8))
    image.putpalette(palette.astype(np.uint8).tobytes())
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def _ticks(axis: FrequencyAxis, gap: float) -> list[float]:
    """From the top down, those of the axis's ticks that have room for a label."""
    kept: list[float] = []
    for hz in reversed(axis.ticks_hz()):
        if not kept or axis.position(kept[-1]) - axis.position(hz) >= gap * axis.span[1]:
            kept.append(hz)
    return kept


def _region(
    region: PlayerRegion, starts: Sequence[float], duration_s: float, top_hz: float
) -> dict[str, Any]:
    def inside(value: float | None, origin: float, otherwise: float, most: float) -> float:
        return otherwise if value is None else float(np.clip(value - origin, 0, most))

    start_s = inside(region.start_s, starts[0], 0, duration_s)
    return {
        "label": region.label,
        "start_s": start_s,
        "end_s": inside(region.end_s, starts[0], duration_s, duration_s),
        "low_hz": inside(region.low_hz, 0, 0, top_hz),
        "high_hz": inside(region.high_hz, 0, top_hz, top_hz),
        "second_start_s": inside(region.second_start_s, starts[:2][-1], start_s, duration_s),
    }
