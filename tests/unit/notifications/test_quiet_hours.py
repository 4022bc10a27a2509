from datetime import datetime, time

import pytest

from handrail.notifications.models import Preference
from handrail.notifications.people.quiet_hours import end_of


@pytest.mark.parametrize(
    ("zone", "hours", "now", "end"),
    [
        ("Asia/Kathmandu", "22:00 07:00", "2027-01-05T21:59:59+05:45", None),
        ("Asia/Kathmandu", "22:00 07:00", "2027-01-05T22:00+05:45", "2027-01-06T07:00+05:45"),
        ("Asia/Kathmandu", "22:00 07:00", "2027-01-06T06:59:59+05:45", "2027-01-06T07:00+05:45"),
        ("Asia/Kathmandu", "22:00 07:00", "2027-01-06T07:00+05:45", None),
        ("Pacific/Kiritimati", "12:00 13:30", "2027-01-05T22:10Z", "2027-01-05T23:30Z"),
        ("UTC", "12:00 13:30", "2027-01-05T23:00Z", None),
        ("UTC", "00:00 06:00", "2027-01-05T00:00Z", "2027-01-05T06:00Z"),
        ("UTC", "18:00 00:00", "2027-01-05T23:59Z", "2027-01-06T00:00Z"),
        # A night that is an hour shorter, and one that is an hour longer.
        ("Europe/Berlin", "22:00 07:00", "2027-03-27T23:00+01:00", "2027-03-28T07:00+02:00"),
        ("Europe/Berlin", "22:00 07:00", "2027-10-30T23:00+02:00", "2027-10-31T07:00+01:00"),
        # An end that the clocks skip, and one that they show twice.
        ("America/Chicago", "23:00 02:30", "2027-03-14T01:00-06:00", "2027-03-14T03:00-05:00"),
        ("America/Chicago", "23:00 01:30", "2027-11-07T00:30-05:00", "2027-11-07T01:30-05:00"),
        ("America/Chicago", "23:00 01:30", "2027-11-07T01:10-06:00", "2027-11-07T01:30-06:00"),
        ("Australia/Lord_Howe", "21:00 06:00", "2027-10-02T22:00+10:30", "2027-10-03T06:00+11:00"),
        ("Not/Known_Here", "22:00 07:00", "2027-01-05T23:00Z", "2027-01-06T07:00Z"),
    ],
)
def test_quiet_hours_end_by_the_clock_on_the_wall(zone, hours, now, end):
    start, until = map(time.fromisoformat, hours.split())
    preference = Preference(quiet_from=start, quiet_until=until, time_zone=zone)
    assert end_of(preference, datetime.fromisoformat(now)) == (end and datetime.fromisoformat(end))
