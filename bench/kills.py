"""The `kills` section: scans that are killed or run out of room, and are then resumed."""

from __future__ import annotations

import random
import shutil
import tempfile
import time
from pathlib import Path

import stores
from measure import WHYSLOW, Goal, run
from scanning import start_scan
from synth.centre import Centre, contents, write_mess


def survives_full_disk(folder: Path, copy: Path) -> bool:
    with stores.mounted("tmpfs", 2 << 20) as small:
        failed = start_scan(Path(small) / "fleet.db", folder).wait() == 4
        for path in Path(small).glob("fleet.db*"):
            shutil.copy(path, copy.with_name(copy.name + path.name.removeprefix("fleet.db")))
    return failed and start_scan(copy, folder).wait() == 0


def kills(count: int = 100) -> list[Goal]:
    """A database is resumed until a scan ends by itself, and then the next one is begun."""
    dice = random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "logs"
        Centre(jobs=8000).write(folder)
        write_mess(folder)
        whole_s = run(WHYSLOW, "scan", "--db", Path(scratch) / "whole.db", folder).wall_s
        whole = contents(Path(scratch) / "whole.db")
        killed = databases = equal = 0
        while killed < count:
            databases += 1
            database = Path(scratch) / f"{databases}.db"
            while killed < count:
                child = start_scan(database, folder)
                time.sleep(dice.uniform(0, 0.6 * whole_s))
                child.kill()
                if child.wait() == 0:
                    break
                killed += 1
            equal += start_scan(database, folder).wait() == 0 and contents(database) == whole
        full = Path(scratch) / "full.db"
        try:
            same = survives_full_disk(folder, full) and contents(full) == whole
            disk = "equal" if same else "not equal"
        except stores.Unavailable as reason:
            disk = f"not run: {reason}"
    return [
        Goal(
            f"{count} random kills", f"{equal} of {databases} databases equal", equal == databases
        ),
        Goal("a full disk", disk, disk == "equal"),
    ]
