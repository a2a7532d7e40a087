import pytest
from streamlit.testing.v1 import AppTest

from asd_core.audio.sources import Source
from asd_core.figures.trend import speed_figure
from asd_core.model.model import TrainedModel
from asd_core.workspace import review
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.jobs import Jobs
from asd_core.workspace.models import TrainOptions
from asd_core.workspace.reporting import report
from asd_core.workspace.scoring import score_machine
from asd_core.workspace.training import train_model
from asd_core.workspace.trend import trend_points
from pages.widgets.shell import ROOT


@pytest.fixture
def visit(trained, monkeypatch):
    """Opens a page of the app on `trained`. Jobs are queued, and no worker starts."""
    monkeypatch.setattr(Jobs, "tend", lambda _: None)

    def go(page, **place):
        app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=90)
        app.switch_page(f"pages/{page}.py")
        app.query_params.update({name: str(value) for name, value in place.items()})
        app.run()
        assert not app.exception
        assert not app.error
        return app

    return go


def text(app):
    return "\n".join(each.value for each in (*app.markdown, *app.info))


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def test_any_page_queues_what_is_unscored_and_machines_says_so(trained, wav, visit):
    trained.clips.label([*range(13, 20)], "noise")
    import_recordings(trained, Source("late.wav", wav(50)), 1)
    shown = text(visit("machines"))
    assert "1 not scored yet" in shown
    assert "green" not in shown
    assert [job.title for job in trained.jobs.all()] == ["Scoring Fan"]


def test_review_opens_on_no_training_clip_and_a_dismissal_is_undone_elsewhere(trained, visit):
    press(visit("review", machine=1, clip=1), "Dismiss")
    assert [clip.id for clip in trained.clips.of(1) if clip.dismissed] == [19]
    assert "[Dismissed]" in text(visit("review", machine=1, clip=19))
    press(visit("clips"), "Undo: 1 clip dismissed")
    assert not trained.clips.get(19).reviewed


def test_review_leads_with_the_case_and_its_clips_are_one_click_deeper(trained, wav, visit):
    worn = [Source("x.wav", wav(70 + n, fault="bearing", severity=1)) for n in range(2)]
    import_recordings(trained, worn, 1)
    score_machine(trained, 1)
    assert "1 case to review" in text(visit("machines"))
    app = visit("review", machine=1)
    assert "3 clips of case 1" in text(press(app, "Its 3 clips"))
    app = visit("review", machine=1)
    app.text_input("case_1_1_name").set_value("*worn*")
    assert r"Fault\: \*worn\*" in text(press(app, "Confirm the fault"))
    assert [clip.id for clip in trained.clips.of(1) if clip.fault] == [19, 20, 21]


def test_a_lagging_url_does_not_bring_back_a_clip_that_was_left():
    def script():
        import streamlit as st

        from pages.widgets import place

        place.read_url()
        st.button("Next", on_click=place.move, kwargs={"clip": place.here().clip + 1})
        place.write_url()

    app = AppTest.from_function(script, default_timeout=90)
    app.query_params["clip"] = "1"
    press(app.run(), "Next")
    for in_browser, shown in (("1", 2), ("7", 7)):
        app.query_params["clip"] = in_browser
        assert app.run().session_state.place.clip == shown


def test_a_comparison_model_gives_no_verdicts_on_review(trained, visit):
    trained.delete_model(1)
    train_model(trained, 1, TrainOptions("timbre-gmm"), use=False)
    assert "has no model yet" in text(visit("review"))


def test_a_proposed_model_waits_for_a_button(trained, visit):
    trained.models.propose(train_model(trained, 1, use=False))
    press(visit("train"), "Use model 2 anyway")
    assert trained.machines.get(1).model_id == 2


def test_a_model_that_is_still_learning_is_never_green(trained, visit, monkeypatch):
    monkeypatch.setattr(TrainedModel, "still_learning", True)
    trained.models.set_false_alarm_rate(trained.models.get(1), 0.05)
    score_machine(trained, 1)
    trained.clips.label([*review.queue(trained.scores.table(1))["clip"]], "noise")
    for page in ("machines", "review"):
        shown = text(visit(page))
        assert "Still learning" in shown
        assert "green" not in shown
    page = report(trained, trained.machines.get(1), trained.models.get(1), [*range(13, 19)])
    assert "◇ Still learning" in page
    assert "● Normal" not in page


def test_a_speed_shows_in_the_trend_and_the_export(trained, wav, work):
    import_recordings(trained, Source("2025-03-02_1450rpm.wav", wav(50)), 1)
    work(trained)
    table = trained.scores.table(1).assign(speed=float("nan"))
    assert review.export_table(table).set_index("file").rpm["2025-03-02_1450rpm.wav"] == 1450
    assert speed_figure(trend_points(table)).data[0].y[-1] == 1450
    assert speed_figure(trend_points(table.assign(rpm=float("nan")))) is None


def test_remarks_stay_until_later_news_and_good_news_is_one_toast(trained, visit):
    def finish(number, message):
        job_id = trained.jobs.submit(train_model, "A job", {"number": number})
        trained.jobs.finish(job_id, "done", message)

    finish(0, "Added nothing\nA file is unusable")
    app = visit("machines")
    assert "Added nothing" in text(app.run())
    for number in range(1, 9):
        finish(number, "Ready")
    assert "Added nothing" not in text(app.run())
    assert len(app.toast) == 1


def test_the_choice_of_label_stays_after_the_first_batch(trained, wav, visit):
    machine = trained.machines.add("Pump")
    app = visit("clips", machine=machine.id)
    import_recordings(trained, Source("a.wav", wav(50)), machine.id, label="healthy")
    assert app.run().radio(f"add_label_{machine.id}").value == "healthy"


def test_deleting_the_only_model_promises_no_other(trained, visit):
    app = visit("train")
    app.session_state["delete_model_1"] = True
    assert "will have no verdicts" in text(app.run())
