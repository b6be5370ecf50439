"""The `fleet` section: faults planted in generated months of jobs."""

from __future__ import annotations

import json
import random
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from measure import WHYSLOW, Goal, run, table
from synth.centre import DAY, HOG_JOBID, HOUR, START, Centre, Fault


def incidents_of(centre: Centre) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        database, folder = Path(scratch) / "fleet.db", Path(scratch) / "logs"
        centre.write(folder)
        run(WHYSLOW, "scan", "--db", database, folder)
        report = json.loads(run(WHYSLOW, "fleet", "--format=json", "--db", database).output)
    return list(report["incidents"])


def draw_month(seed: int) -> tuple[Centre, tuple[Fault, Fault, Fault]]:
    """A healthy month, and a slow server, contention and a regression to plant in it.

    Every second month has only jobs with one file, whose logs can show no slow server.
    """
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
    return healthy, (sick, crowded, slower)


def incidents(seeds: range = range(1000, 1012)) -> list[Goal]:
    named = contended = regressed = listed = 0
    errors_h = []
    for seed in seeds:
        healthy, faults = draw_month(seed)
        sick, crowded, slower = faults
        found = incidents_of(replace(healthy, faults=faults, hog=True))
        if server := next((each for each in found if each["server"] == sick.server), None):
            named += 1
            errors_h.append(abs(server["start_time"] - START - sick.start) / HOUR)
            errors_h.append(abs(server["end_time"] - START - sick.end) / HOUR)
        subjects = [each["subject"] for each in found]
        contended += f"job {HOG_JOBID + faults.index(crowded)}" in subjects
        regressed += f"app{slower.application}" in subjects
        listed += len(found) + len(incidents_of(healthy))
    months, false = len(seeds), listed - named - contended - regressed
    hours = (
        f"{statistics.median(errors_h):.1f} h (at worst {max(errors_h):.1f} h)" if named else "-"
    )
    counts = {"slow server": named, "contention": contended, "regression": regressed}
    head = (*counts, "error of the server's hours", f"false incidents in {2 * months} months")
    table(head, [(*(f"{count} of {months}" for count in counts.values()), hours, str(false))])
    goals = [
        Goal(f"a planted {fault} is named", f"{count} of {months}", count == months)
        for fault, count in counts.items()
    ]
    return [*goals, Goal("no false incident", str(false), false == 0)]
