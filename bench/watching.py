"""How soon `whyslow watch` reports a running job's problem, and what it costs meanwhile."""

from __future__ import annotations

import json
import os
import random
import select
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

from measure import ENVIRONMENT, WHYSLOW, BenchError, Goal, note, table
from synth.live import LiveLog

GOAL_S = 5.0
RANKS = 16
DAYS = 5 * 365
LOGS_A_DAY = 20
STEP_S = 0.05
IDLE_S = 10.0


def plant_old_logs(root: Path) -> None:
    """They are never opened, so they are empty."""
    for back in range(DAYS):
        day = date.today() - timedelta(days=back)
        folder = root / str(day.year) / str(day.month) / str(day.day)
        folder.mkdir(parents=True)
        for number in range(LOGS_A_DAY):
            (folder / f"user_app_id{number}.darshan").touch()


@contextmanager
def watching(state: Path, *folders: Path) -> Iterator[subprocess.Popen[bytes]]:
    command = [WHYSLOW, "watch", "--quiet", "--format", "json", "--state", state, *folders]
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, bufsize=0, env=ENVIRONMENT
    ) as watch:
        try:
            while not state.exists():
                if watch.poll() is not None:
                    raise BenchError(f"whyslow watch gave {watch.returncode}")
                time.sleep(STEP_S)
            yield watch
        finally:
            watch.terminate()


def write_until_told(
    watch: subprocess.Popen[bytes], ranks: list[LiveLog], bad_share: float, limit_s: float
) -> float | None:
    """Write in real time, badly for that share of it. Gives the wait for the problem's event."""
    assert watch.stdout
    start = last = time.monotonic()
    while last - start < limit_s:
        if select.select([watch.stdout], [], [], STEP_S)[0]:
            event = json.loads(watch.stdout.readline())
            if event["event"] == "appeared" and not bad_share:
                raise BenchError(f"a healthy job was said to have {event['finding']['id']}")
            if (event["event"], event["finding"]["id"]) == ("appeared", "small-writes"):
                return time.monotonic() - start
        step_s = time.monotonic() - last
        last += step_s
        for rank in ranks:
            rank.compute(step_s * (1 - (bad_share or 0.1)))
            rank.write(step_s * (bad_share or 0.1), small=bad_share > 0)
    return None


def delay_s(watch: subprocess.Popen[bytes], folder: Path, jobid: int, bad_share: float) -> float:
    """A job that has been healthy for a day turns bad, at a random point between two looks."""
    start = time.time() - 86400
    ranks = [LiveLog(folder, rank, RANKS, jobid, jobid, start) for rank in range(RANKS)]
    for rank in ranks:
        rank.compute(86000)
        rank.write(400, small=False)
    write_until_told(watch, ranks, 0, 2 + random.random())
    waited = write_until_told(watch, ranks, bad_share, 60)
    for rank in ranks:
        rank.path.unlink()
    if waited is None:
        raise BenchError("whyslow watch did not report the problem within a minute")
    return waited


def processor_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def watch_section(rounds: int) -> list[Goal]:
    with tempfile.TemporaryDirectory() as scratch:
        old, live = Path(scratch, "logs"), Path(scratch, "mmap")
        live.mkdir()
        note(f"making a tree of {DAYS * LOGS_A_DAY:,} old logs")
        plant_old_logs(old)
        with watching(Path(scratch, "state"), old, live) as watch:
            delays = {
                share: [delay_s(watch, live, round(1000 * share) + n, share) for n in range(rounds)]
                for share in (0.9, 0.15)
            }
            before_s = processor_s(watch.pid)
            time.sleep(IDLE_S)
            busy = (processor_s(watch.pid) - before_s) / IDLE_S
            memory = peak_mib(watch.pid)
    table(
        ("time in small writes", "median delay", "longest"),
        [
            (f"{share:.0%}", f"{statistics.median(each):.1f} s", f"{max(each):.1f} s")
            for share, each in delays.items()
        ],
    )
    print(f"With no job running it took {busy:.1%} of a core. Its peak was {memory:.0f} MiB.\n")
    worst = max(max(each) for each in delays.values())
    text = f"a running job's problem is reported within {GOAL_S:.0f} s"
    return [Goal(text, f"{worst:.1f} s at worst", worst <= GOAL_S)]
