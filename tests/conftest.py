"""Fixtures for the whole-program tests. WHYSLOW names the binary under test."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import locales
import published

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tools"))

BINARY = Path(os.environ.get("WHYSLOW", ROOT / "build" / "whyslow")).resolve()
SHARED = ROOT.parent / "shared" / "data"
STARTER = ROOT / "bench" / "suite" / "starter"

#: How the names start of the variables that steer whyslow, those of MPI's launchers among them.
STEERING = ("WHYSLOW_", "DARSHAN_", "OLLAMA_", "OPENAI_", "ANTHROPIC_", "NO_COLOR")
STEERING += ("OMPI_COMM_WORLD_", "PMI_", "PMIX_", "SLURM_")


def find_fio():
    """Where ./dev looks, and in its order."""
    named = os.environ.get("WHYSLOW_FIO")
    found = shutil.which(named or "fio") or named or ROOT / ".deps" / "fio" / "bin" / "fio"
    return os.path.abspath(found)


FIO = find_fio()


def clean_environment(**extra):
    """The caller's environment, with nothing that steers whyslow but the way to FIO."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(STEERING)}
    env["WHYSLOW_FIO"] = FIO
    env["XDG_CONFIG_HOME"] = env["WHYSLOW_SITE_CONFIG"] = os.devnull
    env["XDG_CACHE_HOME"] = env["XDG_DATA_HOME"] = env["XDG_STATE_HOME"] = os.devnull
    return env | extra


def run(*args, status=0, stdin=None, env=None, cwd=None):
    """Run whyslow and check its exit status, which may be one of a tuple, and any JSON."""
    result = subprocess.run(
        [BINARY, *map(str, args)],
        input=stdin.encode() if isinstance(stdin, str) else stdin or b"",
        capture_output=True,
        env=clean_environment(**(env or {})),
        cwd=cwd,
        timeout=300,
        check=False,
    )
    result.stdout = result.stdout.decode()
    result.stderr = result.stderr.decode()
    assert result.returncode in (status if isinstance(status, tuple) else (status,)), result.stderr
    assert "Sanitizer" not in result.stderr, result.stderr
    assert "runtime error" not in result.stderr, result.stderr
    published.check_output(result.stdout)
    return result


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.fixture(scope="session")
def whyslow():
    return run


@pytest.fixture(scope="session")
def diagnose():
    """Run `whyslow diagnose` and return its JSON report."""

    def report(*args, **options):
        return json.loads(run("diagnose", "--format", "json", *args, **options).stdout)

    return report


@pytest.fixture(scope="session")
def public():
    """The folder of public Darshan logs and reference output, which lies outside the project."""
    if not (SHARED / "darshan").is_dir():
        pytest.skip("the public Darshan logs are not in ../shared/data/darshan")
    return SHARED / "darshan"


@pytest.fixture(scope="session")
def turkish(tmp_path_factory):
    return locales.turkish(tmp_path_factory.mktemp("locales"))
