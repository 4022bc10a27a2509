from datetime import UTC, date, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoffs.errors import Unreadable
from handoffs.parsing.dates import read_date, read_moment
from handoffs.parsing.scalars import moment


@pytest.mark.parametrize(
    "text",
    [
        *("2027-01-15", "2027/01/15", "2027.1.15", "20270115", "2027–01–15", "２０２７年1月15日", "2027-W02-5"),
        *("15 January 2027", "Jan 15th, 2027", "15-Jan-2027", "15JAN2027", "Friday, the 15th of January, 2027"),
        *("15/01/2027", "1/15/2027", "15.01.2027", " 15\u00a0jan.\u00a02027\n"),
    ],
)
def test_spellings_of_a_day(text):
    assert read_date(text) == date(2027, 1, 15)
    assert read_moment(text) == datetime(2027, 1, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        *("2027-01-15T21:30:00Z", "2027-01-15t21:30z", "2027-01-15 21:30", "20270115T213000Z"),
        *("2027-01-15 21:30:00.000 UTC", "2027-01-16T06:30:00+0900", "2027-01-16 03:00 GMT+5:30"),
        *("Fri, 15 Jan 2027 15:30:00 -0600 (CST)", "Fri Jan 15 21:30:00 UTC 2027", "21:30 15-01-2027"),
        *("Jan 15, 2027 at 9:30\u202fPM", "1/15/2027 9.30 p.m.", "2027-01-15T22:30+01:00[Europe/Paris]"),
    ],
)
def test_spellings_of_a_time(text):
    assert read_moment(text).isoformat() == "2027-01-15T21:30:00+00:00"


def test_noon_and_midnight():
    assert [read_moment(f"2027-01-15 12{half}").hour for half in ("am", "pm")] == [0, 12]


def test_a_date_is_the_day_as_written():
    assert read_date("2027-01-15T23:00-06:00") == date(2027, 1, 15)


def test_equal_day_and_month_have_one_reading():
    assert read_date("02/02/2027") == date(2027, 2, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2027", "2027-02-01 or 2027-01-02"),
        ("15/01/27", "four digits"),
        ("15-Jan-27", "four digits"),
        ("2027-01-15 09:00 CST", "CST"),
        ("2027-01-15 09:00 Europe/Paris", "offset"),
        ("January 2027", "lacks a day"),
        ("2027-02-30", "no such day"),
        ("2027-01-15 13:00 pm", "no such day or time"),
        ("Monday 15 January 2027", "is a Friday"),
        ("2027-01-15+02:00", "not a date"),
        ("2027-01-15-05:00", "not a date"),
        ("0001-01-01T00:00+05:00", "not a date"),
        ("next week", "not a date"),
        ("", "not a date"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=f"^is “.*{cause}"):
        read_moment(text)


@pytest.mark.parametrize("value", [1800048600, "1800048600.0", 1800048600000, "15 Jan 2027 9:30pm"])
def test_a_time_field_also_takes_unix_time(value):
    assert moment(value, "at") == "2027-01-15T21:30:00Z"


@pytest.mark.parametrize("value", [0, 2027, 46402, 202701152130, "1969-12-31"])
def test_other_numbers_are_not_times(value):
    with pytest.raises(Unreadable, match=r"^`at` is "):
        moment(value, "at")


@given(st.datetimes(datetime.fromisoformat("1970-01-02")), st.integers(-12 * 60, 14 * 60))
def test_what_programs_write_is_read_back(naive, minutes):
    sent = naive.replace(year=min(naive.year, 2996), day=min(naive.day, 28), microsecond=0)
    sent = sent.replace(tzinfo=timezone(timedelta(minutes=minutes)))
    for text in (sent.isoformat(), str(sent), format_datetime(sent), f"{sent:%B %d, %Y %I:%M:%S %p %z}"):
        assert read_moment(text) == sent


PIECES = ["2027", "0001", "9999", "01", "15", "31", "Jan", "Fri", "T", "Z", "pm", "W", "CST", "٣", *"-/:.,+ "]


@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_is_a_time_in_utc_or_is_refused_in_words(text):
    try:
        outcome = read_moment(text).tzname()
    except ValueError as error:
        outcome = str(error)[:4]
    assert outcome in ("UTC", "is “")
