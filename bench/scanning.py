"""The `scan` section: the speed of scan and fleet, on the generated logs of a centre."""

from __future__ import annotations

import json
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from measure import CACHE, ENVIRONMENT, WHYSLOW, BenchError, Goal, median_s, note, run, table
from synth.centre import DAY, HOUR, Centre, Fault

SICK = Fault(10 * DAY + 9 * HOUR, 10 * DAY + 21 * HOUR, 6, server=14)
ID_SHIFT = 30  # a job's id in the database has its time above this many bits


def tree(jobs: int) -> Path:
    folder = CACHE / f"centre-{jobs}"
    if not (folder / ".complete").exists():
        note(f"writing {jobs:,} logs")
        Centre(jobs=jobs, applications=jobs // 100, faults=(SICK,)).write(folder)
        (folder / ".complete").touch()
    return folder


def start_scan(database: Path, folder: Path) -> subprocess.Popen[bytes]:
    command: list[str | Path] = [WHYSLOW, "scan", "--quiet", "--db", database, folder]
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, stdout=quiet, stderr=quiet, env=ENVIRONMENT)


def scan_peak_mib(database: Path, folder: Path) -> float:
    """From /proc, since the peak that wait4 gives is never below this process's own."""
    child = start_scan(database, folder)
    peak_kib = 0
    while child.poll() is None:
        time.sleep(0.01)
        for line in Path(f"/proc/{child.pid}/status").read_text().splitlines():
            peak_kib = int(line.split()[1]) if line.startswith("VmHWM") else peak_kib
    if child.returncode != 0:
        raise BenchError(f"whyslow scan gave {child.returncode} on {folder}")
    return peak_kib / 1024


def grow_tenfold(database: Path) -> None:
    """Repeat its month nine times, with other users in every second copy."""
    with closing(sqlite3.connect(database)) as db, db:
        (last,) = db.execute("SELECT max(id) FROM jobs").fetchone()
        for copy in range(1, 10):
            shift = (copy * 30 * DAY) << ID_SHIFT
            for name, key in (
                ("jobs", "id"),
                *((t, "job") for t in ("details", "findings", "laggards", "slow_servers")),
            ):
                columns = [row[1] for row in db.execute(f"PRAGMA table_info({name})")]
                changed = {key: f"{key} + {shift}"}
                if copy % 2:
                    changed |= {"user": "user || 'b'", "uid": "uid + 100000"}
                values = ", ".join(changed.get(column, column) for column in columns)
                db.execute(f"INSERT INTO {name} SELECT {values} FROM {name} WHERE {key} <= {last}")


def scanning(rounds: int) -> list[Goal]:
    rounds = min(rounds, 3)
    rows, peaks = [], []
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        database = Path(scratch) / "fleet.db"
        for jobs in (10_000, 100_000):
            folder = tree(jobs)
            database.unlink(missing_ok=True)
            peaks.append(scan_peak_mib(database, folder))
            first, second = [], []
            for _ in range(rounds):
                database.unlink()
                first.append(run(WHYSLOW, "scan", "--db", database, folder))
                second.append(run(WHYSLOW, "scan", "--db", database, folder))
            rate, gain = jobs / median_s(first), median_s(first) / median_s(second)
            times = (f"{median_s(runs):.2f} s" for runs in (first, second))
            rows.append((f"{jobs:,}", *times, f"{rate:,.0f}", f"{peaks[-1]:.1f} MiB"))
        table(("logs", "first scan", "second scan", "logs a second", "peak memory"), rows)

        grow_tenfold(database)
        answers = {}
        for query in ("", "--user user7", "--mount /scratch --since 2026-11-01"):
            command = ("fleet", "--format=json", "--db", str(database), *query.split())
            answers[query] = [run(WHYSLOW, *command) for _ in range(2 * rounds + 1)]
        jobs = json.loads(answers[""][0].output)["summary"]["jobs"]
        size = f"{database.stat().st_size / 1e6:,.0f} MB"
    head = (f"fleet on {jobs:,} jobs ({size})", "median")
    table(head, [(query or "all", f"{median_s(runs):.2f} s") for query, runs in answers.items()])
    slowest_s = max(map(median_s, answers.values()))
    return [
        Goal("2,000 small logs a second", f"{rate:,.0f}", rate >= 2000),
        Goal("memory is flat", f"{peaks[1] / peaks[0]:.2f} times", peaks[1] <= 1.25 * peaks[0]),
        Goal("a second scan is 10 times faster", f"{gain:.0f} times", gain >= 10),
        Goal("fleet answers within 1 s on a million jobs", f"{slowest_s:.2f} s", slowest_s <= 1),
    ]
