"""What every page stands in: navigation, the title, empty states and the error boundary."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, NoReturn, ParamSpec

import streamlit as st

from asd_core.errors import AsdError
from asd_core.workspace.machines import Machine
from asd_core.workspace.workspace import Workspace
from pages.widgets import activity, place, resources
from pages.widgets.text import escape

P = ParamSpec("P")
ROOT = Path(__file__).parents[2]
PAGES = {
    "Monitor": (
        ("Machines", "factory", "What do I monitor, and what needs me?"),
        ("Record", "mic", "How does it sound right now?"),
        ("Clips", "library_music", "What did I bring, and which are the healthy ones?"),
        ("Train", "model_training", "Learn the healthy sound, and see how far to trust it."),
        ("Review", "fact_check", "What is wrong with it, and do I agree?"),
        ("Connect", "notifications", "Who is told of a change, and who may send recordings?"),
    ),
    "Look closer": (
        ("Explain", "troubleshoot", "Why was this clip flagged?"),
        ("Listen", "headphones", "How does it sound raw, filtered, and beside a healthy one?"),
        ("Spectrogram", "graphic_eq", "What is in this clip, in seconds, hertz and decibels?"),
        ("SVD", "stacked_line_chart", "Which spectral shapes make up this machine's sound?"),
        ("Timbre", "tune", "How do boominess, roughness and the rest move?"),
        ("Map", "scatter_plot", "Where does this clip sit among the others?"),
    ),
}
_QUESTIONS = {title: question for section in PAGES.values() for title, _, question in section}
SYNTHETIC_BADGE = ":violet-badge[:material/science: Synthetic demo]"


def run() -> None:
    page = _navigation()
    st.session_state.in_shell = True
    st.logo(str(ROOT / "assets" / "logo.svg"), icon_image=str(ROOT / "assets" / "icon.svg"))
    st.html(ROOT / "assets" / "app.css")
    place.read_url()
    with boundary():
        page.run()
    place.write_url()


def page(title: str, *, of_machine: bool = True) -> Workspace:
    """The first call of every page: draws its title, the machine picker and the running jobs."""
    if not st.session_state.get("in_shell"):
        # A fresh server runs a bookmarked page without app.py, until it has seen the navigation.
        _navigation()
        st.session_state.in_shell = True
        st.rerun()
    st.set_page_config(page_title=f"{title} · ASD Workbench")
    workspace = resources.workspace()
    chosen = _machine_picker(workspace.machines.all())
    heading, progress = st.columns([5, 4])
    with heading.container(gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.title(title, anchor=False, width="content")
            if chosen and of_machine:
                badge = SYNTHETIC_BADGE if chosen.synthetic else ""
                st.markdown(f"**{escape(chosen.name)}** {badge}", width="content")
        st.caption(_QUESTIONS[title])
    with progress:
        jobs = activity.running_jobs(workspace)
    with st.container():
        notices = st.session_state.pop("notices", [])
        for kind, message in notices:
            getattr(st, kind)(escape(message))
        activity.ended_jobs(workspace, jobs, other_news=bool(notices))
    return workspace


def machine() -> Machine:
    """The chosen machine. Without any, the page ends here."""
    machine_id = place.here().machine
    if machine_id is None:
        empty(
            "There are no machines yet. Try the demo, or add your own.", "machines", "Get started"
        )
    return resources.workspace().machines.get(machine_id)


def empty(message: str, page: str, action: str) -> NoReturn:
    """Ends the page with a (Markdown) message and a button to the page for the next step."""
    with st.container(border=True, horizontal_alignment="center"):
        st.space("small")
        st.markdown(message, text_alignment="center")
        if st.button(action, type="primary", icon=":material/arrow_forward:", key="next_step"):
            place.open_page(page)
        st.space("small")
    place.write_url()
    st.stop()


@contextmanager
def boundary() -> Iterator[None]:
    """Shows a failure inside it as a sentence, and lets the rest of the page go on."""
    try:
        yield
    except Exception as error:
        st.error(escape(_sentence(error)), icon=":material/error:")


def guarded(callback: Callable[P, Any]) -> Callable[P, None]:
    """For widgets' callbacks, which run outside the boundary. A returned text is shown.

    As with a job's, a second line means that something needs attention.
    """

    @wraps(callback)
    def run_guarded(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            if isinstance(said := callback(*args, **kwargs), str):
                notify(said, "warning" if "\n" in said else "toast")
        except Exception as error:
            notify(_sentence(error), "error")

    return run_guarded


def notify(message: str, kind: str = "toast") -> None:
    """Shows plain text at the top of the next run: "toast", "error", "warning" or "success"."""
    st.session_state.setdefault("notices", []).append((kind, message))


def _sentence(error: Exception) -> str:
    if isinstance(error, AsdError):
        return str(error)
    logging.getLogger("asd").error("A page failed", exc_info=error)
    return (
        f"Something unexpected went wrong ({type(error).__name__}). Your recordings and models "
        "are safe. Reload the page; the details are in the terminal that runs the app."
    )


def _navigation() -> Any:
    # Without an icon of ours set first, the browser fetches the page's own from Google.
    st.set_page_config(page_icon=str(ROOT / "assets" / "icon.svg"), layout="wide")

    def entry(title: str, icon: str) -> Any:
        script = ROOT / "pages" / f"{title.lower()}.py"
        return st.Page(script, title=title, icon=f":material/{icon}:")

    sections = {name: [entry(*each[:2]) for each in pages] for name, pages in PAGES.items()}
    # A default page loses its own URL, so the root is a page that only forwards.
    home = st.Page(
        lambda: place.open_page("machines"), title="Home", default=True, visibility="hidden"
    )
    sections["Monitor"].append(home)
    return st.navigation(sections, expanded=True)


def _machine_picker(machines: list[Machine]) -> Machine | None:
    by_id = {machine.id: machine for machine in machines}
    if place.here().machine not in by_id:
        place.move(machine=next(iter(by_id), None))
    chosen = place.here().machine
    if chosen is None:
        return None
    st.session_state.machine_picker = chosen
    st.sidebar.selectbox(
        "Machine",
        by_id,
        format_func=lambda machine_id: by_id[machine_id].name,
        key="machine_picker",
        on_change=lambda: place.move(machine=st.session_state.machine_picker),
    )
    return by_id[chosen]
