"""The `html` section."""

from __future__ import annotations

import contextlib
import json
import statistics
import tempfile
import time
from pathlib import Path

from browser import Browser, find_chromium
from inputs import big_traces, noisy_log
from measure import WHYSLOW, Goal, not_run, run, table

MOST_MB = 5
MOST_OPENING_S = 2


def timed(tab: Browser, page: Path) -> tuple[float, float]:
    """The seconds until the page is painted, and then until its first zoom is."""
    start = time.perf_counter()
    tab.open(page)
    tab.painted()
    opened = time.perf_counter()
    tab.click("button", "Zoom")
    tab.painted()
    return opened - start, time.perf_counter() - opened


def pages(rounds: int) -> list[Goal]:
    program = find_chromium()
    if not program:
        return [not_run("HTML reports", "there is no Chromium")]
    wide = big_traces("wide")
    noisy = noisy_log()
    cases: dict[str, list[str | Path]] = {
        "diagnose, 16,000 ranks of noise": ["diagnose", noisy],
        "compare, two such logs": ["compare", noisy, noisy],
        "detect, 16,000 GPUs": ["detect", wide],
    }
    rows, goals = [], []
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Browser(program)) as tab:
        for name, arguments in cases.items():
            page = Path(folder) / "report.html"
            as_text = run(WHYSLOW, *arguments)
            as_html = run(WHYSLOW, *arguments, "-o", page)
            openings, zooms = zip(*(timed(tab, page) for _ in range(rounds)))
            megabytes, slowest = page.stat().st_size / 1e6, max(openings)
            seconds = (as_text.wall_s, as_html.wall_s, statistics.median(openings), slowest)
            figures = [f"{each:.2f} s" for each in (*seconds, statistics.median(zooms))]
            rows.append((name, f"{megabytes:.2f} MB", *figures))
            goals.append(
                Goal(
                    f"{name}: under {MOST_MB} MB, and open within {MOST_OPENING_S} s",
                    f"{megabytes:.2f} MB, {slowest:.2f} s",
                    megabytes < MOST_MB and slowest < MOST_OPENING_S and not tab.troubles,
                )
            )
        (said,) = tab.each("output")
    culprit = json.loads((wide.parent / "culprit.json").read_text())
    goals.append(Goal(f"one click zooms to rank {culprit}", said, f"Rank {culprit}," in said))
    print(f"Headless Chromium, already running and without a GPU. {rounds} openings of each.\n")
    table(("report", "size", "as text", "as HTML", "opening", "slowest", "first zoom"), rows)
    return goals
