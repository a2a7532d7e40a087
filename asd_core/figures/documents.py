"""The HTML files that stand alone: each template extends page.html."""

from datetime import datetime

import jinja2
from plotly.offline import get_plotlyjs

from asd_core.figures.player import player_head


def render(template: str, *, has_figures: bool = True, **values: object) -> str:
    loader = jinja2.PackageLoader("asd_core.figures", "templates")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    plotly = get_plotlyjs() if has_figures else ""
    shared = {"made": datetime.now(), "player_head": player_head(), "plotly": plotly}
    return environment.get_template(template).render(**shared, **values)
