#!/usr/bin/env python3
"""`diagnose --try` beside the speed-up that programs really get from the fix.

As a script, it records the logs that bench/suite/replays lacks.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import CACHE, ROOT, SUITES, WHYSLOW, Goal, not_run, note, run, table

SUITE = SUITES / "replays"
WORKLOADS = ROOT / "bench" / "workloads"
FACTOR = 2


@dataclass(frozen=True)
class Pair:
    """A row of pairs.json, whose README describes the keys."""

    name: str
    ranks: int
    before: str
    after: str
    log: str = ""
    inputs: str = ""
    mib: int = 0
    cold: bool = False

    @property
    def path(self) -> Path:
        return SUITE / (self.log or f"{self.name}.darshan")


def load_pairs() -> list[Pair]:
    return [Pair(**row) for row in json.loads((SUITE / "pairs.json").read_text())["pairs"]]


def build(folder: Path, pairs: Sequence[Pair]) -> None:
    apps = WORKLOADS / "apps"
    for name in {pair.before.split()[0] for pair in pairs}:
        run("mpicc", "-O2", "-o", folder / name, apps / f"{name}.c", apps / "app.c")
    run("cc", "-O2", "-shared", "-fPIC", "-o", folder / "yield.so", WORKLOADS / "preload/yield.c")


def write_input(path: Path, pair: Pair) -> None:
    block = os.urandom(1 << 20)
    with path.open("wb", buffering=0) as file:
        for _ in range(pair.mib):
            file.write(block)
        os.fsync(file.fileno())
        if pair.cold or "direct" in pair.before.split():
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def launch(folder: Path, pair: Pair, command: str, *settings: str, preload: str = "") -> str:
    """Run one of the programs on fresh files, and give what it printed."""
    data = folder / "run"
    data.mkdir()
    try:
        for rank in range(pair.ranks if pair.inputs else 0):
            write_input(data / f"{pair.inputs}.{rank}", pair)
        program, *arguments = command.split()
        launcher = ["mpiexec", "-n", str(pair.ranks), "-wdir", str(data), "env", *settings]
        libraries = f"LD_PRELOAD={preload} {folder / 'yield.so'}"
        return run(*launcher, libraries, folder / program, *arguments).output
    finally:
        shutil.rmtree(data)


def io_s(folder: Path, pair: Pair, command: str) -> float:
    """The slowest rank's time in reads, writes and flushes, by the program's own clock."""
    lines = launch(folder, pair, f"{command} timed").splitlines()
    return max(float(line.split()[1]) for line in lines if line.startswith("io_s "))


def real_speedups(folder: Path, pair: Pair, rounds: int) -> list[float]:
    return [io_s(folder, pair, pair.before) / io_s(folder, pair, pair.after) for _ in range(rounds)]


def overall(report: Any, key: str) -> float:
    """The speed-up of all the patterns that were tried, taken together."""
    tried = report["try"]["tried"]
    took_s = [report["patterns"][each["pattern"]]["wall_s"] for each in tried]
    return float(sum(took_s) / sum(time / each[key] for time, each in zip(took_s, tried)))


def assumption(tried: Any) -> str:
    other = tried["other_access_speedup"]
    return f"{tried['access']} (or else {other:.1f})" if other else str(tried["access"])


def apart(a: float, b: float) -> float:
    return max(a / b, b / a)


def replaying(rounds: int) -> list[Goal]:
    text = f"--try within a factor of {FACTOR} of the real speed-up"
    if not (shutil.which("mpicc") and shutil.which("mpiexec")):
        return [not_run(text, "the programs of bench/workloads need mpicc and mpiexec")]
    CACHE.mkdir(parents=True, exist_ok=True)
    pairs = load_pairs()
    rows, close, estimated = [], 0, 0
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        folder = Path(name)
        build(folder, pairs)
        for pair in pairs:
            note(f"{pair.name}: before and after {rounds} times, with --try in the middle")
            speedups = real_speedups(folder, pair, rounds // 2)
            command = ["diagnose", "--format=json", "--try", name]
            report = json.loads(run(WHYSLOW, *command, pair.path).output)
            speedups += real_speedups(folder, pair, rounds - rounds // 2)
            real = statistics.median(speedups)
            row = [pair.name, f"{real:.1f} ({min(speedups):.1f} to {max(speedups):.1f})"]
            if not report["try"]["tried"]:
                rows.append([*row, "not tried", "", "", ""])
                continue
            tried, estimate = overall(report, "speedup"), overall(report, "estimated_speedup")
            close += apart(tried, real) <= FACTOR
            estimated += apart(estimate, real) <= FACTOR
            access = ", ".join(sorted(set(map(assumption, report["try"]["tried"]))))
            rows.append([*row, f"{tried:.1f}", f"{tried / real:.2f}", f"{estimate:.1f}", access])
    table(["pair", "real speed-up", "--try", "--try / real", "estimate", "assumed"], rows)
    print(f"The estimate alone is within a factor of {FACTOR} for {estimated} of {len(pairs)}.\n")
    return [Goal(text, f"{close} of {len(pairs)}", close == len(pairs))]


def record() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libdarshan", type=Path, help="built with --with-log-path-by-env")
    parser.add_argument("scratch", type=Path, help="a new folder, whose path the logs will hold")
    args = parser.parse_args()
    folder = args.scratch.resolve()
    pairs = [pair for pair in load_pairs() if not pair.path.exists()]
    folder.mkdir(parents=True)
    try:
        build(folder, pairs)
        for pair in pairs:
            library = str(args.libdarshan.resolve())
            launch(folder, pair, pair.before, f"DARSHAN_LOGPATH={folder}", preload=library)
            (log,) = folder.glob("*.darshan")
            log.chmod(0o644)
            shutil.move(log, pair.path)
    finally:
        shutil.rmtree(folder)


if __name__ == "__main__":
    record()
