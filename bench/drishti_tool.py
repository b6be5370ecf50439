"""Runs Drishti, the existing tool that whyslow is measured beside, and translates its findings."""

from __future__ import annotations

import csv
import hashlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from measure import CACHE, BenchError

PROGRAM = Path(sys.executable).with_name("drishti")

#: The ids that each of Drishti's codes stands for. Its other codes are remarks (P01-P04), praise
#: (P12, P14, M04, M05, M08, M10) or have no id here (P07, P10, M06, M07, M09). M01, "no MPI-IO",
#: is left out too: it fires on every job without MPI-IO, whether or not a file is shared.
IDS = {
    "S01": ("stdio-writes", "stdio-reads"),
    "P05": ("small-reads",),
    "P06": ("small-writes",),
    "P08": ("misaligned-writes", "misaligned-reads"),
    "P09": ("repeated-reads",),
    "P11": ("random-reads",),
    "P13": ("random-writes",),
    "P15": ("small-reads",),
    "P16": ("small-writes",),
    "P17": ("metadata-load",),
    "P18": ("rank-imbalance",),
    "P19": ("rank-imbalance",),
    "P21": ("rank-imbalance",),
    "P22": ("rank-imbalance",),
    "M02": ("no-collective-reads",),
    "M03": ("no-collective-writes",),
}
CHECKED = {name for names in IDS.values() for name in names}


def version() -> str:
    return metadata.version("drishti-io")


def codes(log: Path) -> list[str] | None:
    """The codes that Drishti reports for a log, or None if it fails on it. Cached."""
    entry = CACHE / "drishti" / version() / f"{hashlib.sha256(log.read_bytes()).hexdigest()}.json"
    if not entry.exists():
        entry.parent.mkdir(parents=True, exist_ok=True)
        unfinished = entry.with_suffix(".part")
        unfinished.write_text(json.dumps(_run(log)))
        unfinished.replace(entry)
    found: list[str] | None = json.loads(entry.read_text())
    return found


def _run(log: Path) -> list[str] | None:
    with tempfile.TemporaryDirectory() as folder:
        command = ["nice", str(PROGRAM), "--csv", "--export_dir", folder, str(log.resolve())]
        status = subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode
        if status in (-2, -9, -15):
            raise BenchError(f"Drishti was stopped by signal {-status} on {log}")
        for table in Path(folder).glob("*.csv"):
            row = next(csv.DictReader(table.read_text().splitlines()))
            return sorted(code for code, value in row.items() if value == "True")
    return None


def to_ids(found: Iterable[str], present: Iterable[str], absent: Iterable[str]) -> set[str]:
    """A code that names no direction gets the best reading that the labels allow.

    It is right about each direction that is present, is not scored if one is unlabelled, and
    otherwise is one false alarm, not two.
    """
    ids: set[str] = set()
    for code in found:
        readings = IDS.get(code, ())
        right = set(readings).intersection(present)
        unscored = sorted(set(readings).difference(absent))
        ids.update(right or unscored[:1] or readings[:1])
    return ids
