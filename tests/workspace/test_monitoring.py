import json
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest

from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.cli.main import main
from asd_core.errors import AsdError
from asd_core.model.records import Cause
from asd_core.monitor.track import Track
from asd_core.workspace import demo, review
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.monitoring import decisions
from asd_core.workspace.monitoring.cases import add_note, cases, clip_ids, logbook
from asd_core.workspace.monitoring.findings import examine, work_order, work_order_page
from asd_core.workspace.monitoring.tracking import condition, follow, state_spans
from asd_core.workspace.review import Need
from asd_core.workspace.scoring import score_machine
from asd_core.workspace.watching import Watcher


@pytest.fixture
def add(trained, wav):
    """Adds and scores a clip for each day of March. By default its bearing is worn."""

    def go(*days, fault="bearing"):
        sounds = (Source(f"2025-03-{d:02}.wav", wav(70 + d, fault=fault, severity=1)) for d in days)
        added = import_recordings(trained, list(sounds), 1).clip_ids
        score_machine(trained, 1)
        return added

    return go


def state(workspace):
    return condition(workspace, workspace.machines.get(1)).state


def test_a_worsening_machine_comes_first_in_the_fleet_with_one_case(trained, add):
    trained.machines.add("A new one")
    assert [status.need for status in review.fleet(trained)] == [Need.WATCH, Need.RECORDINGS]
    added = add(2, 3, 4)
    assert review.fleet(trained)[0].need == Need.ALERT
    (case,) = cases(trained, trained.machines.get(1))
    assert (case.started, case.is_present) == (datetime(2025, 3, 1), True)
    assert clip_ids(trained, case) == [19, *added]
    assert [span[2] for span in state_spans(trained, 1)] == ["watch", "alert"]


def test_a_kept_track_is_what_following_afresh_gives_after_any_change(trained, add):
    def told():
        track = follow(trained, trained.models.get(1))
        return repr(track), cases(trained, trained.machines.get(1)), state_spans(trained, 1)

    changes = [
        lambda: add(5, 6),
        lambda: add(3),
        lambda: add(9, fault=""),
        lambda: trained.clips.review(20, "", keep=False),
        lambda: trained.clips.annotate([21], recorded=datetime(2025, 4, 1)),
        lambda: trained.delete_clips([22]),
        lambda: trained.clips.label([19], "noise"),
        lambda: trained.models.set_false_alarm_rate(trained.models.get(1), 0.01),
    ]
    seen = [told()]
    for change in changes:
        change()
        seen.append(told())
        trained.catalogue.rows("DELETE FROM tracks")
        assert told() == seen[-1] != seen[-2]


def test_a_new_clip_costs_one_step(trained, add, monkeypatch):
    state(trained)
    steps, step = [], Track.add
    monkeypatch.setattr(Track, "add", lambda *given: steps.append(given) or step(*given))
    add(2)
    assert state(trained) == state(trained) == "alert"
    assert len(steps) == 1


def test_a_machine_is_stopped_only_until_it_is_heard_running(trained, add):
    hiss = 1e-4 * np.random.default_rng(0).standard_normal(16_000, np.float32)
    import_recordings(trained, Source("2025-03-20.wav", Audio(hiss, 16_000).encoded()), 1)
    score_machine(trained, 1)
    assert review.fleet(trained)[0].need == Need.STOPPED
    review.decide(trained, trained.clips.get(20), "", Cause.STOPPED)
    assert state(trained) == "watch"
    trained.undo.take_back(1, trained.undo.last(1))
    add(*range(21, 26), fault="")
    assert state(trained) == "ok"


def case_of(workspace):
    machine = workspace.machines.get(1)
    return machine, cases(workspace, machine)[0]


