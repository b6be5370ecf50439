"""Accuracy on other people's runs, which are in ../shared/cases."""

from __future__ import annotations

import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import ENVIRONMENT, ROOT, WHYSLOW, Goal, not_run, run, table

CASES = ROOT.parent / "shared" / "cases"
DIOBENCH = CASES / "public" / "diobench-dev.csv"

#: The findings that count as naming each of DIOBench's bottlenecks.
FINDINGS_OF_LABEL = {
    "access_granularity": "small-reads small-writes misaligned-reads misaligned-writes",
    "metadata_intensity": "metadata-load many-files",
    "parallelism_efficiency": "rank-imbalance",
    "access_pattern": "random-reads random-writes",
    "interface_choice": "no-mpi-io no-collective-reads no-collective-writes",
    "file_strategy": "many-files shared-file metadata-load",
    "throughput_utilization": "server-imbalance frequent-sync",
}


def totals_text(row: dict[str, str]) -> str:
    """A run's totals, as `darshan-parser --total` prints them."""
    runtime_s = float(row["runtime_seconds"])
    lines = [
        "# darshan log version: 3.41",
        f"# exe: {row['benchmark']}",
        "# start_time: 1700000000",
        f"# end_time: {1700000000 + round(runtime_s)}",
        f"# nprocs: {row['nprocs']}",
        f"# run time: {runtime_s:.4f}",
    ]
    for prefix, module in (("POSIX", "POSIX"), ("MPIIO", "MPI-IO"), ("STDIO", "STDIO")):
        if row[f"has_{prefix.lower()}"] != "1":
            continue
        lines.append(f"# {module} module data")
        for counter, value in row.items():
            if counter.startswith(f"{prefix}_"):
                decimals = 6 if "_F_" in counter else 0
                lines.append(f"total_{counter}: {float(value):.{decimals}f}")
    return "\n".join(lines) + "\n"


def severities(row: dict[str, str]) -> dict[str, str]:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(totals_text(row))
        file.flush()
        report = json.loads(run(WHYSLOW, "diagnose", "--format=json", file.name).output)
    return {f["id"]: f["severity"] for f in report["findings"] if f["severity"] != "info"}


def diobench() -> list[Goal]:
    labelled: Counter[str] = Counter()
    named: Counter[str] = Counter()
    healthy = alarms = 0
    with DIOBENCH.open(newline="") as file:
        for row in csv.DictReader(file):
            found = severities(row)
            if row["healthy"] == "1":
                healthy += 1
                alarms += bool({"medium", "high"} & set(found.values()))
            for label, ids in FINDINGS_OF_LABEL.items():
                labelled[label] += row[label] == "1"
                named[label] += row[label] == "1" and not found.keys().isdisjoint(ids.split())
    table(
        ("DIOBench's label", "named"),
        [(label, f"{named[label]} of {count}") for label, count in labelled.items()],
    )
    return [
        Goal(
            "95% of DIOBench's bottlenecks are named",
            f"{named.total()} of {labelled.total()}",
            named.total() >= 0.95 * labelled.total(),
        ),
        Goal(
            "at most 5% of its healthy runs get a medium or high finding",
            f"{alarms} of {healthy}",
            alarms <= 0.05 * healthy,
        ),
    ]


def known_answers(path: Path) -> Goal:
    command = [sys.executable, str(CASES / "check.py"), str(WHYSLOW), str(path)]
    result = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    outcome = (result.stdout or result.stderr).splitlines()[-1]
    return Goal(f"every case of {path.name} is right", outcome, result.returncode == 0)


def real() -> list[Goal]:
    if not DIOBENCH.exists():
        return [not_run("accuracy on real runs", f"{CASES} is absent")]
    return diobench() + [known_answers(path) for path in sorted(CASES.glob("*.json"))]
