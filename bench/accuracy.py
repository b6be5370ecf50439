"""The `accuracy` section. It shows totals only, so that the held-out suites stay unseen."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path

import drishti_tool
from measure import SUITES, Goal, note, table
from suites import evaluate, read_cases

LEAST_F1 = 0.95
COLUMNS = (
    *("suite", "tool", "cases", "precision", "recall", "F1", "F1 on Drishti's ids"),
    *("healthy jobs with a finding", "with one labelled absent", "costs within 2x", "unread cases"),
)


def share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


@dataclass
class Score:
    """Counts, which add up across suites."""

    cases: int = 0
    unread: int = 0
    hits: int = 0
    false_alarms: int = 0
    misses: int = 0
    common_hits: int = 0  # of the ids that both tools check
    common_errors: int = 0
    healthy: int = 0
    healthy_with_finding: int = 0
    healthy_with_false_alarm: int = 0
    pairs: int = 0
    close_pairs: int = 0

    @property
    def f1(self) -> float:
        return share(2 * self.hits, 2 * self.hits + self.false_alarms + self.misses)

    def cells(self) -> tuple[str, ...]:
        return (
            str(self.cases),
            f"{share(self.hits, self.hits + self.false_alarms):.3f}",
            f"{share(self.hits, self.hits + self.misses):.3f}",
            f"{self.f1:.3f}",
            f"{share(2 * self.common_hits, 2 * self.common_hits + self.common_errors):.3f}",
            f"{self.healthy_with_finding} of {self.healthy}",
            f"{self.healthy_with_false_alarm} of {self.healthy}",
            f"{self.close_pairs} of {self.pairs}" if self.pairs else "",
            str(self.unread),
        )


def pooled(scores: Iterable[Score]) -> Score:
    return Score(*map(sum, zip(*map(astuple, scores))))


def is_held_out(suite: Path) -> bool:
    return suite.name.endswith("-holdout")


def score_whyslow(suite: Path) -> Score:
    report = evaluate(suite, held_out=is_held_out(suite))
    common = [tally for tally in report["ids"] if tally["id"] in drishti_tool.CHECKED]
    return Score(
        cases=report["cases"],
        hits=report["tp"],
        false_alarms=report["fp"],
        misses=report["fn"],
        common_hits=sum(tally["tp"] for tally in common),
        common_errors=sum(tally["fp"] + tally["fn"] for tally in common),
        healthy=report["healthy"]["cases"],
        healthy_with_finding=report["healthy"]["with_finding"],
        healthy_with_false_alarm=report["healthy"]["with_false_alarm"],
        pairs=len(report["pairs"]),
        close_pairs=report["pairs_within_2x"],
    )


def score_drishti(suite: Path) -> Score:
    """By the rules of `whyslow eval`. Drishti reads one log at a time, so a folder's are united."""
    score = Score()
    for case in read_cases(suite):
        path, present, absent = case["input"], set(case["present"]), set(case["absent"])
        logs = sorted(path.glob("*.darshan")) if path.is_dir() else [path]
        reports = [codes for codes in map(drishti_tool.codes, logs) if codes is not None]
        found = drishti_tool.to_ids({code for codes in reports for code in codes}, present, absent)
        score.cases += 1
        score.unread += not reports
        score.hits += len(found & present)
        score.misses += len(present - found)
        score.false_alarms += len(found & absent)
        score.common_hits += len(found & present)
        score.common_errors += len(found & absent) + len((present & drishti_tool.CHECKED) - found)
        if reports and not present:
            score.healthy += 1
            score.healthy_with_finding += bool(found)
            score.healthy_with_false_alarm += bool(found & absent)
    return score


def show(title: str, suites: list[Path]) -> Score:
    """Print the suites' table, and return whyslow's pooled score."""
    note(f"scoring {', '.join(suite.name for suite in suites)}; Drishti is slow until cached")
    ours = {suite.name: score_whyslow(suite) for suite in suites}
    theirs = {suite.name: score_drishti(suite) for suite in suites}
    for scores in (ours, theirs):
        scores["pooled"] = pooled(scores.values())
    tools = {"whyslow": ours, "Drishti": theirs}
    print(f"{title}\n")
    table(COLUMNS, [(name, tool, *tools[tool][name].cells()) for name in ours for tool in tools])
    return ours["pooled"]


def cost_goal(name: str, score: Score) -> Goal:
    return Goal(
        f"{name}: cost within a factor of 2 in 5 of 6 pairs",
        f"{score.close_pairs} of {score.pairs}",
        0 < 5 * score.pairs <= 6 * score.close_pairs,
    )


def accuracy() -> list[Goal]:
    suites = sorted(labels.parent for labels in SUITES.glob("*/labels.json"))
    suites = [suite for suite in suites if not suite.name.startswith("traces")]
    tuned = show("Suites that whyslow was tuned on:", [s for s in suites if not is_held_out(s)])
    held = show("Held-out suites:", [s for s in suites if is_held_out(s)])
    print(
        "Drishti's codes are mapped to ids as bench/drishti_tool.py explains. It gives no costs,"
        " and the problems of a case that it cannot read count as missed."
        f' "F1 on Drishti\'s ids" counts only the {len(drishti_tool.CHECKED)} that it checks.\n'
    )
    return [
        Goal(f"held out: micro-F1 at least {LEAST_F1}", f"{held.f1:.3f}", held.f1 >= LEAST_F1),
        Goal(
            "held out: a finding labelled absent in at most 1 healthy job in 20",
            f"{held.healthy_with_false_alarm} of {held.healthy}",
            20 * held.healthy_with_false_alarm <= held.healthy,
        ),
        Goal(
            "held out: the same, counting unscored findings too",
            f"{held.healthy_with_finding} of {held.healthy}",
            20 * held.healthy_with_finding <= held.healthy,
        ),
        cost_goal("held out", held),
        cost_goal("tuned on", tuned),
    ]
