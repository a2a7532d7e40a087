"""One HTML file that explains a clip or a batch, with its sound. It needs no network."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from asd_core.explain.explanation import Explanation
from asd_core.explain.sentences import seconds
from asd_core.figures import explanation as figures
from asd_core.figures.causes import evidence_figure
from asd_core.figures.documents import render
from asd_core.figures.outcomes import OUTCOME_STYLES
from asd_core.figures.player import player_html, player_payload
from asd_core.figures.theme import BLUE, GREY, VERMILION, VerdictStyle
from asd_core.model.outcome import OUTCOMES, QUIET, outcome

MOST_IN_FULL = 25
"""Each holds two sounds, and the file should stay small enough to mail."""
_MOST_WITH_NORMAL_IN_FULL = 5
_STYLES = OUTCOME_STYLES | {
    "faulty": VerdictStyle(VERMILION, "▲", "", "Confirmed fault"),
    "healthy": VerdictStyle(BLUE, "✓", "", "Marked healthy"),
    "": VerdictStyle(GREY, "–", "", "Dismissed"),
}
"""By outcome, or by the label that a person gave after listening."""
_ORDER = ("faulty", *OUTCOMES, "healthy", "")
_SETTLED = (*QUIET, "healthy", "")


@dataclass(frozen=True)
class Review:
    """What people have said of a clip."""

    label: str = ""
    reviewed: bool = False
    """Someone gave the label, or dismissed the clip. Otherwise the label came with the file."""
    note: str = ""


@dataclass(frozen=True)
class _Row:
    number: int
    file: str
    outcome: str
    score: float | None
    summary: str
    excluded: tuple[tuple[float, float], ...]
    review: Review

    @property
    def finding(self) -> str:
        """A person's word stands above the model's."""
        review = self.review
        return review.label if review.reviewed and review.label in _STYLES else self.outcome

    @property
    def rank(self) -> tuple[int, float, int]:
        return -_ORDER.index(self.finding), self.score or 0, -self.number


def report_html(
    explanations: Iterable[Explanation],
    *,
    title: str = "",
    facts: Sequence[str] = (),
    reviews: Sequence[Review] = (),
    still_learning: bool = False,
) -> str:
    """Lists every clip, and shows the worst in full. `facts` are sentences about the model.

    Only those shown in full are kept in memory, so `explanations` may be a long generator.
    `reviews`, if given, has one for each.
    """
    rows: list[_Row] = []
    worst: list[tuple[tuple[int, float, int], int, Explanation]] = []
    for number, why in enumerate(explanations):
        heard = outcome(why.verdict, why.cause, still_learning)
        review = reviews[number] if reviews else Review()
        rows.append(_Row(number, why.file, heard, why.score, why.summary, why.excluded, review))
        if why.sound is not None:
            keep = heapq.heappush if len(worst) < MOST_IN_FULL else heapq.heappushpop
            keep(worst, (rows[-1].rank, number, why))
    shown = {
        number: _section(why)
        for _, number, why in sorted(worst, reverse=True)
        if rows[number].finding not in _SETTLED or len(rows) <= _MOST_WITH_NORMAL_IN_FULL
    }
    return render(
        "report.html",
        has_figures=bool(shown),
        title=title,
        facts=facts,
        rows=sorted(rows, key=lambda row: row.rank, reverse=True),
        names=short_names([row.file for row in rows]),
        counts=Counter(row.finding for row in sorted(rows, key=lambda r: r.rank, reverse=True)),
        shown=shown,
        left_out=sum(
            row.finding not in (*_SETTLED, "unusable") and row.number not in shown for row in rows
        ),
        still_learning=still_learning,
        styles=_STYLES,
        seconds=seconds,
    )


def short_names(paths: Sequence[str]) -> list[str]:
    """File names, with only as many folders as tell them apart: a report gives no local paths."""
    parts = [PureWindowsPath(path).parts or ("",) for path in paths]
    names: dict[tuple[str, ...], str] = {}
    for depth in range(1, max(map(len, parts), default=0) + 1):
        endings = Counter(each[-depth:] for each in set(parts))
        for each in parts:
            if each not in names and (endings[each[-depth:]] == 1 or depth >= len(each)):
                names[each] = "/".join(each[-depth:])
    return [names[each] for each in parts]


def _section(why: Explanation) -> dict[str, Any]:
    assert why.standing
    spectrum = figures.range_figure(why, figures.telling_view(why))
    return {
        "why": why,
        "causes": [(cause, evidence_figure(cause.evidence).to_json()) for cause in why.causes],
        "player": player_html(player_payload(**figures.player_inputs(why))),
        "timeline": figures.explained_timeline(why).to_json() if why.standing.windows[1:] else None,
        "spectrum": spectrum.to_json(),
        "view": figures.VIEW_NAMES[figures.telling_view(why)],
        "course": figures.course_figure(why).to_json(),
        "standing": figures.standing_figure(why.standing, why.verdict).to_json(),
        "features": figures.features_figure(why).to_json() if why.features else None,
    }
