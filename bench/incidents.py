"""The `fleet` section: faults planted in generated months of jobs."""

from __future__ import annotations

import json
import random
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

from measure import WHYSLOW, Goal, run, table
from synth.centre import DAY, HOUR, START, Centre, Fault


def incidents_of(centre: Centre) -> list[dict[str, float]]:
    with tempfile.TemporaryDirectory() as scratch:
        database, folder = Path(scratch) / "fleet.db", Path(scratch) / "logs"
        centre.write(folder)
        run(WHYSLOW, "scan", "--db", database, folder)
        report = json.loads(run(WHYSLOW, "fleet", "--format=json", "--db", database).output)
    return list(report["incidents"])


def incidents(seeds: range = range(1000, 1012)) -> list[Goal]:
    """Every second month has only jobs with one file, whose logs can show no slow server."""
    named = contended = regressed = extra = 0
    errors_s = []
    for seed in seeds:
        dice = random.Random(seed)
        healthy = Centre(jobs=6000, servers=dice.choice((16, 24, 48)), noise=dice.uniform(0.1, 0.3))
        healthy = replace(healthy, seed=seed, shapes=healthy.shapes[: 4 if seed % 2 else None])
        start = dice.uniform(1, 12) * DAY
        sick = Fault(
            start, start + dice.uniform(12, 48) * HOUR, dice.uniform(3, 10), dice.randrange(16)
        )
        start = dice.uniform(15, 28) * DAY
        crowded = Fault(start, start + dice.uniform(2, 6) * HOUR, dice.uniform(3, 6))
        slower = Fault(dice.uniform(10, 25) * DAY, 99 * DAY, dice.uniform(1.5, 2.5), application=5)
        found = incidents_of(replace(healthy, faults=(sick, crowded, slower), hog=True))
        servers = [each for each in found if each["server"] == sick.server][:1]
        for each in servers:
            errors_s += [
                abs(each["start_time"] - START - sick.start),
                abs(each["end_time"] - START - sick.end),
            ]
        subjects = [str(each["subject"]) for each in found]
        named += len(servers)
        contended += "job 99001" in subjects
        regressed += "app5" in subjects
        extra += len(found) - len(servers) - ("job 99001" in subjects) - ("app5" in subjects)
        extra += len(incidents_of(healthy))
    months = len(seeds)
    counts = (f"{count} of {months}" for count in (named, contended, regressed))
    hours = f"{statistics.median(errors_s) / HOUR:.1f} h (at worst {max(errors_s) / HOUR:.1f} h)"
    head = ("server named", "contention", "regression", "error of the server's hours")
    table((*head, f"false incidents in {2 * months} months"), [(*counts, hours, str(extra))])
    return [
        Goal(
            "a planted slow server is named, with its hours",
            f"{named} of {months}",
            named == months,
        )
    ]
