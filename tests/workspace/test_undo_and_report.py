import re

import numpy as np
import pytest

from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.errors import AsdError
from asd_core.workspace import review
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.reporting import report
from asd_core.workspace.workspace import Workspace


def test_undo_survives_a_restart_and_overwrites_no_later_label(trained):
    before = trained.clips.of(1)
    trained.clips.label([13, 14], "healthy")
    lasso = trained.undo.last(1)
    review.decide(trained, trained.clips.get(14), "faulty")
    reopened = Workspace(trained.folder)
    with pytest.raises(AsdError, match="nothing was undone"):
        reopened.undo.take_back(1, lasso)
    reopened.undo.take_back(1, reopened.undo.last(1))
    assert [clip.label for clip in reopened.clips.several([13, 14])] == ["healthy"] * 2
    reopened.undo.take_back(1, lasso)
    assert (reopened.clips.of(1), reopened.undo.last(1)) == (before, None)


def test_the_report_gives_peoples_word_before_the_models(trained, wav):
    hiss = Audio(1e-4 * np.random.default_rng(0).standard_normal(16_000, np.float32), 16_000)
    more = [wav(31, fault="bearing", severity=1), hiss.encoded()]
    import_recordings(trained, [Source(f"{n}.wav", each) for n, each in enumerate(more)], 1)
    for clip_id, label in ((19, "healthy"), (20, ""), (13, "faulty")):
        review.decide(trained, trained.clips.get(clip_id), label)
    trained.clips.annotate([19], note="<b>New belt")
    trained.clips.exclude(20, [(0.0, 0.2)])
    page = report(trained, trained.machines.get(1), trained.models.get(1), [13, 19, 20, 21])
    head, table = re.search(r"<body>(.*?)<tbody>(.*?)</tbody>", page, re.S).groups()
    assert "1 confirmed fault, 1 not running, 1 marked healthy, 1 dismissed." in head
    *_, cleared, dismissed = table.split("<tr>")
    assert "verdict: Anomalous" in cleared
    assert "&lt;b&gt;New belt" in cleared
    assert "left out of the score" in dismissed
