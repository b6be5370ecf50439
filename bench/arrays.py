"""The `array` section: scan and watch on job arrays, whose tasks all start in one second.

Each task's log is one of the recorded logs, with another job id and start in its job record.
"""

from __future__ import annotations

import json
import resource
import statistics
import struct
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from measure import CACHE, SUITES, WHYSLOW, BenchError, Goal, note, run, table

SIZES = (5_000, 20_000)
START = 1_772_323_200

#: Of Darshan's format 3.41: the header, with an offset and a length for each region, and the start
#: of the job record.
HEADER_SIZE = 1328
REGIONS_AT, REGIONS = 32, struct.Struct("<130Q")
JOB = struct.Struct("<7q")


@dataclass(frozen=True)
class Shape:
    name: str
    is_mpi: bool
    jobid: int | None  # of all tasks
    has_scheduler: bool = True


SHAPES = (
    Shape("MPI, a job id each (Slurm)", True, None),
    Shape("MPI, one job id (PBS)", True, 4711),
    Shape("no MPI, a job id each", False, None),
    Shape("no MPI, one job id", False, 4711),
    Shape("no MPI, no scheduler", False, None, has_scheduler=False),
)


class RecordedLog:
    def __init__(self, path: Path) -> None:
        self.data = path.read_bytes()
        self.regions = REGIONS.unpack_from(self.data, REGIONS_AT)
        self.job = zlib.decompress(self.data[HEADER_SIZE : self.regions[0]])
        self.uid, start_s, start_ns, end_s, end_ns, self.nprocs, _ = JOB.unpack_from(self.job)
        self.runtime_ns = (end_s - start_s) * 10**9 + end_ns - start_ns

    def as_task(self, jobid: int, start_ns: int) -> bytes:
        end_s, end_ns = divmod(start_ns + self.runtime_ns, 10**9)
        record = JOB.pack(self.uid, START, start_ns, START + end_s, end_ns, self.nprocs, jobid)
        job = zlib.compress(record + self.job[JOB.size :])
        shift = HEADER_SIZE + len(job) - self.regions[0]
        header = bytearray(self.data[:HEADER_SIZE])
        moved = (n + shift if n and i % 2 == 0 else n for i, n in enumerate(self.regions))
        REGIONS.pack_into(header, REGIONS_AT, *moved)
        return bytes(header) + job + self.data[self.regions[0] :]


def array(shape: Shape, tasks: int) -> Path:
    folder = CACHE / f"array-{SHAPES.index(shape)}-{tasks}"
    if not (folder / ".complete").exists():
        note(f"writing {tasks:,} logs")
        folder.mkdir(parents=True, exist_ok=True)
        logs = map(RecordedLog, sorted((SUITES / "recorded").glob("*.darshan")))
        fitting = [log for log in logs if (log.nprocs > 1) == shape.is_mpi]
        for task in range(tasks):
            pid = 10_000 + task
            jobid = shape.jobid or pid + 1_000_000 * shape.has_scheduler
            data = fitting[task % len(fitting)].as_task(jobid, 1 + task * 10**9 // (tasks + 1))
            (folder / f"user_app_id{jobid}-{pid}_3-1-0-{task}_1.darshan").write_bytes(data)
        (folder / ".complete").touch()
    return folder


def timed(*command: str | Path) -> tuple[float, float, str]:
    """Its wall-clock seconds, its processor seconds and its output."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = run(WHYSLOW, *command)
    return done.wall_s, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.output


def measure_once(shape: Shape, tasks: int) -> list[float]:
    """A scan's wall-clock time, and the processor times of that, a second scan and a watch."""
    folder = array(shape, tasks)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        scan = ("scan", "--format=json", "--db", f"{scratch}/fleet.db", folder)
        wall_s, first_s, output = timed(*scan)
        summary = json.loads(output)["summary"]
        if summary["unreadable"] or (shape.is_mpi and summary["jobs"] != tasks):
            raise BenchError(f"scan of {folder} gave {summary}")
        watch = ("watch", "--once", "--all", "--no-state", "-o", f"{scratch}/events", folder)
        return [wall_s, first_s, timed(*scan)[1], timed(*watch)[1]]


def arrays(rounds: int) -> list[Goal]:
    rows, rates, growths = [], [], []
    for shape in SHAPES:
        costs = []
        for tasks in SIZES:
            runs = [measure_once(shape, tasks) for _ in range(min(rounds, 3))]
            wall_s, *cpu_s = map(statistics.median, zip(*runs))
            rates.append(tasks / wall_s)
            costs.append(cpu_s[0] / tasks)
            times = (f"{each:.2f} s" for each in cpu_s)
            rows.append((shape.name, f"{tasks:,}", f"{rates[-1]:,.0f}", *times))
        growths.append(costs[-1] / costs[0])
    table(("array", "logs", "logs a second", "scan, CPU", "second scan, CPU", "watch, CPU"), rows)
    return [
        Goal("5,000 real logs a second", f"{min(rates):,.0f} at least", min(rates) >= 5000),
        Goal("scan is linear", f"a log costs {max(growths):.2f} times as much", max(growths) < 1.5),
    ]
