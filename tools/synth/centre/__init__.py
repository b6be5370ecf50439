"""A centre's jobs over some days, as a tree of Darshan logs, with faults that can be planted."""

from .database import contents
from .job import DAY, HOUR, START, Application, Job
from .logs import write_job, write_mess
from .schedule import HOG_JOBID, Centre, Fault

__all__ = [
    "DAY",
    "HOG_JOBID",
    "HOUR",
    "START",
    "Application",
    "Centre",
    "Fault",
    "Job",
    "contents",
    "write_job",
    "write_mess",
]
