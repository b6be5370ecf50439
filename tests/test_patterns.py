"""The job's traffic as the file system saw it."""

import json

import pytest

from conftest import RECORDED, STARTER, SUITES
from jobs import MIB, add_writes
from synth import Log


def claims(pattern):
    return {each["id"]: each["share"] for each in pattern["findings"]}


@pytest.mark.parametrize(
    ("log", "expected", "claimant"),
    [
        (
            STARTER / "ior-write-4k-direct.darshan",
            {"pattern": "write", "request_bytes": 4096, "bytes": 128 * MIB, "processes": 2},
            "small-writes",
        ),
        (
            STARTER / "ior-write-fsync-each.darshan",
            {"request_bytes": 16384, "requests": 6144, "flushes": 12288, "shared": False},
            "frequent-sync",
        ),
        (
            RECORDED / "kv-random-gets.darshan",
            {"pattern": "randread", "request_bytes": 65536, "requests": 1000, "files": 2},
            "random-reads",
        ),
        (
            RECORDED / "solver-header-shift.darshan",
            {"request_bytes": 32768, "misaligned": True, "block_bytes": 4096},
            "misaligned-writes",
        ),
        (
            RECORDED / "stencil-posix-shared.darshan",
            {"request_bytes": 6000, "processes": 8, "shared": True, "strided": True},
            "no-mpi-io",
        ),
        (RECORDED / "gather-rank0.darshan", {"processes": 1}, None),
        (RECORDED / "loader-epochs", {"processes": 2, "extent_bytes": 64 * MIB}, "repeated-reads"),
        (RECORDED / "csv-stdio-in.darshan", {"stream": True, "request_bytes": 4096}, "stdio-reads"),
    ],
)
def test_the_costliest_pattern_is_what_the_program_did(diagnose, log, expected, claimant):
    first = diagnose(log)["patterns"][0]
    assert {key: first[key] for key in expected} == expected
    assert claimant is None or 0 < claims(first)[claimant] <= 1


def test_sizes_are_kept_apart_and_their_times_add_up(diagnose, tmp_path):
    log = Log()
    add_writes(log, "/scratch/large", count=64, size=4 * MIB, seconds=1.0)
    for number in range(3):
        add_writes(log, f"/scratch/small.{number}", start=2.0 + 2 * number, seconds=2.0)
    log.write(tmp_path / "job.darshan")
    report = diagnose(tmp_path / "job.darshan")
    small, large = report["patterns"]
    assert (small["request_bytes"], small["files"], small["processes"]) == (4096, 3, 1)
    assert (large["request_bytes"], large["requests"]) == (4 * MIB, 64)
    assert [small["wall_s"], large["wall_s"]] == pytest.approx([6, 1])
    assert "small-writes" in claims(small) and "small-writes" not in claims(large)
    cost_s = report["findings"][0]["cost_s"]
    assert claims(small)["small-writes"] * small["wall_s"] == pytest.approx(cost_s, rel=0.01)


def test_patterns_never_exceed_the_job(diagnose):
    suite = SUITES / "synthetic"
    for case in json.loads((suite / "labels.json").read_text())["cases"]:
        report = diagnose(suite / case["input"])
        job, patterns = report["job"], report["patterns"]
        assert len(patterns) <= 16
        assert sum(each["wall_s"] for each in patterns) <= 1.001 * (job["read_s"] + job["write_s"])
        assert sum(each["bytes"] for each in patterns) <= 1.001 * (
            job["bytes_read"] + job["bytes_written"]
        )
        for each in patterns:
            assert 1 <= each["processes"] <= job["nprocs"]
            assert claims(each).keys() <= {finding["id"] for finding in report["findings"]}
