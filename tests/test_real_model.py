"""End to end against a real model's server: ./dev model NAME -- ./dev test tests/test_real_model.py

A small model says little of worth, so these check what must hold whatever it says.
"""

import json
import os

import pytest

from conftest import EXAMPLES

MODEL = os.environ.get("WHYSLOW_TEST_MODEL")
URL = os.environ.get("WHYSLOW_TEST_MODEL_URL")
OPTIONS = ("--no-cache", "--model", MODEL, "--model-url", URL)
LOG = EXAMPLES / "small-writes.darshan"

pytestmark = pytest.mark.skipif(
    not (MODEL and URL),
    reason="needs WHYSLOW_TEST_MODEL and WHYSLOW_TEST_MODEL_URL, which ./dev model sets",
)


def measured(report):
    fields = ("id", "severity", "cost_s", "cost_low_s", "cost_high_s")
    findings = [finding for finding in report["findings"] if finding["origin"] == "measured"]
    return [[finding[field] for field in fields] for finding in findings]


def test_diagnose_reasons_and_keeps_what_was_measured(diagnose):
    report = diagnose(*OPTIONS, LOG)
    model = report["model"]
    assert model["failed"] is False, report["warnings"]
    assert 1 <= model["calls"] <= 16
    assert model["prompt_tokens"] > 0
    assert model["reply_tokens"] > 0

    expected = measured(diagnose("--no-model", LOG))
    assert expected
    assert measured(report) == expected
    assert [finding["id"] for finding in report["findings"] if not finding["citations"]] == []


def test_ask_answers(whyslow):
    result = whyslow("ask", "--format", "json", *OPTIONS, LOG, "Why are my writes slow?")
    answer = json.loads(result.stdout)
    assert answer["answer"].strip()
    assert answer["model"]["failed"] is False, answer["warnings"]
    assert answer["model"]["calls"] >= 1