def test_a_confirmed_fault_holds_until_its_repair_and_is_known_after_it(trained, add, work):
    add(2, 3)
    decisions.confirm_fault(trained, *case_of(trained), " worn  <bearing> ")
    work(trained)
    add(4)
    status = review.status(trained, trained.machines.get(1))
    assert (status.case.fault, status.case.clips) == ("worn <bearing>", 4)
    assert ("anomalous" in status.waiting, status.out_of_date) == (False, False)
    add(*range(5, 22), fault="")
    assert state(trained) == "alert"

    machine, case = case_of(trained)
    add_note(trained, case.clearest_clip, "Ordered <b>two</b>")
    model = trained.models.load(trained.models.get(case.model_id))
    order = work_order(trained, machine, case, model, examine(trained, machine, case, model))
    page = work_order_page(trained, case, order)
    assert "worn &lt;bearing&gt;" in page and "Ordered &lt;b&gt;two" in page

    repaired = datetime(2025, 3, 22, 12)
    decisions.close_with_repair(trained, machine, case, "New one", back_in_service=repaired)
    with pytest.raises(AsdError, match="Nothing more was done"):
        decisions.dismiss(trained, case)
    add(23, fault="")
    assert (state(trained), cases(trained, trained.machines.get(1))) == ("ok", [])
    add(24)
    assert case_of(trained)[1].sounds_like == "worn <bearing>"
    assert len(logbook(trained, machine)) == 3


def test_a_new_normal_is_learned_at_once(trained, add, work):
    add(2, 3, 4)
    decisions.accept_as_normal(trained, *case_of(trained))
    assert state(trained) == "ok"
    work(trained)
    (later,) = add(5)
    assert trained.scores.get(later, trained.machines.get(1).model_id).verdict != "anomalous"


def test_a_changed_set_up_is_dismissed_or_starts_a_baseline(trained, add, work):
    add(2, 3, 4)
    before = case_of(trained)
    decisions.dismiss(trained, before[1])
    assert (state(trained), cases(trained, before[0])) == ("ok", [])
    trained.undo.take_back(1, trained.undo.last(1))
    assert (case_of(trained), logbook(trained, before[0])) == (before, [])
    decisions.keep_set_up(trained, *before)
    work(trained)
    assert trained.models.in_use(trained.machines.get(1).baseline_id).healthy_count == 4


def test_a_watched_folder_tells_the_state_after_each_clip(trained, wav, tmp_path):
    (tmp_path / "in").mkdir()
    for day in (2, 3):
        worn = wav(70 + day, fault="bearing", severity=1)
        (tmp_path / "in" / f"2025-03-0{day}.wav").write_bytes(worn)
    lines = []
    with closing(Watcher(trained, tmp_path / "in", 1, settle_s=0, patience_s=0)) as watcher:
        watcher.look(lines.append)
    assert [(line["state"], line["case"]) for line in lines] == [("alert", 1)] * 2


def test_the_status_command(trained, add, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["status", *arguments])
        return ended.value.code, capsys.readouterr()

    assert run("--fail-on", "alert")[0] == 0
    add(2, 3)
    code, said = run("fan", "--json", "--fail-on", "watch")
    line = json.loads(said.out)
    assert (code, line["state"], line["overdue"], line["cases"][0]["clips"]) == (
        3,
        "alert",
        True,
        3,
    )
    assert run()[1].out.startswith("Fan: alert, overdue\n")
    code, said = run("Pump")
    assert (code, "Choose from Fan" in said.err) == (2, True)


def test_the_demos_fan_wears_and_no_users_machine_is_touched(workspace):
    own = workspace.machines.add("Synthetic fan")
    fan = demo.start_demo(workspace)
    demo.demo_task(workspace, lambda *_: None, machine_id=fan.id, number=0)
    fan = workspace.machines.get(fan.id)
    status = review.status(workspace, fan)
    assert (fan.synthetic, status.need, status.out_of_date) == (True, Need.ALERT, False)
    assert not status.condition.overdue
    (case,) = status.cases
    found = examine(workspace, fan, case, workspace.models.load(workspace.models.get(fan.model_id)))
    assert (case.sounds_like, found.cause.name) == ("worn bearing", "outer race")
    assert workspace.clips.count(own.id) == 0
