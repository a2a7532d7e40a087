"""The Spectrogram page's controls for showing orders in place of hertz."""

from collections.abc import Mapping, Sequence

import numpy as np
import streamlit as st

from asd_core.audio.sound import Audio
from asd_core.explain.orders import Tracked, track
from asd_core.figures.inspection import Turning
from asd_core.figures.player import payload_id
from asd_core.workspace.clips import Clip
from asd_core.workspace.machines import Machine
from asd_core.workspace.speeds import shaft_speed
from pages.widgets import resources

_MOST_SPEED_RATIO = 5


def turning(
    machine: Machine, clips: Sequence[Clip], sounds: Mapping[str, Audio]
) -> dict[str, Turning] | None:
    """Each sound's speed, which the user may correct. None until orders can be shown."""
    found, said = {}, []
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for clip, (name, audio) in zip(clips, sounds.items(), strict=False):
            known = shaft_speed(resources.workspace(), machine, clip)
            offered = float(np.clip(round(known.rpm, 1), 1, 1e6)) if known else None
            key = f"orders_rpm_{clip.id}_{offered}"
            rpm = st.number_input(f"{name} (rpm)", 1.0, 1e6, offered, 1.0, "%g", key, width=150)
            if rpm is None:
                said.append(f"**Type the shaft speed of {name.lower()} to see orders.**")
                continue
            found[name] = Turning(rpm, _tracked(payload_id({"": audio}), audio))
            origin = known.origin if known and rpm == offered else "as typed"
            said.append(f"{name}: the speed is {origin}. {_wander(found[name])}")
        speeds = [each.rpm for each in found.values()]
        comparable = bool(speeds) and max(speeds) <= _MOST_SPEED_RATIO * min(speeds)
        if speeds and not comparable:
            said = [f"**Speeds over {_MOST_SPEED_RATIO} times apart are not compared in orders.**"]
        st.caption("  \n".join(said))
    return found if comparable and len(found) == len(sounds) else None


def _wander(turning: Turning) -> str:
    speeds = turning.rpm * turning.tracked.speeds
    if not np.ptp(speeds):
        return "No change of speed is heard in this stretch."
    return (
        f"Taken as this stretch's mean, it moves between {speeds.min():,.0f} and "
        f"{speeds.max():,.0f} rpm, and the orders follow it."
    )


@st.cache_resource(max_entries=4, show_spinner="Following the speed")
def _tracked(identity: str, _audio: Audio) -> Tracked:
    return track(_audio)
