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
