"""A small sample of each kind of input, for the tests that go through every reader or command."""

import json

from jobs import MIB

RANKS, STEPS, SLOW_RANK = 4, 30, 2
CONFIG = "# Ours.\n[thresholds]\nlow_share = 2%\nslow_parallel_rate = 5 GiB/s\n"
DOCUMENT = (
    "# Zephyr storage\n\nThe café's zephyr pool is purged weekly.\n\n## Quota\n\nIt is 5 TB.\n"
)
HOSTS = "# Ours.\n127.0.0.1:20001\n127.0.0.1:20002\n"


def spans():
    """A job in which SLOW_RANK computes for twice as long, and the others wait for it."""
    for rank in range(RANKS):
        process = {"pid": 100 + rank, "tid": 1}
        yield process | {"ph": "M", "name": "process_name", "args": {"name": f"rank {rank}"}}
        for step in range(STEPS):
            start = 1_000_000 + step * 100_000
            work = (80_000 if rank == SLOW_RANK else 40_000) + (step * 7 + rank) % 5 * 100
            span = process | {"ph": "X"}
            yield span | {"name": "résoudre", "ts": start, "dur": work}
            yield span | {"name": "MPI_Allreduce", "ts": start + work, "dur": 99_000 - work}


def trace():
    return {"traceEvents": list(spans())}


def fio_output():
    """What whyslow needs of fio's JSON, for a job that read 1,000 MiB in 10 s."""
    percentiles = {f"{p:.6f}": int(p * 1e5) for p in (50, 95, 99, 99.9)}
    latency = {"N": 1000, "mean": 6e6, "max": 10**7, "percentile": percentiles}
    idle = {"io_bytes": 0, "total_ios": 0, "runtime": 0}
    busy = {"io_bytes": 1000 * MIB, "total_ios": 1000, "runtime": 10_000, "lat_ns": latency}
    job = {"jobname": "training-read", "groupid": 0, "error": 0, "elapsed": 11}
    job |= {"job options": {"rw": "read", "bs": "1m", "direct": "1"}, "read": busy, "write": idle}
    return {"fio version": "fio-3.33", "timestamp": 1_790_000_000, "jobs": [job]}


def labels(*inputs):
    cases = [{"input": name, "present": ["small-writes"], "how": "café"} for name in inputs]
    return {"cases": cases}


def as_text(document):
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
