"""The generated inputs that are kept in build/bench."""

from __future__ import annotations

import hashlib
import shutil
import sys
from pathlib import Path

from measure import CACHE, ROOT, note, run


def big_log(name: str, *options: str) -> Path:
    """The log that biglog.py writes with these options. Delete it to have it written again."""
    path = CACHE / f"{name}.darshan"
    if not path.exists():
        note(f"writing {path.name}, which can take minutes")
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        run(sys.executable, ROOT / "bench" / "biglog.py", *options, unfinished)
        unfinished.replace(path)
    return path


def generated(name: str, package: str, *command: str | Path) -> Path:
    """The folder that a Python command writes; again when it or that package of tools changes."""
    sources = sorted((ROOT / "tools" / package).glob("*.py"))
    sources += [part for part in command if isinstance(part, Path)]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    home = CACHE / "traces" / name
    folder = home / digest[:12]
    if not folder.exists():
        note(f"writing the input {name}, which can take a minute")
        shutil.rmtree(home, ignore_errors=True)
        run("env", f"PYTHONPATH={ROOT / 'tools'}", sys.executable, *command, home / "part")
        (home / "part").replace(folder)
    return folder


def simulated_suite(name: str) -> Path:
    return generated(name, "tracesim", "-m", "tracesim", name)


def big_traces(shape: str) -> Path:
    return generated(shape, "tracesim", ROOT / "bench" / "bigtraces.py", shape) / "traces"


def noisy_log() -> Path:
    return generated("noisy", "synth", ROOT / "bench" / "noisylog.py") / "noisy.darshan"
