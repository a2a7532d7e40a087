"""All that touches PortAudio, as a program of its own: `sound_card` says why.

It takes a request as JSON, and prints a line of JSON, then the samples as 32-bit integers.
"""

import json
import sys
import time
from typing import Any

_SETTLING_S = 0.5
"""A converter wakes with a thump or a gap."""


def _inputs() -> tuple[dict[str, Any], bytes]:
    import sounddevice

    found = [
        {
            "name": each["name"],
            "system": sounddevice.query_hostapis(each["hostapi"])["name"],
            "channels": each["max_input_channels"],
            "rate": round(each["default_samplerate"]),
            "is_default": each["index"] == sounddevice.default.device[0],
        }
        for each in sounddevice.query_devices()
        if each["max_input_channels"]
    ]
    return {"inputs": found}, b""


def _record(
    device: str | None, seconds: float, rate: int | None, channels: int
) -> tuple[dict[str, Any], bytes]:
    import sounddevice

    if device is None and sounddevice.default.device[0] < 0:
        raise ValueError("There is no input device")
    card = sounddevice.query_devices(device, "input")
    rate = rate or round(card["default_samplerate"])
    options = {"device": card["index"], "channels": channels, "samplerate": rate, "dtype": "int32"}
    with sounddevice.RawInputStream(**options, latency=_SETTLING_S) as stream:
        stream.read(round(_SETTLING_S * rate))
        started = time.time()
        samples, overflowed = stream.read(round(seconds * rate))
    if overflowed:
        raise ValueError("Samples were lost, as happens when the computer is too busy")
    return {"name": card["name"], "rate": rate, "started": started}, bytes(samples)


def main(request: dict[str, Any]) -> None:
    try:
        facts, samples = _record(**request) if request else _inputs()
    except Exception as error:
        facts, samples = {"error": str(error.args[0] if error.args else error)}, b""
    sys.stdout.buffer.write(json.dumps(facts).encode() + b"\n" + samples)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
