"""One job of a centre, and the units that describe it."""

from __future__ import annotations

from dataclasses import dataclass

MIB = 1 << 20
HOUR = 3600
DAY = 24 * HOUR
START = 1_772_323_200  # 2026-03-01 00:00 UTC


@dataclass(frozen=True)
class Application:
    """Each of `files` ranks writes a file of its own."""

    user: int
    name: str
    nprocs: int
    files: int
    stripes: int
    request: int
    file_mib: int
    compute_s: float
    mount: str = "/scratch"


@dataclass(frozen=True)
class Job:
    jobid: int
    application: Application
    start: float
    layouts: tuple[tuple[int, ...], ...]
    seconds: tuple[float, ...]
    compute_s: float

    @property
    def runtime_s(self) -> float:
        return self.compute_s + max(self.seconds)
