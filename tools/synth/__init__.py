"""Synthetic Darshan logs, for tests and benchmarks.

`Log` writes any log, counter by counter:

    log = Log(nprocs=4, runtime=12.5, format="3.21", order=">", partial={"POSIX"})
    log.add("POSIX", "/scratch/out", rank=2, WRITES=8, BYTES_WRITTEN=8 << 20, F_WRITE_TIME=0.4)
    log.lustre("/scratch/out", rank=2, osts=[3, 7])
    log.dxt("/scratch/out", rank=2, writes=[(0, 1 << 20, 0.10, 0.15)])
    log.write("odd.darshan")

`synth.sim` derives a log from a description of a job, and `synth.suite` labels such logs.
`synth.centre` writes the logs of many jobs, and `synth.live` those of a job that is running.
"""

from .log import Log, record_id
from .records import Component

__all__ = ["Component", "Log", "record_id"]
