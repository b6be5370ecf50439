"""Which one-process logs are one job: reruns, child processes and cut-off copies."""

import gzip

import pytest

from jobs import MIB, small_writer, substance, warnings
from synth import Log

T0 = 1_700_000_000.25
SLURM = 4711


def record(folder, exe, start, runtime, pid, jobid=None, **container):
    """A process's log, named as Darshan names it. Outside a scheduler its job id is its pid."""
    jobid = jobid or pid
    log = Log(nprocs=1, exe=f"{exe} ", start=T0 + start, runtime=runtime, jobid=jobid, **container)
    log.add("POSIX", f"/scratch/{pid}", 0, OPENS=1, WRITES=1, BYTES_WRITTEN=MIB)
    return log.write(folder / f"me_app_id{jobid}-{pid}_1-1-{int(start * 1000)}-1_1.darshan")


def process_counts(report):
    """Of each job, in the order of time."""
    jobs = [each["job"] for each in (report, *report["other_jobs"])]
    return [job["nprocs"] for job in sorted(jobs, key=lambda job: job["start_time"])]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ([("python train.py", 10), ("python train.py --fixed", 0.1)], [1, 1]),
        ([("./sim 1", 5), ("./sim 2", 5), ("./sim 3", 5)], [1, 1, 1]),
        ([("python prepare.py", 5), ("python train.py", 10), ("python test.py", 5)], [3]),
        ([("cp in /tmp", 60), ("./app", 30), ("cp /tmp/out .", 60)], [3]),
        ([("cp in /tmp", 9), ("./app", 9), ("cp in /tmp", 9), ("./app -f", 9)], [2, 2]),
        ([("./stamp", 0.01), ("./app", 30), ("./stamp", 0.01)], [3]),
        ([("sleep 30", 30), ("./app", 30), ("sleep 30", 30)], [3]),
        ([(f"gzip part-{number}", 2) for number in range(5)], [5]),
        ([("tar xf a.tar", 2), ("tar xf a.tar", 1)], [1, 1]),
        ([("bash a.sh", 5), ("bash b.sh", 5), ("bash -e a.sh", 5)], [2, 1]),
    ],
)
def test_the_commands_of_a_batch_script(diagnose, tmp_path, script, expected):
    start = 0
    for pid, (exe, runtime) in enumerate(script, 100):
        record(tmp_path, exe, start, runtime, pid, SLURM)
        start += runtime + 1
    assert process_counts(diagnose(tmp_path)) == expected


@pytest.mark.parametrize("form", ["binary", "whole seconds", "text"])
def test_a_rerun_that_follows_at_once(whyslow, diagnose, tmp_path, form):
    version = {"format": "3.21"} if form == "whole seconds" else {}
    for pid, start in enumerate([0, 0.01, 10.6, 10.61], 100):
        log = record(tmp_path, "./app", start, 10.5, pid, SLURM, **version)
        if form == "text":
            log.write_text(whyslow("dump", log).stdout)
    assert process_counts(diagnose(tmp_path)) == [2, 2]


def test_a_wrapper_is_known_by_what_it_runs(diagnose, tmp_path):
    for start, program in [(0, "./prepare"), (20, "./solve"), (40, "./solve -f")]:
        record(tmp_path, f"timeout 60 {program}", start, 10, 100 + start, SLURM)
        record(tmp_path, program, start + 0.1, 9, 101 + start, SLURM)
    assert process_counts(diagnose(tmp_path)) == [4, 2]


@pytest.mark.parametrize(
    ("parent", "expected"),
    [
        ("bash twice.sh", [3]),
        ("-bash", [1, 1, 1]),
        ("/bin/bash /var/spool/slurmd/job04711/slurm_script", [1, 1, 1]),
    ],
)
def test_a_script_binds_its_runs_and_a_session_does_not(diagnose, tmp_path, parent, expected):
    record(tmp_path, parent, 0, 40, 100, SLURM)
    record(tmp_path, "./app", 2, 10, 101, SLURM)
    record(tmp_path, "./app", 20, 10, 102, SLURM)
    assert process_counts(diagnose(tmp_path)) == expected


def test_workers_of_two_epochs_are_one_job_without_their_parents_log(diagnose, tmp_path):
    for pid, start in enumerate([0, 20], 101):
        record(tmp_path, "python train.py", start, 10, pid, 100, metadata={"fork_parent": "100"})
    assert process_counts(diagnose(tmp_path)) == [2]


TRACKER = "/usr/bin/python3 -c from multiprocessing.resource_tracker import main;main(5)"


