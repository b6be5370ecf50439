"""Options take a time in any ISO 8601 form. Python's datetime gives the right values."""

import random
import re
import time
from datetime import UTC, datetime, timedelta, timezone

import pytest

from conftest import run


def moment(typed, end=False):
    """A range that is empty is refused with both of its ends, as they were understood."""
    since, until = ("@99999999999", typed) if end else (typed, "@1")
    error = run("fleet", "--db=none", f"--since={since}", f"--until={until}", status=2).stderr
    times = re.findall(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) UTC", error)
    return datetime.fromisoformat(times[end]).replace(tzinfo=UTC) if times else None


@pytest.mark.parametrize("date", ["%Y-%m-%d", "%Y%m%d", "%G-W%V-%u", "%GW%V%u", "%Y-%j", "%Y%j"])
def test_every_form_of_date_takes_every_form_of_time_and_zone(date):
    dice = random.Random(date)
    clocks = {"%H": 3600, "%H:%M": 60, "%H%M": 60, "%H:%M:%S": 1, "%H%M%S": 1}
    clocks |= {"%H:%M:%S.%f": 1, "%H%M%S,%f999": 1}
    zones = {"": 0, "Z": 0, "+09": 540, "-0330": -210, "+05:45": 345, "\u221208:00": -480}
    for clock, step_s in clocks.items():
        for zone in dice.sample(sorted(zones), 3):
            new_year = datetime(dice.randrange(2015, 2035), 1, 1, tzinfo=UTC)
            local = new_year + timedelta(days=dice.choice([0, 60]) + dice.uniform(-4, 4))
            local = local.replace(tzinfo=timezone(timedelta(minutes=zones[zone])))
            typed = local.strftime(date + dice.choice("T ") + clock) + zone
            dropped_s = (local.minute * 60 + local.second) % step_s
            assert moment(typed) == local.replace(microsecond=0) - timedelta(seconds=dropped_s)


@pytest.mark.parametrize(
    ("typed", "start", "end"),
    [
        ("2026", "2026-01-01", "2027-01-01"),
        ("2026-12", "2026-12-01", "2027-01-01"),
        ("2026-W53", "2026-12-28", "2027-01-04"),
        ("2026W01", "2025-12-29", "2026-01-05"),
        ("2024-366", "2024-12-31", "2025-01-01"),
        ("2026/3/1", "2026-03-01", "2026-03-02"),
        ("+002026-03-01", "2026-03-01", "2026-03-02"),
        ("2026-02-28T24:00", "2026-03-01", None),
        ("2016-12-31T23:59:60Z", "2017-01-01", None),
        ("2026-03-01T14,1", "2026-03-01 14:06", None),
        ("2026-03-01t14:30.5z", "2026-03-01 14:30:30", None),
        ("2026-03-01 9:05:00.25 +0100", "2026-03-01 08:05", None),
    ],
)
def test_a_period_is_included_at_the_end_of_a_range(typed, start, end):
    assert moment(typed) == datetime.fromisoformat(start).replace(tzinfo=UTC)
    assert moment(typed, True) == datetime.fromisoformat(end or start).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("typed", "age_s"),
    [("P2W", 14 * 86400), ("PT1,5H", 5400), ("P1DT2M3S", 86523), ("36h", 129600)],
)
def test_a_duration_is_an_age(typed, age_s):
    before = int(time.time())
    assert before - 1 <= moment(typed).timestamp() + age_s <= time.time()


def test_a_time_without_a_date_is_today():
    before = datetime.now(UTC).date()
    found = moment("14:30")
    assert found.strftime("%H:%M") == "14:30" and before <= found.date() <= datetime.now(UTC).date()


def test_what_is_no_time_is_refused():
    dates = (
        "2025-W53 2026-W00 2026-W09-8 2026-366 2026-000 2026-13 202603 2026- 20260230 1772375400"
    )
    times = "24:01 25 14:60 143 14: 14:30. 14:30+24 14:30+1 14:30+01:00x 14:30Z+01"
    for typed in [
        *dates.split(),
        *(f"2026-03-01T{each}" for each in times.split()),
        *("2026-03T14", "2026-03-01T", "2026-03-01+01:00", "P", "PT", "P1H", "P1D2Y", "P1DT", ""),
    ]:
        assert moment(typed) is None, typed
