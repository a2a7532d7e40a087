import socket
from contextlib import closing

import psutil
import pytest

from asd_core.audio.sound import Audio
from asd_core.cli.main import main
from asd_core.service import server
from asd_core.synthetic.machines import machine_sound
from benchmarks.service import Service, Sounds, kills


@pytest.fixture
def sounds():
    fan = Audio(machine_sound("fan", seed=80, duration_s=1), 16_000)
    return Sounds([fan.encoded(subtype="PCM_16")])


def test_it_listens_on_loopback_takes_the_environments_token_and_stops_when_asked(trained, sounds):
    with closing(Service(trained.folder)) as service:
        assert service.post(1, sounds[1])[1]["serial"] == "1"
        links = psutil.Process(service.process.pid).net_connections()
        assert [link.laddr.ip for link in links if link.status == "LISTEN"] == ["127.0.0.1"]
        assert service.token not in service.greeting
        service.process.terminate()
        assert service.process.wait(60) == 0


def test_nothing_acknowledged_is_lost_to_a_kill(trained, sounds):
    tally = kills(trained.folder, sounds, 1)
    assert tally["acknowledged"] > tally["sent again"] > 0
    harm = ("lost", "unanswered", "counted twice", "catalogue damaged")
    assert [tally[name] for name in harm] == [0, 0, 0, 0]


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit, match="2"):
        main(list(arguments))
    return capsys.readouterr().err


def test_a_busy_port_a_weak_token_and_a_wrong_number_are_named(capsys, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "in use" in refusal(capsys, "serve", "--port", str(busy.getsockname()[1]))
    monkeypatch.setenv("ASD_TOKEN", "secret")
    monkeypatch.setattr(server, "is_loopback", lambda _: False)
    assert "16 characters" in refusal(capsys, "serve", "--port", "0")
    assert "no token 7" in refusal(capsys, "tokens", "--revoke", "7")