@pytest.mark.parametrize(
    ("parent", "pid", "child", "start", "runtime", "child_pid", "jobs"),
    [
        ("tar czf a.tgz a", 500, "gzip", 0.002, 9.9, 501, 1),
        ("python train.py", 500, "uname -p", 3, 0.001, 620, 1),
        ("python train.py", 500, "/venv/bin/python /me/train.py", 2, 7, 540, 1),
        ("python train.py", 500, TRACKER, 1, 9.2, 510, 1),
        ("./app", 500, "./app --worker", 1, 5, 510, 1),
        ("python job.py main", 500, "python job.py worker", 0.05, 2, 510, 1),
        ("python job.py --seed 1", 500, "python job.py --seed 2", 3, 2, 510, 2),
        ("make", 32760, "cc -c a.c", 1, 5, 310, 1),
        ("./sim 1", 500, "./sim 2", 0.001, 9, 501, 2),
        ("python a.py", 500, "python b.py", 0.001, 9, 501, 2),
        ("./a", 500, "./b", 1, 9.5, 510, 2),
        ("./a", 500, "./b", 11, 1, 510, 2),
        ("./a", 500, "./b", 1, 5, 480, 2),
        ("./a", 500, "./b", 1, 5, 25000, 2),
        ("bash", 500, "./app", 1, 5, 510, 2),
    ],
)
def test_children_outside_a_scheduler(
    diagnose, tmp_path, parent, pid, child, start, runtime, child_pid, jobs
):
    record(tmp_path, parent, 0, 10, pid)
    record(tmp_path, child, start, runtime, child_pid)
    assert len(process_counts(diagnose(tmp_path))) == jobs


def test_a_schedulers_neighbouring_jobs_are_not_parent_and_child(diagnose, tmp_path):
    record(tmp_path, "./a", 0, 10, 9000, SLURM)
    record(tmp_path, "./b", 1, 5, 9001, SLURM + 1)
    assert process_counts(diagnose(tmp_path)) == [1, 1]


@pytest.mark.parametrize("form", ["renamed", "text"])
@pytest.mark.parametrize(
    ("child", "runtime", "pid", "jobs"),
    [("./helper", 2, 510, 1), ("./app", 90, 501, 1), ("./other", 90, 501, 2), ("./b", 2, 900, 2)],
)
def test_children_without_darshans_names(
    whyslow, diagnose, tmp_path, form, child, runtime, pid, jobs
):
    logs = [
        record(tmp_path, "timeout 1h ./app", 0, 100, 500),
        record(tmp_path, child, 0.9, runtime, pid),
    ]
    for number, log in enumerate(logs):
        if form == "text":
            log.write_text(whyslow("dump", log).stdout)
        log.rename(tmp_path / str(number))
    assert len(process_counts(diagnose(tmp_path))) == jobs


def test_a_job_is_not_named_after_the_utility_that_ran_first(diagnose, tmp_path):
    record(tmp_path, "cp in /tmp", 0, 60, 100, SLURM)
    record(tmp_path, "./app", 61, 30, 101, SLURM)
    assert diagnose(tmp_path)["job"]["exe"].strip() == "./app"


def test_the_tasks_of_a_pool_stay_apart(diagnose, tmp_path):
    for pid, (name, start, runtime) in enumerate([("a", 0, 10), ("b", 0.002, 6), ("c", 7, 2)], 500):
        record(tmp_path, f"python convert.py {name}.dat", start, runtime, pid)
    assert process_counts(diagnose(tmp_path)) == [1, 1, 1]


def test_each_of_two_wrappers_gets_its_own_child(diagnose, tmp_path):
    record(tmp_path, "timeout 60 ./a", 0, 10, 500)
    record(tmp_path, "timeout 60 ./b", 0.001, 9.9, 501)
    record(tmp_path, "./a", 0.002, 9.8, 502)
    record(tmp_path, "./b", 0.003, 9.7, 503)
    report = diagnose(tmp_path)
    assert process_counts(report) == [2, 2]
    assert "child process" not in warnings(report)


def test_a_long_process_whose_parent_is_inferred_is_named(diagnose, tmp_path):
    record(tmp_path, "python train.py", 0, 10, 500)
    child = record(tmp_path, "./convert", 2, 5, 510)
    assert child.name in warnings(diagnose(tmp_path))


def test_a_container_that_reuses_a_process_id_runs_two_jobs(diagnose, tmp_path):
    record(tmp_path, "./a", 0, 10, 7)
    record(tmp_path, "./b", 20, 10, 7)
    assert process_counts(diagnose(tmp_path)) == [1, 1]


@pytest.mark.parametrize("version", ["3.21", "3.41"])
@pytest.mark.parametrize("nprocs", [1, 4])
@pytest.mark.parametrize("form", ["binary", "gzip", "text"])
def test_a_cut_off_copy_counts_once(whyslow, diagnose, tmp_path, version, nprocs, form):
    log = small_writer(nprocs=nprocs, format=version)
    log.add("STDIO", "<STDOUT>", 0, WRITES=1, BYTES_WRITTEN=10)
    whole = log.write(tmp_path / "whole")
    data = whyslow("dump", whole).stdout.encode() if form == "text" else whole.read_bytes()
    whole.write_bytes(gzip.compress(data) if form == "gzip" else data)
    expected = diagnose(whole)
    (tmp_path / "a-copy").write_bytes(data[:-20])
    report = diagnose(tmp_path)
    assert substance(report) == substance(expected)
    assert report["inputs"] == [str(whole)]
