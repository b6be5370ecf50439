"""Writes logs into a tree as Darshan lays it out."""

from __future__ import annotations

import time
from pathlib import Path
from random import Random

from ..log import Log
from .job import DAY, MIB, START, Job

SIZE_BINS = {4096: "1K_10K", 4 * MIB: "1M_4M"}


def write_job(folder: Path, job: Job) -> Path:
    """Where Darshan would put it, and under the name that it would give."""
    application = job.application
    log = Log(
        nprocs=application.nprocs,
        runtime=job.runtime_s + 1,
        exe=f"./{application.name} input",
        uid=5000 + application.user,
        jobid=job.jobid,
        start=job.start,
        mounts={application.mount: "lustre", "/": "ext4"},
    )
    size = application.file_mib * MIB
    count = size // application.request
    for rank, (layout, seconds) in enumerate(zip(job.layouts, job.seconds)):
        name = f"{application.mount}/{job.jobid}/out.{rank}"
        counts = ("WRITES", "ACCESS1_COUNT", f"SIZE_WRITE_{SIZE_BINS[application.request]}")
        starts = ("OPEN_START", "OPEN_END", "WRITE_START")
        log.add(
            "POSIX",
            name,
            rank,
            dict.fromkeys(counts, count)
            | dict.fromkeys(("CONSEC_WRITES", "SEQ_WRITES"), count - 1)
            | {f"F_{each}_TIMESTAMP": job.compute_s for each in starts}
            | {
                f"F_{each}_TIMESTAMP": job.compute_s + seconds
                for each in ("WRITE_END", "CLOSE_END")
            },
            OPENS=1,
            BYTES_WRITTEN=size,
            MAX_BYTE_WRITTEN=size - 1,
            FILE_ALIGNMENT=4096,
            ACCESS1_ACCESS=application.request,
            F_WRITE_TIME=seconds,
            F_MAX_WRITE_TIME=seconds / count,
        )
        log.lustre(name, rank, layout)
    date = time.gmtime(job.start)
    day = folder / str(date.tm_year) / str(date.tm_mon) / str(date.tm_mday)
    day.mkdir(parents=True, exist_ok=True)
    stamp = f"{date.tm_mon}-{date.tm_mday}-{int(job.start) % DAY}"
    return log.write(
        day / f"user{application.user}_{application.name}_id{job.jobid}-1_{stamp}-1_1.darshan"
    )


def write_mess(folder: Path) -> None:
    """Add 5 jobs of 6 logs each over two days, 2 copies, 3 damaged logs and a note."""
    for jobid in range(5):
        for process in range(6):
            log = Log(jobid=jobid, uid=77, exe="python train.py", start=START + DAY - 3 + process)
            log.add("POSIX", "/scratch/data", READS=9, BYTES_READ=9 * MIB, F_READ_TIME=0.01)
            day = folder / "2026" / "3" / str(1 + (process >= 3))
            day.mkdir(parents=True, exist_ok=True)
            log.write(day / f"ml_python_id{jobid}-{process}_3-1-0-1_1.darshan")
    (folder / "copy-1.darshan").write_bytes(max(folder.glob("2026/3/*/*.darshan")).read_bytes())
    data = log.to_bytes()
    (folder / "copy-2").write_bytes(data)
    for name, damaged in (("empty", b""), ("cut", data[:200]), ("noise", Random(1).randbytes(999))):
        (folder / f"{name}.darshan").write_bytes(damaged)
    (folder / "README").write_text("Darshan logs\n")
