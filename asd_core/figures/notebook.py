"""How a model and an explanation show themselves in a notebook."""

from html import escape

import jinja2

from asd_core.explain.explanation import Explanation
from asd_core.figures.explanation import player_inputs
from asd_core.figures.player import player_head, player_html, player_payload
from asd_core.model.model import TrainedModel
from asd_core.model.trust import trust_statement

_TEMPLATES = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
# The classes keep MathJax from reading a dollar sign in a file's name as mathematics.
_CARD = _TEMPLATES.from_string(
    """<div class="tex2jax_ignore mathjax_ignore" style="max-width: 60em">
<p><strong>{{ heading }}</strong></p><p>{{ lead }}</p>
<ul>{% for line in lines if line %}<li>{{ line }}</li>{% endfor %}</ul>{{ player | safe }}</div>"""
)
_FRAME_PAGE = """<!doctype html><meta charset="utf-8">{head}
<body style="margin: 0; font: 14px system-ui, sans-serif; background: white; color: #222">
<div style="padding: 8px">{player}</div>
<script>new ResizeObserver(() => {{
  if (frameElement) frameElement.style.height = `${{document.body.scrollHeight}}px`;
}}).observe(document.body);</script>"""


def model_html(model: TrainedModel) -> str:
    recipe = model.recipe
    left_out = [
        f"{clip.name} was left out. {clip.left_out}" for clip in model.clips if clip.left_out
    ]
    return _CARD.render(
        heading=f"{recipe.detector}, trained on {model.healthy_count} healthy recordings",
        lead=trust_statement(model),
        lines=[
            f"Its threshold is {model.threshold:.3g}.",
            *model.how_it_listens,
            *recipe.warnings,
            *left_out[:5],
            f"{len(left_out) - 5} more were left out." if left_out[5:] else "",
        ],
        player="",
    )


def explanation_html(why: Explanation) -> str:
    standing = why.standing
    scored = (
        standing and f"Score {standing.score:.3g}, against {standing.threshold:.3g} for an alarm."
    )
    return _CARD.render(
        heading=f"{why.file}: {why.verdict}",
        lead=why.summary,
        lines=[why.confidence, *why.notes, *why.further, scored],
        player=_player(why) if why.sound else "",
    )


def _player(why: Explanation) -> str:
    """In a frame, so that its keys and styles and the notebook's keep apart."""
    player = player_html(player_payload(**player_inputs(why)))
    page = escape(_FRAME_PAGE.format(head=player_head(), player=player))
    style = "width: 100%; height: 420px; border: 0"
    return f'<iframe title="Player" style="{style}" srcdoc="{page}"></iframe>'
