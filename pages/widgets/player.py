"""The one player of the app."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from asd_core.audio.sound import Audio
from asd_core.figures.player import (
    Layout,
    PlayerRegion,
    payload_id,
    player_payload,
    player_script,
    player_style,
)

_MOUNT = "\nexport default ({ parentElement, data }) => mountPlayer(parentElement, data);\n"


def player(
    versions: Mapping[str, Audio],
    *,
    key: str,
    regions: Sequence[PlayerRegion] = (),
    layout: Layout = "side",
    start_s: float | Sequence[float] = 0.0,
    autoplay: bool = False,
    cue: int = 0,
) -> None:
    """Under one `key`, new sound replaces the old, and the same sound plays on through reruns.

    `autoplay` starts a new sound. Each new `cue` but 0 starts even the same sound from its start.
    """
    options = {"regions": regions, "layout": layout, "start_s": start_s}
    payload = _payload(payload_id(versions, options), versions, options)
    # Components belong to a running server, so one registered at import would miss the next.
    mount = st.components.v2.component(
        "asd_player", js=player_script() + _MOUNT, css=player_style()
    )
    mount(key=key, data=payload | {"autoplay": autoplay, "cue": cue})


@st.cache_resource(max_entries=16, show_spinner=False)
def _payload(identity: str, _versions: Mapping[str, Audio], _options: Any) -> dict[str, Any]:
    return player_payload(_versions, **_options)
