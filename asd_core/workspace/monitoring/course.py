"""A case's course in physical quantities."""

from typing import TYPE_CHECKING

from asd_core.arrays import spread_evenly
from asd_core.monitor.condition import place_name
from asd_core.workspace.catalogue import LIST, as_json, as_text
from asd_core.workspace.monitoring.cases import Case
from asd_core.workspace.monitoring.tracking import DEPARTURE, as_departure
from asd_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

_MOST_POINTS = 1000
_MOST_MEASURES = 3
_LEAST_BEFORE = 20


def course(workspace: Workspace, case: Case) -> tuple["pd.DataFrame", list[str]]:
    """A row a clip from a while before the case, and the names of its columns in dB over healthy:
    one for each band or rate in which the case shows most clearly."""
    import pandas as pd

    catalogue, time = workspace.catalogue, "ifnull(recorded, added)"
    scored = """FROM clips c JOIN scores s ON s.clip_id = c.id AND s.model_id = ?
        WHERE s.score IS NOT NULL AND s.cause != 'stopped'"""
    in_order = f"SELECT id {scored} AND baseline_id = ? AND {time} {{}} ? ORDER BY {time}, id"
    keys = case.model_id, case.baseline_id, as_text(case.started)
    before, since = (catalogue.column(in_order.format(side), *keys) for side in ("<", ">="))
    ids = before[-max(_LEAST_BEFORE, len(since) // 2) :] + since
    rows = catalogue.rows(
        f"""SELECT id, {time}, recorded IS NOT NULL, s.speed, {DEPARTURE} {scored}
        AND id IN {LIST} ORDER BY {time}, id""",
        case.model_id,
        as_json([ids[index] for index in spread_evenly(len(ids), _MOST_POINTS)]),
    )
    table = pd.DataFrame(map(tuple, rows), columns=["clip", "time", "dated", "speed", "departure"])
    table = table[table.departure.notna()].astype({"time": "datetime64[us]", "speed": float})
    departures = [as_departure(text) for text in table.departure]
    # The case's sound is that of its latest clips, and so at their speed.
    latest = table.speed[table.time <= case.last_heard].tail(3).median()
    faster = (table.speed / latest).fillna(1)
    measures = {
        place_name(place): [
            each.at(place, ratio) for each, ratio in zip(departures, faster, strict=True) if each
        ]
        for place in (case.sound.places[:_MOST_MEASURES] if case.sound else [])
    }
    return table.assign(**measures), list(measures)
