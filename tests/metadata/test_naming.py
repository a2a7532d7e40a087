import struct
import subprocess
import sys
from datetime import UTC, datetime

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asd_core.audio.sources import Source, find_sources
from asd_core.metadata.facts import ClipFacts, clip_facts, with_stamp
from asd_core.synthetic.demo import demo_machines


def facts(name):
    return clip_facts([name])[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("d/fan/id_00/normal/00000000.wav", "fan,id_00,healthy,,"),
        ("-6_dB_fan.zip/fan/id_02/abnormal/00000000.wav", "fan,id_02,faulty,,-6 dB"),
        ("d/ToyCar/train/normal_id_01_00000000.wav", "ToyCar,id_01,healthy,train,"),
        ("d/ToyCar/test/anomaly_id_01_00000003.wav", "ToyCar,id_01,faulty,test,"),
        ("d/ToyTrain/test/id_05_00000000.wav", "ToyTrain,id_05,,test,"),
        (
            "fan/train/section_01_target_train_normal_0000_strength_1_ambient.wav",
            "fan,section_01,healthy,train,target",
        ),
        (
            "fan/source_test/section_00_source_test_anomaly_0000.wav",
            "fan,section_00,faulty,test,source",
        ),
        ("fan/target_test/section_03_target_test_0000.wav", "fan,section_03,,test,target"),
        (
            r"C:\dev\ToyCar\test\section_00_source_test_normal_0001_car_A1_noise_1.wav",
            "ToyCar,section_00,healthy,test,source",
        ),
        ("eval.zip/3DPrinter/test/section_00_0000.wav", "3DPrinter,section_00,,test,"),
        ("valve/supplemental/section_00_machine_0000.wav", "valve,section_00,clean,,"),
        ("valve/supplemental/section_00_noise_0000.wav", "valve,section_00,noise,,"),
    ],
)
def test_data_set_layouts(name, expected):
    found = facts(name)
    assert f"{found.machine},{found.unit},{found.label},{found.split},{found.domain}" == expected
    assert (found.group, found.time) == ("", None)


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("healthy", "normal/1 Healthy/1 OK/1 good/pump/1 pump_ok_3 no_fault/1 fault-free/1"),
        ("faulty", "abnormal/1 FAULTY/1 NG/1 not_ok/1 pump_NG1 unhealthy/1 bad/normal_speed"),
        ("clean", "pump/clean/1 pump_machine-only_1 clean/normal_1"),
        ("noise", "pump/noise/1 noise_01 pump_noise-only"),
        ("", "bearing_noise look/1 bearing/1 normal/pump_faulty normal_and_faulty/1 ok/a/b/c/1"),
        ("", "anomaly_detection/1 normalised/1 default/1"),
    ],
)
def test_labels(label, names):
    assert {n: facts(f"{n}.wav").label for n in names.split()} == dict.fromkeys(
        names.split(), label
    )


@pytest.mark.parametrize(
    ("name", "machine"),
    [
        ("REC0042.wav", ""),
        ("STE-000.wav", ""),
        ("/home/kim/Downloads/REC0042.wav", ""),
        ("route 12/2025-03-01/REC0042.wav", ""),
        ("STEREO/FOLDER01/ZOOM0001.WAV", ""),
        ("healthy/0001.wav", ""),
        ("Lüfter 2/recordings/healthy/0001.wav", "Lüfter 2"),
        ("faulty/Pump 7/0001.wav", "Pump 7"),
        ("pump7_healthy.zip/0001.wav", "pump7"),
        ("Pump 7/2025-03-01/pump_001.wav", "Pump 7"),
        ("Pump 7/1500rpm/1.wav", "Pump 7"),
        ("site B/pump_3_2025-03-01_0800.wav", "pump_3"),
        ("pumps/P-101A_0007.wav", "P-101A"),
        ("2025-03-01_0800_fan2.wav", "fan2"),
        ("fan_002.wav", "fan"),
        ("normal_fan_002.wav", "fan"),
    ],
)
def test_machines(name, machine):
    assert facts(name).machine == machine


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("pump_2025-03-01_14-30-05.wav", "2025-03-01 14:30:05"),
        ("20250301_143005.WAV", "2025-03-01 14:30:05"),
        ("REC20250301143005.wav", "2025-03-01 14:30:05"),
        ("Audio 2025-03-01 at 14.30.05.m4a", "2025-03-01 14:30:05"),
        ("pump/2025/03/01/1430.wav", "2025-03-01 14:30:00"),
        ("pump/2025-03-01/a.wav", "2025-03-01 00:00:00"),
        ("20250301_9876.wav", "2025-03-01 00:00:00"),
        ("2025-03-01_0007.wav", "2025-03-01 00:00:00"),
        ("2025-03-01_000700.wav", "2025-03-01 00:07:00"),
        ("01-03-2025.wav", "None"),
        ("20251399.wav", "None"),
        ("120250301.wav", "None"),
    ],
)
def test_times(name, time):
    assert str(facts(name).time) == time


def test_groups_only_where_the_name_says_so():
    def same(first, second):
        one, other = facts(f"{first}.wav").group, facts(f"{second}.wav").group
        return bool(one) and one == other

    assert same("ok/take00_cut06", "ok/take00_cut12")
    assert same("session 2/a", "session 2/b")
    assert same("monday_segment_1", "monday_segment_2")
    assert same("take3_mic1", "take3_mic2")
    assert not same("ok/take00_cut06", "ok/take01_cut06")
    assert not same("a/take00_cut06", "b/take00_cut06")
    for name in ("pump_01", "take_07", "intake1_a", "press_part12", "2025-03-01/a", "id_00/ok/1"):
        assert facts(f"{name}.wav").group == ""


