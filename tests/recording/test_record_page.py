"""What the Record page shows around the recorder. tests/browser has the recorder itself."""

from asd_core.audio.sources import Source
from asd_core.service.phone import pairing
from asd_core.workspace.importing import import_recordings
from tests.workspace.conftest import _trained_once, trained, wav, work  # noqa: F401
from tests.workspace.test_pages import press, text, visit  # noqa: F401


def test_a_new_machine_is_led_to_its_first_model_and_then_checked(trained, wav, visit, work):  # noqa: F811
    pump = trained.machines.add("Pump")
    assert "Mark a spot" in text(visit("record", machine=pump.id))
    takes = [Source(f"2025-01-01 10-0{n}-00.wav", wav(80 + n)) for n in range(3)]
    import_recordings(trained, takes, pump.id, label="healthy")
    app = visit("record", machine=pump.id)
    assert app.radio[0].value is True
    assert "come back on other days" in text(app)
    press(app, "Train the first model")
    work(trained)
    assert trained.machines.get(pump.id).model_id
    assert app.run().radio[0].value is False


def test_a_code_is_shown_only_while_the_phone_page_is_served(trained, visit):  # noqa: F811
    app = visit("record", machine=1)
    app.session_state.pair_a_phone = True
    assert pairing.NOT_SERVED in text(app.run())
    with pairing.announced(trained, ["127.0.0.1"], 8000):
        app.session_state.pair_a_phone = True
        assert "Scan this" in text(app.run())
    assert pairing.redeem(trained, app.session_state.pairing_code)
