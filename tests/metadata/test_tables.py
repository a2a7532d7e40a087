import csv
import io
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asd_core import AsdError
from asd_core.figures.spreadsheet import csv_bytes
from asd_core.metadata.facts import ClipFacts, clip_facts
from asd_core.metadata.tables import ignored_columns

NAMES = ["/data/a/Lüfter.wav", "/data/b/0001.wav", "/data/c/0001.wav"]
CLEAN = """file,machine,label,group,time
Lüfter.wav,Fan 1,healthy,1,2025-03-01 14:30
b/0001.wav,Fan 1,faulty,2,2025-03-14 08:00
c/0001.wav,Fan 2,,,
"""
EXPECTED = [
    ClipFacts(
        "Fan 1", label="healthy", group="1", time=datetime(2025, 3, 1, 14, 30), in_table=True
    ),
    ClipFacts("Fan 1", label="faulty", group="2", time=datetime(2025, 3, 14, 8), in_table=True),
    ClipFacts("Fan 2", in_table=True),
]


def dated(first, second):
    return CLEAN.replace("2025-03-01 14:30", first).replace("2025-03-14 08:00", second).encode()


@pytest.mark.parametrize(
    "table",
    [
        CLEAN.encode(),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode(),
        CLEAN.replace("\n", "\r").replace(",", " , ").encode(),
        f"sep=,\nRoute of March, by file\n,,,,\n{CLEAN},,,,\nTotal,3\n".encode(),
        CLEAN.replace("file,machine,label", "File Name,ASSET,Status").encode(),
        CLEAN.replace("healthy", "OK").replace("faulty", "NG").replace(".wav", ".WAV").encode(),
        CLEAN.replace("label", "Anomaly").replace("healthy", "0").replace("faulty", "1").encode(),
        CLEAN.replace("label", "ok").replace("healthy", "1.0").replace("faulty", "0.0").encode(),
        CLEAN.replace("healthy", "ＯＫ").encode(),
        CLEAN.replace("label", "Condition").replace(",,,", ",N/A,-,#N/A").encode(),
        CLEAN.replace("b/", ".\\b\\").replace(".wav", "").replace("ü", "u\u0308").encode(),
        dated("01/03/2025 14:30", "14/03/2025 08:00"),
        dated("3/1/25 2:30 PM", "3/14/25 8:00 AM"),
        dated("01.03.2025 14:30", "14 Mar 2025 08:00"),
        dated("45717.6041667", "2025/03/14 08:00:00"),
        pd.read_csv(io.StringIO(CLEAN), parse_dates=["time"]),
        pd.read_csv(io.StringIO(CLEAN), converters={"file": Path}).set_index("file"),
    ],
    ids=lambda table: "",
)
def test_tables_as_people_save_them(table):
    assert clip_facts(NAMES, table) == EXPECTED
    assert ignored_columns(table) == ""


