import pytest
from hypothesis import given
from hypothesis import strategies as st

from asd_core.clock import clock, read_time
from asd_core.errors import AsdError
from asd_core.explain.sentences import seconds


@given(st.floats(0, 86_400))
def test_every_time_that_is_shown_can_be_typed_back(time_s):
    assert read_time(seconds(time_s)) == pytest.approx(time_s, abs=0.051)
    assert read_time(clock(time_s, 2)) == pytest.approx(time_s, abs=0.0051)


def test_times_are_read_as_people_type_them():
    assert [read_time(text) for text in (" 95 ", "1:35", "0:01:35", "95,0", "95s")] == [95] * 5


@pytest.mark.parametrize("text", ["", "soon", "-1", "1:5", "1:75", "nan", "1e9", "1.2.3"])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(AsdError, match="Write a time"):
        read_time(text)
