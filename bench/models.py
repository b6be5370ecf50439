#!/usr/bin/env python3
"""Score language models with `whyslow eval --model`, on a few logs: small models are slow.

    ./dev model smollm2-135m -- bench/models.py
    bench/models.py NAME=URL...

WHYSLOW names another binary.
"""

from __future__ import annotations

import os
import sys

from measure import SUITES, BenchError, Goal, not_run, note, show_goals, table
from suites import Report, evaluate_cases, read_cases

# One with a single cause, one with effects, one about the machine, and a healthy one.
CASES = {
    "starter": ("ior-read-4k-direct", "ior-shared-mpiio-independent", "kern-single-process"),
    "synthetic": ("slow-ost-own-files",),
}
COLUMNS = (
    *("model", "F1", "F1 without", "claims dropped", "findings explained", "remarks added"),
    *("calls, at most for a log", "tokens", "time"),
)


def score(name: str, url: str) -> Report:
    note(f"scoring {name}")
    cases = [
        case
        for suite, names in CASES.items()
        for case in read_cases(SUITES / suite)
        if case["input"].stem in names
    ]
    report = evaluate_cases(cases, "--model", name, "--model-url", url, "--no-cache")
    if report["model"]["failed"]:
        raise BenchError(f"{name}: {report['warnings'][0]}")
    return report


def row(report: Report) -> tuple[str, ...]:
    model = report["model"]
    return (
        model["name"],
        f"{report['f1']:.3f}",
        f"{model['f1_without_model']:.3f}",
        f"{model['dropped']} of {model['claims']}",
        f"{model['explained']} of {model['findings'] - model['model_only']}",
        str(model["model_only"]),
        f"{model['calls']}, {model['most_calls']}",
        f"{model['prompt_tokens'] + model['reply_tokens']:,}",
        f"{model['elapsed_s']:.0f} s",
    )


def goals(reports: list[Report]) -> list[Goal]:
    scores = [report["f1"] for report in reports]
    models = [report["model"] for report in reports]
    spread = 100 * (max(scores) - min(scores))
    loss = 100 * max(report["model"]["f1_without_model"] - report["f1"] for report in reports)
    uncited = sum(model["findings"] - model["cited"] for model in models)
    calls = max(model["most_calls"] for model in models)
    alike = Goal("F1 within 3 points across models", f"{spread:.1f} points", spread <= 3)
    return [
        alike if len(reports) > 1 else not_run(alike.text, "it needs two models"),
        Goal("F1 at most 1 point below no model", f"{loss:.1f} points", loss <= 1),
        Goal("every finding cited", f"{uncited} are not", uncited == 0),
        Goal("at most 16 calls for a log", str(calls), calls <= 16),
    ]


def main() -> None:
    servers = [argument.partition("=")[::2] for argument in sys.argv[1:]]
    if not servers and "WHYSLOW_TEST_MODEL" in os.environ:
        servers = [(os.environ["WHYSLOW_TEST_MODEL"], os.environ["WHYSLOW_TEST_MODEL_URL"])]
    if not servers or not all(url for _, url in servers):
        sys.exit(__doc__)
    try:
        reports = [score(name, url) for name, url in servers]
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
    table(COLUMNS, [row(report) for report in reports])
    show_goals(goals(reports))


if __name__ == "__main__":
    main()