def test_columns_that_hold_something_and_go_unused_are_named():
    table = b",file,label,Status,Shift,Notes\n0,a.wav,healthy,open,night,\n"
    assert "not used: 'Status', 'Shift'. To use one" in ignored_columns(table)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (dated("01/03/2025", "02/03/2025"), "Line 2.*'01/03/2025'.*either way round"),
        (dated("13/03/2025", "03/14/2025"), "either way round"),
        (dated("14:30", "08:00"), "Line 2.*no date"),
        (dated("2025-02-30", ""), "Line 2.*no date"),
        (CLEAN.replace("faulty", "1").encode(), "Line 3.*could mean healthy or faulty"),
        (CLEAN.replace("faulty", "wobbly").encode(), "Line 3.*'wobbly'.*no label"),
        (b"file,label\n0001.wav,ok\n", "Line 2.*fits both"),
        (f"{CLEAN}b/0001.wav,Fan 1,healthy\n".encode(), "Lines 3 and 5.*disagree"),
        (CLEAN.replace("Fan 1", "Fan, 1").encode(), "Line 2.*more cells"),
        (CLEAN.replace("Fan 1,h", '"Fan 1,h').encode(), "Line 2.*quote"),
        (CLEAN.replace("group", "Label").encode(), "two columns"),
        (b"file,label\nd/0001.wav,ok\n", "No row"),
        (b"a.wav,ok\n", "headings"),
        (b"", "headings"),
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("no-such-table.csv", "could not be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(table, cause):
    with pytest.raises(AsdError, match=cause):
        clip_facts(NAMES, table)


def test_the_table_overrides_the_name_and_blanks_do_not():
    names = ["pump/ok/1.wav", "pump/ok/2.wav", "pump/ok/3.wav"]
    found = clip_facts(names, b"file,label\n1.wav,faulty\n2.wav,\n")
    assert [(f.machine, f.label, f.in_table) for f in found] == [
        ("pump", "faulty", True),
        ("pump", "healthy", True),
        ("pump", "healthy", False),
    ]


def test_an_upload_matches_the_end_of_a_full_path():
    table = b"file,group\nD:\\rec\\a\\1.wav,x\nD:\\rec\\b\\1.wav,y\n"
    assert [f.group for f in clip_facts(["b/1.wav", "a/1.wav"], table)] == ["y", "x"]
    with pytest.raises(AsdError, match="both fit"):
        clip_facts(["1.wav"], table)


def test_separate_date_and_time_and_zones():
    table = b"file;date;time\na.wav;01.03.2025;14:30\nb.wav;;2025-03-01T14:30:00+02:00\n"
    first, second = clip_facts(["a.wav", "b.wav"], table)
    assert first.time == datetime(2025, 3, 1, 14, 30)
    assert second.time.astimezone(UTC) == datetime(2025, 3, 1, 12, 30, tzinfo=UTC)


def test_our_own_export_reads_back():
    table = csv_bytes(pd.DataFrame({"file": ["=1+1.wav"], "label": ["faulty"]}))
    assert clip_facts(["=1+1.wav"], table)[0].label == "faulty"


WORDS = st.text('abü ,;"=日', min_size=1, max_size=8).map(lambda text: f"x{text}x")


@given(st.dictionaries(WORDS, WORDS, min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_text_survives(groups, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("file", "group"), *groups.items()])
    found = clip_facts(list(groups), text.getvalue().encode())
    assert [each.group for each in found] == list(groups.values())


@given(st.integers(0, len(CLEAN)), st.integers(0, 6), st.binary(max_size=6))
def test_damage_gives_facts_or_a_cause(place, lost, gained):
    data = CLEAN.encode()
    with suppress(AsdError):
        assert len(clip_facts(NAMES, data[:place] + gained + data[place + lost :])) == 3


def test_spellings_of_one_value_are_one_value():
    table = "file,machine,domain,group\na.wav,Pump 1,Source.,3\nb.wav,pump  １,SOURCE,3.0\n"
    first, second = clip_facts(["a.wav", "b.wav"], table.encode())
    assert first == second == ClipFacts("Pump 1", domain="source", group="3", in_table=True)


def facts_of(table):
    rows = table.splitlines()[1:]
    return clip_facts([row.split(",")[0] for row in rows], table.encode())


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("file,status,faulty\na,ok,1", "Line 2.*'ok'.*'status'.*'1'.*'faulty'.*disagree"),
        ("file,label,result\na,healthy,NG", "disagree"),
        ("file,normal,anomaly\na,1,1", "disagree"),
        ("file,label,condition\na,faulty,normal", "disagree"),
        ("file,status,fault\na,ok,unbalance", "'unbalance', where yes or no"),
        ("file,condition\na,normal\nb,unbalance", "Line 3.*'unbalance'.*beside 'normal'"),
        ("file,condition\na,idle\nb,outer race", "a fault or a way of running"),
        ("file,time\na,25-03-04", "year could be first or last"),
        ("file,time\na,25.03.04 10:00", "year could be first or last"),
        ("file,time\na,2025-03-04 10:00 IST", "IST is not one certain time zone"),
        ("file,time (s)\na,36000", "heading in s is a count or a length"),
        ("file,time (s)\na,45717.5", "heading in s is a count or a length"),
        ("file,time\na,36000", "a count or a length"),
        ("file,rpm\na,fast", "no speed"),
        ("file,rpm\na,12.000", "thousands or decimals"),
    ],
)
def test_what_could_mean_two_things_is_refused(table, cause, in_tokyo):
    with pytest.raises(AsdError, match=cause):
        facts_of(table)


def test_columns_that_agree_give_one_label():
    table = "file,label,fault,condition\na,ok,0,normal\nb,faulty,cage,unbalance\nc,,1,\nd,noise,0,"
    assert [each.label for each in facts_of(table)] == ["healthy", "faulty", "faulty", "noise"]


@pytest.mark.parametrize("heading", ["label", "faulty"])
def test_unknown_is_not_the_same_as_saying_nothing(heading):
    found = facts_of(f"file,{heading}\nok/a,Unknown\nok/b,?\nok/c,\nok/d,n/a")
    assert [(f.label, f.marked_unknown) for f in found] == 2 * [("", True)] + 2 * [
        ("healthy", False)
    ]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("time", "2025-03-14 00:30 EST"),
        ("time", "14/03/25 6:30 CET"),
        ("time", "2025-03-14 07:30 UTC+2"),
        ("time", "14.03.25 14:30 JST"),
        ("time (UTC)", "2025-03-14 05:30"),
        ("timestamp_utc", "3/14/2025 5:30 AM"),
        ("time [UTC-5]", "2025-03-14 00:30"),
        ("time (s)", "1741930200"),
        ("date,time", "2025-03-14,05:30:00Z"),
    ],
)
def test_zones_are_heeded(heading, cells, in_tokyo):
    assert facts_of(f"file,{heading}\na,{cells}")[0].time == datetime(2025, 3, 14, 14, 30)


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        *((each, "1797") for each in ("RPM", "Speed (rpm)", "shaft_rpm", "n [1/min]")),
        *(
            ("rpm", each)
            for each in ("1,797", "1.797", "1 797", "1797,0", "1,797.0", "1797 RPM", "1.797E+03")
        ),
        ("Shaft speed (Hz)", "29.95"),
    ],
)
def test_a_speed_is_read_where_the_heading_gives_its_unit(heading, cell):
    (facts,) = clip_facts(["900rpm.wav"], f"file;{heading}\n900rpm.wav;{cell}".encode())
    assert facts.rpm == pytest.approx(1797)


def test_a_speed_without_a_unit_is_named_and_not_used():
    table = "file,label,speed\na,ok,50"
    assert facts_of(table)[0].rpm is None
    assert "'speed'" in ignored_columns(table.encode())


def test_a_machine_named_in_the_table_gets_no_unit_from_the_folder():
    table = "file,machine\nslider/id_00/a,Press slide 4\nslider/id_02/a,Slider"
    assert [each.machine_name for each in facts_of(table)] == ["Press slide 4", "Slider id_02"]
