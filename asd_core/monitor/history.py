"""A series of recordings as one table, with the state after each."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from asd_core.audio.sources import Source
from asd_core.metadata.cells import Table
from asd_core.metadata.facts import clip_facts, with_stamp
from asd_core.model.model import TrainedModel
from asd_core.monitor.condition import condition_of
from asd_core.monitor.readings import Reading, Thresholds
from asd_core.monitor.track import Track
from asd_core.progress import Progress
from asd_core.verdict.scoring import assess_all, assessment_table

if TYPE_CHECKING:
    import pandas as pd


def history_table(
    model: TrainedModel,
    sources: Sequence[Source],
    metadata: "Table | None",
    progress: Progress,
    jobs: int | None,
) -> "pd.DataFrame":
    """In time order. Recordings with no time come last, in the order given."""
    import pandas as pd

    named = zip(clip_facts([source.name for source in sources], metadata), sources, strict=True)
    clips = [(with_stamp(facts, source), source) for facts, source in named]
    clips.sort(key=lambda clip: clip[0].time or datetime.max)
    in_order, rpms = [source for _, source in clips], [facts.rpm for facts, _ in clips]
    track, limits, assessments, rows = Track(), Thresholds.of(model), [], []
    for (facts, _), found in zip(
        clips, assess_all(model, in_order, rpms=rpms, jobs=jobs), strict=True
    ):
        case = track.add(Reading.of(found, facts.time), limits)
        said = condition_of(track, facts.time or datetime.min, still_learning=model.still_learning)
        assessments.append(found)
        rows.append((facts.time, track.state, case, said.reason, said.next_step))
        progress(len(rows) / len(clips), "Scoring")
    followed = pd.DataFrame(rows, columns=["time", "state", "case", "reason", "next_step"])
    followed = followed.astype({"time": "datetime64[us]", "case": "Int64"})
    return assessment_table(in_order, assessments).join(followed)
