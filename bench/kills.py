"""The `kills` section: scans that are killed or run out of room, and are then resumed."""

from __future__ import annotations

import random
import shutil
import signal
import tempfile
import time
from pathlib import Path

import stores
from measure import WHYSLOW, BenchError, Goal, not_run, run
from scanning import start_scan
from synth.centre import Centre, contents, write_mess

Contents = dict[str, list[object]]


def resumes_to(whole: Contents, database: Path, folder: Path) -> bool:
    return start_scan(database, folder).wait() == 0 and contents(database) == whole


def was_killed(database: Path, folder: Path, after_s: float) -> bool:
    """False if the scan ended first."""
    child = start_scan(database, folder)
    time.sleep(after_s)
    child.kill()
    if child.wait() not in (0, -signal.SIGKILL):
        raise BenchError(f"whyslow scan gave {child.returncode} between kills")
    return child.returncode != 0


def random_kills(whole: Contents, whole_s: float, folder: Path, count: int) -> Goal:
    """A database is resumed until a scan ends by itself, and then the next one is begun."""
    dice = random.Random(1)
    killed = databases = equal = 0
    while killed < count:
        databases += 1
        database = folder.with_name(f"{databases}.db")
        while killed < count and was_killed(database, folder, dice.uniform(0, 0.6 * whole_s)):
            killed += 1
        equal += resumes_to(whole, database, folder)
    measured = f"{equal} of {databases} databases equal"
    return Goal(f"{count} random kills", measured, equal == databases)


def full_disk(whole: Contents, folder: Path) -> Goal:
    text = "a full disk"
    try:
        with stores.mounted("tmpfs", 2 << 20) as small:
            status = start_scan(Path(small) / "full.db", folder).wait()
            for path in Path(small).glob("full.db*"):
                shutil.copy(path, folder.parent)
    except stores.Unavailable as reason:
        return not_run(text, reason)
    if status != 4:
        return Goal(text, f"scan gave {status}, not 4", met=False)
    same = resumes_to(whole, folder.with_name("full.db"), folder)
    return Goal(text, "equal" if same else "not equal", same)


def kills(count: int = 100) -> list[Goal]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, database = Path(scratch) / "logs", Path(scratch) / "whole.db"
        Centre(jobs=8000).write(folder)
        write_mess(folder)
        whole_s = run(WHYSLOW, "scan", "--db", database, folder).wall_s
        whole = contents(database)
        if not whole.get("jobs"):
            raise BenchError("an unbroken scan left a damaged or empty database")
        return [random_kills(whole, whole_s, folder, count), full_disk(whole, folder)]
