"""The `detect-speed` section."""

from __future__ import annotations

import json
import shutil
import sys
from pathlib import Path

import hta_tool
from inputs import big_traces
from measure import (
    WHYSLOW,
    BenchError,
    Goal,
    Run,
    alternate,
    median_s,
    not_run,
    note,
    peak_mib,
    run,
    table,
)
from timing import row

MOST_ROUNDS = 3
WIDE_MIB = 2048
LONG_MIB = 512
LEAST_MB_PER_S = 500
LEAST_SPEEDUP = 30
HEAD = ("program", "best", "median", "peak memory")
PYTHON_LOADS = """
import gzip, json, pathlib, sys
size = 0
for path in pathlib.Path(sys.argv[1]).iterdir():
    data = gzip.decompress(path.read_bytes())
    json.loads(data)
    size += len(data)
print(size)
"""
#: Lets Open MPI start two ranks on this machine alone, whoever runs it and on however few cores.
OPEN_MPI = (
    "OMPI_ALLOW_RUN_AS_ROOT=1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
    "OMPI_MCA_rmaps_base_oversubscribe=1",
    "OMPI_MCA_btl=self,vader",
    "OMPI_MCA_oob_tcp_if_include=lo",
)


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.iterdir()) / 1e6


def detect(folder: Path, threads: int) -> list[str | Path]:
    return [WHYSLOW, "detect", "--format", "json", "--threads", str(threads), folder]


def names_the_gpu(name: str, folder: Path, result: Run) -> Goal:
    culprit = json.loads((folder.parent / "culprit.json").read_text())
    found = [each for each in json.loads(result.output)["findings"] if each["severity"] != "info"]
    return Goal(
        f"{name}: slow-device on rank {culprit}, and nothing else",
        "; ".join(f"{each['id']} {each['ranks'][:4]}" for each in found[:3]) or "nothing",
        [(each["id"], each["ranks"]) for each in found] == [("slow-device", [culprit])],
    )


def under_mpi(folder: Path, alone: Run) -> tuple[list[tuple[str, ...]], Goal]:
    text = "mpirun -n 2 gives the same findings"
    if not shutil.which("mpirun"):
        return [], not_run(text, "there is no mpirun")
    try:
        shared = run("env", *OPEN_MPI, "mpirun", "-n", "2", *detect(folder, 1))
        same = json.loads(shared.output)["findings"] == json.loads(alone.output)["findings"]
    except (BenchError, json.JSONDecodeError) as error:
        note(f"under mpirun: {error}")
        return [], Goal(text, "failed, or not one report", False)
    goal = Goal(text, "the same" if same else "different", same)
    return [row("whyslow, 2 MPI ranks of 1 thread, one run", [shared])], goal


def many_files(rounds: int) -> list[Goal]:
    folder = big_traces("wide")
    loads: list[str | Path] = [sys.executable, "-c", PYTHON_LOADS, folder]
    ours, python = alternate([detect(folder, 2), loads], rounds)
    mpi_rows, mpi_goal = under_mpi(folder, ours[0])
    print(
        f"16,000 simulated GPUs, a gzip file each: {int(python[0].output) / 1e6:.0f} MB of JSON."
        f" {rounds} alternating runs.\n"
    )
    rows = [row("whyslow, 2 threads", ours), *mpi_rows]
    table(HEAD, [*rows, row("Python's gzip and json, loading only", python)])
    share, peak = median_s(ours) / median_s(python), peak_mib(ours)
    return [
        names_the_gpu("16,000 GPUs", folder, ours[0]),
        Goal("16,000 GPUs: less time than Python's loading", f"{share:.2f} of it", share < 1),
        Goal(f"16,000 GPUs: at most {WIDE_MIB:,} MiB", f"{peak:.0f} MiB", peak <= WIDE_MIB),
        mpi_goal,
    ]


def plain_files(rounds: int) -> list[Goal]:
    folder = big_traces("deep")
    one, two = alternate([detect(folder, 1), detect(folder, 2)], rounds)
    note("running HolisticTraceAnalysis on the plain files")
    hta_s = hta_tool.seconds(folder)
    print(f"8 simulated GPUs: {megabytes(folder):.0f} MB of plain JSON. {rounds} runs.\n")
    hta = f"HolisticTraceAnalysis {hta_tool.version()}, one run, without its imports"
    rows = [row("whyslow, 1 thread", one), row("whyslow, 2 threads", two)]
    table(HEAD, [*rows, (hta, f"{hta_s:.1f} s", "", "")])
    rate, speedup = megabytes(folder) / median_s(one), hta_s / median_s(two)
    return [
        names_the_gpu("8 GPUs", folder, two[0]),
        Goal(
            f"plain JSON: {LEAST_MB_PER_S} MB/s on one core",
            f"{rate:.0f} MB/s, analysis included",
            rate >= LEAST_MB_PER_S,
        ),
        Goal(
            f"{LEAST_SPEEDUP} times faster than HolisticTraceAnalysis",
            f"{speedup:.0f} times",
            speedup >= LEAST_SPEEDUP,
        ),
    ]


def one_long_file() -> list[Goal]:
    folder = big_traces("long")
    result = run(*detect(folder, 2))
    print(f"One simulated GPU: {megabytes(folder):,.0f} MB of plain JSON in one file.\n")
    table(HEAD, [row("whyslow, 2 threads, one run", [result])])
    peak = result.peak_mib
    return [Goal(f"a 2 GB file: under {LONG_MIB} MiB", f"{peak:.0f} MiB", peak < LONG_MIB)]


def speed(rounds: int) -> list[Goal]:
    return [*many_files(min(rounds, MOST_ROUNDS)), *plain_files(rounds), *one_long_file()]
