"""Where the user is: the machine, clip and model that follow them, and live in the URL."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, NoReturn

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from asd_core.workspace.clips import Clip


@dataclass(frozen=True)
class Place:
    machine: int | None = None
    clip: int | None = None
    model: int | None = None
    """Only when the user picked one other than the model in use."""
    at: float | None = None
    """A moment in the stretch shown, in seconds. See `stretch.shown`."""


def here() -> Place:
    place: Place = st.session_state.get("place", Place())
    return place


def read_url() -> None:
    """Follows a bookmark, a link or the Back button.

    Every click also brings the browser's URL, which may lag behind one that we have just written.
    So on one page, a URL of our own counts only when the user has gone back to it.
    """
    given = {name: st.query_params[name] for name in asdict(Place()) if name in st.query_params}
    run = get_script_run_ctx()
    page = run and run.page_script_hash
    if went_back() or page != st.session_state.get("place_page", ""):
        st.session_state.place_page, st.session_state.place_urls = page, []
    if given and given not in st.session_state.place_urls:
        numbers = {name: _number(text, name == "at") for name, text in given.items()}
        st.session_state.place = Place(**numbers)
        st.session_state.place_urls.append(given)


def went_back() -> bool:
    """Whether the browser's Back or Forward button started this run."""
    run = get_script_run_ctx()
    return bool(run and run.is_history_navigation)


def write_url() -> None:
    wanted = _as_parameters(here())
    if st.query_params.to_dict() != wanted:
        st.session_state.setdefault("place_urls", []).append(wanted)
        st.query_params.from_dict(wanted)


def move(**changes: Any) -> None:
    """A new machine drops the clip and model, and a new clip drops the time. Safe in callbacks."""
    # A picker whose labels have just changed hands back its old label, though nobody touched it.
    if any(isinstance(value, str) for value in changes.values()):
        return
    place = here()
    if changes.get("machine", place.machine) != place.machine:
        place = Place()
    if changes.get("clip", place.clip) != place.clip:
        place = replace(place, at=None)
    st.session_state.place = replace(place, **changes)


def open_page(page: str, clip: Clip | None = None, *, at_s: float | None = None) -> NoReturn:
    """Goes to a page, such as "explain", on a clip and a time in it."""
    if clip:
        move(machine=clip.machine_id, clip=clip.id, at=at_s)
    st.switch_page(f"pages/{page}.py", query_params=_as_parameters(here()))


def link(page: str, label: str, *, icon: str | None = None, **changes: Any) -> None:
    """A link to a page. `changes` are to machine, clip, model or at; the rest stay."""
    start = here() if changes.get("machine", here().machine) == here().machine else Place()
    target = replace(start, **{"at": None} | changes)
    st.page_link(f"pages/{page}.py", label=label, icon=icon, query_params=_as_parameters(target))


def _as_parameters(place: Place) -> dict[str, str]:
    return {name: str(value) for name, value in asdict(place).items() if value is not None}


def _number(text: str, fraction: bool) -> Any:
    try:
        number = float(text) if fraction else int(text)
    except ValueError:
        return None
    return number if 0 <= number < 2**53 and math.isfinite(number) else None