def test_operating_conditions():
    names = ["1500 RPM/a.wav", "pump_1500rpm_1.wav", "half-load/a.wav", "target/a.wav", "a.wav"]
    assert [f.domain for f in clip_facts(names)] == ["1500rpm", "1500rpm", "halfload", "target", ""]


def test_real_folders(data):
    def read(folder):
        return clip_facts([source.name for source in find_sources(data / folder)])

    assert len({each.machine_name for each in read("mimii")}) == 8
    assert sum(each.label == "faulty" for each in read("mimii")) == 40
    assert sum(each.domain == "target" for each in read("dcase2023")) == 100
    assert len({each.group for each in read("gear/normal")}) == 30
    assert {each.machine for each in read("gear")} == {"gear"}


def test_demo_names_say_what_the_clips_are():
    for clip in demo_machines()[0].clips:
        label = "faulty" if clip.fault else {"new": "healthy"}.get(clip.role, clip.role)
        found = facts(clip.name)
        assert (found.machine, found.label, found.time) == ("synthetic-fan", label, clip.time)


def test_bwf_stamp_gives_the_time_unless_the_name_does(write):
    plain = write("a.wav", np.zeros(800)).read_bytes()
    chunk = (
        b"bext" + struct.pack("<I", 602) + (bytes(320) + b"2025:03:0114-30-05").ljust(602, b"\0")
    )
    data = b"RIFF" + struct.pack("<I", len(plain) + 602) + b"WAVE" + chunk + plain[12:]
    names = ["a.wav", "2025-03-01.wav", "2024-01-01.wav", "2025-03-01_0800.wav"]
    sources = [*(Source(n, data) for n in names), Source("b.wav", plain), Source("c.wav", b"text")]
    assert [with_stamp(facts(source.name), source).time for source in sources] == [
        datetime(2025, 3, 1, 14, 30, 5),
        datetime(2025, 3, 1, 14, 30, 5),
        datetime(2024, 1, 1),
        datetime(2025, 3, 1, 8),
        None,
        None,
    ]


def test_a_phone_recordings_time_is_utc(tmp_path):
    with av.open(tmp_path / "memo.m4a", "w") as container:
        container.metadata["creation_time"] = "2025-03-01T14:30:05Z"
        stream = container.add_stream("aac", rate=16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "fltp", "mono")
        frame.rate = 16_000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    found = with_stamp(ClipFacts(), find_sources(tmp_path / "memo.m4a")[0]).time
    assert found.astimezone(UTC) == datetime(2025, 3, 1, 14, 30, 5, tzinfo=UTC)


def test_names_alone_need_no_pandas():
    code = "import sys, asd_core.metadata.facts as f; f.clip_facts(['a'])\n"
    code += "exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


PIECES = ["normal", "NG", "/", "\\", "_", "2025-03-01", "0000", "id_00", "take1", ".zip", "pump"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=10).map("".join))
def test_any_name_is_read_alike_with_either_slash(name):
    found = facts(name)
    assert found == facts(name.replace("/", "\\"))
    assert found.label in ("", "healthy", "faulty", "clean", "noise")


@pytest.mark.parametrize(
    ("name", "rpm"),
    [
        ("pump_1500rpm_0042.wav", 1500),
        ("pump_3_rpm_1500.wav", 1500),
        ("1500 RPM/ok/12.wav", 1500),
        ("900rpm/RPM1500_12.wav", 1500),
        ("1500_rpm_01.wav", 1500),
        ("fan 1,797rpm.wav", 1797),
        ("fan_1797.5rpm.wav", 1797.5),
        ("pump_1500.wav", None),
        ("speed_1500/a.wav", None),
        ("1200_rpm_1500.wav", None),
        ("900rpm_to_1500rpm.wav", None),
    ],
)
def test_only_a_number_called_rpm_is_a_speed(name, rpm):
    assert clip_facts([name])[0].rpm == rpm


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("Recording 2022-09-01 at 10.30.05 PM.m4a", "22:30:05"),
        ("Recording 2022-09-01 at 9.30.05\u202fPM.m4a", "21:30:05"),
        ("2022-09-01 12.30.05 AM.wav", "00:30:05"),
        ("2022-09-01_103005_amp.wav", "10:30:05"),
        ("2022-09-01-pump-11:25:18.wav", "11:25:18"),
        ("2022-09-01/pump 3/11-25-18.wav", "11:25:18"),
        ("2022-09-01_pump_112518.wav", "00:00:00"),
        ("20220901T022518+00.wav", "11:25:18"),
        ("20220901_112518+0900.wav", "11:25:18"),
        ("2022-09-01T07:55:18+05:30.wav", "11:25:18"),
        ("2022-09-01T01:25:18.250-01:00.wav", "11:25:18"),
        ("20220901T012518-0100.wav", "11:25:18"),
        ("20220901_022518_UTC.wav", "11:25:18"),
        ("20220901_042518 UTC+2.wav", "11:25:18"),
        ("20220901_112518-01.wav", "11:25:18"),
        ("20220901_112518-0100.wav", "11:25:18"),
    ],
)
def test_the_hour_in_a_name(name, time, in_tokyo):
    assert str(clip_facts([name])[0].time) == f"2022-09-01 {time}"
