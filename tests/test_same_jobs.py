"""scan and watch find the jobs that diagnose finds, in whatever order the logs arrive."""

import random
import shlex
import shutil
import sqlite3
from contextlib import closing

import pytest

from conftest import run, run_json, sql
from jobs import small_writer
from synth.centre import START, contents
from watching import Site


def record(folder, exe, start, runtime, pid, jobid=None, nprocs=1):
    """A log with a problem, under Darshan's name. Outside a scheduler its job id is its pid."""
    jobid = jobid or pid
    log = small_writer(f"/scratch/{pid}", 0.8 * runtime, exe=exe, jobid=jobid, nprocs=nprocs)
    log.start, log.runtime = START + start + 0.25, runtime
    return log.write(folder / f"me_app_id{jobid}-{pid}_1-1-{start}-1_1.darshan")


def write_day(folder):
    """Gives the logs of each job."""
    folder.mkdir()
    clone = [("git clone a", 0, 60, 100), ("sh -c upload", 1, 50, 101), ("upload", 2, 40, 102)]
    return [
        [record(folder, *process) for process in clone],
        *([record(folder, f"./sim {n}", 200, 30, 200 + n)] for n in range(3)),
        *(
            [record(folder, "python train.py", at + n, 20, at + n, 77) for n in range(2)]
            for at in (300, 400, 500)
        ),
        *([record(folder, "./mpi", 600, pid - 590, pid, 78, nprocs=2)] for pid in (600, 601)),
    ]


def stored_sizes(database):
    return sorted(size for (size,) in sql(database, "SELECT logs FROM details"))


@pytest.mark.parametrize("seed", range(4))
def test_scans_of_logs_that_trickle_in_give_what_one_scan_gives(tmp_path, diagnose, seed):
    jobs = write_day(tmp_path / "all")
    report = diagnose(tmp_path / "all")
    sizes = sorted(len(each["inputs"]) for each in (report, *report["other_jobs"]))
    assert sizes == sorted(map(len, jobs))
    paths = [path for job in jobs for path in job]
    random.Random(seed).shuffle(paths)
    (logs := tmp_path / "logs").mkdir()
    for path in paths:
        shutil.copy(path, logs)
        run("scan", "--db", tmp_path / "often.db", logs)
    run("scan", "--db", tmp_path / "once.db", logs)
    assert stored_sizes(tmp_path / "once.db") == sizes
    assert contents(tmp_path / "often.db") == contents(tmp_path / "once.db")


def test_no_job_is_lost_or_doubled_as_logs_are_purged_moved_and_added(tmp_path):
    logs, database = tmp_path / "logs", tmp_path / "fleet.db"
    jobs = write_day(logs)
    run("scan", "--db", database, logs)
    sizes = stored_sizes(database)
    for path in (jobs[0][1], jobs[1][0], jobs[4][0], *jobs[5]):
        path.unlink()
    logs = logs.rename(tmp_path / "archive")
    record(logs, "python train.py", 700, 20, 700, 77)
    run("scan", "--db", database, logs)
    assert stored_sizes(database) == [1, *sizes]
    record(logs, "python train.py", 800, 20, 800, 77)
    assert run_json("scan", "--db", database, logs)["summary"]["diagnosed"] == 1


def test_a_parent_joins_the_children_in_a_database_of_the_first_release(tmp_path):
    logs, database = tmp_path / "logs", tmp_path / "fleet.db"
    jobs = write_day(logs)
    parent = jobs[0][0].rename(tmp_path / jobs[0][0].name)
    run("scan", "--db", database, logs)
    with closing(sqlite3.connect(database)) as db:
        for (
            name
        ) in "files_by_pid files_of_job details_uids details_by_jobid details_running".split():
            db.execute(f"DROP INDEX {name}")
        db.executescript("DROP TABLE slow_servers; ALTER TABLE files DROP COLUMN pid_is_jobid")
    parent.rename(jobs[0][0])
    run("scan", "--db", database, logs)
    assert stored_sizes(database) == sorted(map(len, jobs))


def test_the_command_for_a_job_gives_all_of_that_job_and_no_other(tmp_path):
    write_day(tmp_path / "logs")
    run("scan", "--db", tmp_path / "fleet.db", tmp_path / "logs")
    found = {}
    for each in run_json("fleet", "--db", tmp_path / "fleet.db")["applications"]:
        report = run_json(*shlex.split(each["command"])[1:])
        found[each["name"]] = (len(report["inputs"]), report["other_jobs"])
    assert found == {"git": (3, []), "sim": (1, []), "train.py": (2, []), "mpi": (1, [])}


@pytest.mark.parametrize("jobid", [None, 9])
def test_a_job_array_of_one_second_is_stored_whole(tmp_path, jobid):
    (logs := tmp_path / "logs").mkdir()
    for task in range(1, 201):
        record(logs, "./mpi", 0, 9 + task / 1000, task, jobid, nprocs=2)
    for threads in (1, 3):
        run("scan", f"--threads={threads}", "--db", tmp_path / f"{threads}.db", logs)
    assert stored_sizes(tmp_path / "1.db") == [1] * 200
    assert contents(tmp_path / "1.db") == contents(tmp_path / "3.db")


def found(events):
    return [event for event in events if event["finding"]["id"] == "small-writes"]


def test_watch_reports_each_job_once(tmp_path):
    site = Site(tmp_path).watched()
    jobs = write_day(site.logs / "day")
    events = found(site.look())
    assert sorted(event["measured"]["nprocs"] for event in events) == [1] * 3 + [2] * 5 + [3]
    assert len({event["job"]["key"] for event in events}) == len(jobs)
    shutil.copytree(site.logs / "day", site.logs / "copy", copy_function=shutil.copyfile)
    assert site.look() == []


def test_watch_reports_a_rerun_but_not_a_late_part_of_a_job(tmp_path):
    site = Site(tmp_path).watched()
    for job in write_day(tmp_path / "all"):
        told = []
        for path in reversed(job):
            shutil.copyfile(path, site.logs / path.name)
            told.append(len(found(site.look())))
        assert told == [1] + [0] * (len(job) - 1), job
