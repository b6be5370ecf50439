"""Reads back the database that `whyslow scan` made of a centre's logs."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path


def contents(database: Path) -> dict[str, list[object]]:
    """All that a fleet's database says, without the row numbers, which follow the order of work."""
    with closing(sqlite3.connect(database)) as db:
        if db.execute("PRAGMA integrity_check").fetchone() != ("ok",):
            return {}
        names = ("jobs", "details", "findings", "laggards", "slow_servers", "logs")
        return {name: list(db.execute(f"SELECT * FROM {name} ORDER BY 1, 2")) for name in names}
