"""The `speed` and `scale` sections."""

from __future__ import annotations

import json
import statistics
from collections.abc import Sequence
from pathlib import Path

import drishti_tool
from inputs import big_log
from measure import (
    ROOT,
    SUITES,
    WHYSLOW,
    BenchError,
    Goal,
    Run,
    alternate,
    median_s,
    note,
    peak_mib,
    run,
    table,
)

PUBLIC = ROOT.parent / "shared" / "data" / "darshan" / "logs"
#: Drishti needs darshan-convert for logs from before release 3.4.0, so these are all newer.
PUBLIC_LOGS = (
    "ior_pnetcdf_hdf5/*-HDF5_*",
    "ior_pnetcdf_hdf5/*-PNETCDF_*",
    "hdf5_orthogonality/*",
    "runtime_and_dxt_heatmaps_diagonal_write_only/*",
    "dlio_logs/*-2110365_*",
)
MOST_MIB = 256
LEAST_SPEEDUP = 100
MEMORY_NOISE = 1.1  # buffers and the allocator move the peak a little from run to run


def inflater() -> Path:
    """Built beside the binary under test, by the CMake that configured that folder."""
    folder = WHYSLOW.parent
    settings = (folder / "CMakeCache.txt").read_text().splitlines()
    cmake = next(line.partition("=")[2] for line in settings if line.startswith("CMAKE_COMMAND:"))
    run(cmake, "--build", folder, "--target", "bench_inflate")
    return folder / "bench" / "bench_inflate"


def diagnose(log: Path, threads: int = 2) -> list[str | Path]:
    return [WHYSLOW, "diagnose", "--threads", str(threads), log]


def best_and_median(seconds: Sequence[float]) -> tuple[str, str]:
    return f"{min(seconds):.3f} s", f"{statistics.median(seconds):.3f} s"


def row(name: str, runs: Sequence[Run]) -> tuple[str, ...]:
    return name, *best_and_median([each.wall_s for each in runs]), f"{peak_mib(runs):,.0f} MiB"


def large_log_speed(rounds: int) -> list[Goal]:
    log = big_log("big")
    one, two, yardstick = alternate([diagnose(log, 1), diagnose(log), [inflater(), log]], rounds)
    inflated = [json.loads(each.output) for each in yardstick]
    zlib_s = [each["zlib_s"] for each in inflated]
    libdeflate_s = [each["libdeflate_s"] for each in inflated]
    note("running Drishti on the large log")
    try:
        drishti = row("Drishti, one run", [run(drishti_tool.PROGRAM, log)])
    except BenchError as error:
        note(str(error))
        drishti = ("Drishti", "failed", "", "")

    print(
        "The large log has 4,096 ranks, 100,000 files and 4 million DXT segments:"
        f" {log.stat().st_size / 1e6:.0f} MB stored, {inflated[0]['bytes'] / 1e6:.0f} MB inflated."
        f" {rounds} alternating runs.\n"
    )
    table(
        ("program", "best", "median", "peak memory"),
        [
            row("whyslow, 2 threads", two),
            row("whyslow, 1 thread", one),
            (f"zlib {inflated[0]['zlib']}, inflating only", *best_and_median(zlib_s), ""),
            ("libdeflate, inflating only", *best_and_median(libdeflate_s), ""),
            drishti,
        ],
    )
    share = median_s(two) / statistics.median(zlib_s)
    peak = peak_mib([*one, *two])
    return [
        Goal("large log: less time than zlib's inflating", f"{share:.2f} of it", share < 1),
        Goal(f"large log: at most {MOST_MIB} MiB", f"{peak:.0f} MiB", peak <= MOST_MIB),
    ]


def ordinary_speed(name: str, logs: Sequence[Path], rounds: int) -> tuple[tuple[str, ...], Goal]:
    """A table row and the goal. Logs on which Drishti fails are left out for both."""
    note(f"timing both tools on the {name} logs")
    ours, theirs = [], []
    for log in logs:
        try:
            theirs.append(run(drishti_tool.PROGRAM, log))
        except BenchError:
            continue
        ours.append(median_s(alternate([[WHYSLOW, "diagnose", log]], rounds)[0]))
    if not ours:
        raise BenchError(f"Drishti failed on all the {name} logs")
    ours_s, theirs_s = statistics.median(ours), median_s(theirs)
    ratio = theirs_s / ours_s
    cells = f"{len(ours)} of {len(logs)}", f"{ours_s * 1e3:.1f} ms", f"{theirs_s:.2f} s"
    text = f"{name} logs: {LEAST_SPEEDUP} times faster than Drishti"
    return (name, *cells, f"{ratio:.0f}"), Goal(text, f"{ratio:.0f} times", ratio >= LEAST_SPEEDUP)


def speed(rounds: int) -> list[Goal]:
    goals = large_log_speed(rounds)
    sets = {
        "starter": sorted((SUITES / "starter").glob("*.darshan")),
        "public": [log for pattern in PUBLIC_LOGS for log in sorted(PUBLIC.glob(pattern))],
    }
    results = [ordinary_speed(name, logs, rounds) for name, logs in sets.items() if logs]
    print("Ordinary logs, as medians over the logs. Times include starting the program.\n")
    table(("logs", "read by both", "whyslow", "Drishti", "ratio"), [cells for cells, _ in results])
    return goals + [goal for _, goal in results]


def scale(rounds: int) -> list[Goal]:
    logs = {
        "the large log": big_log("big"),
        "10 times the ranks, files and segments": big_log("big-x10", "--scale", "10"),
        "10 times the segments alone": big_log("big-segments-x10", "--segments-scale", "10"),
    }
    base, larger, longer = runs = alternate([diagnose(log) for log in logs.values()], rounds)
    print(f"whyslow with 2 threads, {rounds} alternating runs.\n")
    table(("log", "best", "median", "peak memory"), map(row, logs, runs))
    slower = median_s(larger) / median_s(base)
    grown = peak_mib(longer) / peak_mib(base)
    return [
        Goal("10 times the size: at most 10 times the time", f"{slower:.1f} times", slower <= 10),
        Goal(
            f"10 times the segments: the same memory, within {MEMORY_NOISE - 1:.0%}",
            f"{grown:.2f} times",
            grown <= MEMORY_NOISE,
        ),
    ]
