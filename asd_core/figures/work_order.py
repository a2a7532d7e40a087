"""One page, fit to print, that sends someone to a machine. On a screen it plays the sound too."""

from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from asd_core.explain.causes.records import Cause
from asd_core.explain.explanation import Explanation
from asd_core.figures import explanation as figures
from asd_core.figures.causes import evidence_figure
from asd_core.figures.documents import render
from asd_core.figures.outcomes import STATE_STYLES
from asd_core.figures.player import player_html, player_payload
from asd_core.figures.report import short_names

_MOST_NOTES = 3
_FIGURE_HEIGHT = 270


@dataclass(frozen=True)
class WorkOrder:
    machine: str
    state: str | None
    title: str
    finding: str
    course: str
    certainty: str
    steps: Sequence[str]
    why: Explanation
    """Of the clearest recording."""
    cause: Cause | None
    facts: Sequence[str] = ()

    @property
    def evidence(self) -> str:
        return " ".join(self.cause.evidence.details) if self.cause else ""


def work_order_html(order: WorkOrder, course: go.Figure | None, notes: Sequence[str]) -> str:
    why, view = order.why, figures.telling_view(order.why)
    shown = [("Its course", course)] if course else []
    if order.cause:
        shown.append(("The pattern behind the likely cause", evidence_figure(order.cause.evidence)))
    else:
        heading = f"{figures.VIEW_NAMES[view]} against the healthy range"
        shown.append((heading, figures.range_figure(why, view)))
    return render(
        "work_order.html",
        order=order,
        style=STATE_STYLES.get(order.state or ""),
        figures=[
            (name, each.update_layout(height=_FIGURE_HEIGHT).to_json()) for name, each in shown
        ],
        player=player_html(player_payload(**figures.player_inputs(why), layout="compact")),
        clearest=short_names([why.file])[0],
        notes=notes[-_MOST_NOTES:],
    )
