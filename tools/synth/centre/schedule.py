"""Draws a centre's jobs, and slows those that a fault strikes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from .job import DAY, MIB, START, Application, Job
from .logs import write_job

STREAM_RATE = 400 * MIB
#: The heavy job of a fault has this id, plus the fault's index.
HOG_JOBID = 99_000


@dataclass(frozen=True)
class Fault:
    """From `start` to `end`, in seconds from the first day, something is `factor` times slower."""

    start: float
    end: float
    factor: float
    server: int | None = None  # None: the whole mount
    application: int | None = None  # if set, only this one's computing

    def holds(self, at: float) -> bool:
        return self.start <= at - START < self.end


@dataclass(frozen=True)
class Centre:
    jobs: int = 3000
    days: float = 30
    servers: int = 48
    applications: int = 40
    noise: float = 0.25  # of a job's rate, as a logarithm; one job in 30 has four times that
    shapes: tuple[tuple[int, int], ...] = ((1, 1), (1, 1), (1, 4), (1, 16), (2, 2), (8, 1))
    faults: tuple[Fault, ...] = ()
    hog: bool = False  # a heavy job runs during each fault of the whole mount
    seed: int = 1

    def application(self, number: int) -> Application:
        dice = Random(f"{self.seed} application {number}")
        files, stripes = dice.choice(self.shapes)
        small = number % 7 == 3
        return Application(
            user=number * 2 // 3,
            name=f"app{number}",
            nprocs=max(files, dice.choice((2, 8, 32, 128))),
            files=files,
            stripes=min(stripes, self.servers),
            request=4096 if small else 4 * MIB,
            file_mib=dice.choice((512, 1024)) if small else dice.choice((1024, 4096, 8192)),
            compute_s=dice.uniform(60, 900),
        )

    def draw(self, dice: Random, jobid: int, number: int, application: Application) -> Job:
        start = START + dice.uniform(0, self.days * DAY)
        first = dice.randrange(self.servers)
        layouts = tuple(
            tuple(
                (first + file * application.stripes + stripe) % self.servers
                for stripe in range(application.stripes)
            )
            for file in range(application.files)
        )
        compute_s = application.compute_s * dice.lognormvariate(0, 0.05)
        for fault in self.faults:
            if fault.application == number and fault.holds(start):
                compute_s *= fault.factor
        size = application.file_mib * MIB
        usual_s = (size + size / application.request * MIB / 4) / STREAM_RATE
        usual_s *= dice.lognormvariate(0, self.noise * (4 if dice.random() < 1 / 30 else 1))
        seconds = []
        for layout in layouts:
            seconds.append(usual_s * dice.lognormvariate(0, 0.1))
            for fault in self.faults:
                struck = fault.application is None and fault.server in (None, *layout)
                if struck and fault.holds(start + compute_s):
                    seconds[-1] *= fault.factor
        return Job(jobid, application, start, layouts, tuple(seconds), compute_s)

    def run(self) -> Iterator[Job]:
        dice = Random(self.seed)
        applications = [self.application(number) for number in range(self.applications)]
        for jobid in range(100_000, 100_000 + self.jobs):
            number = dice.randrange(self.applications)
            yield self.draw(dice, jobid, number, applications[number])
        for jobid, fault in enumerate(self.faults, HOG_JOBID):
            if self.hog and fault.server is None and fault.application is None:
                length_s = fault.end - fault.start
                heavy = replace(applications[0], user=999, name="hog", nprocs=16, files=16)
                heavy = replace(heavy, stripes=1, file_mib=4 * int(100 * length_s))
                layouts = tuple((file % self.servers,) for file in range(16))
                yield Job(jobid, heavy, START + fault.start, layouts, (length_s,) * 16, 1)

    def write(self, folder: Path) -> None:
        for job in self.run():
            write_job(folder, job)
