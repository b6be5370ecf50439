"""The published schema, against each form of JSON that whyslow writes. Whatever other tests print
through conftest.run is held to it too."""

import re

import pytest
from jsonschema import Draft202012Validator

import published
from conftest import EXAMPLES, PROBE, STARTER, run, run_json
from standin import StandIn
from synth.centre import DAY, HOUR, Centre, Fault
from watching import Site

LOG = EXAMPLES / "small-writes.darshan"
TRAINING = EXAMPLES / "training"


def written(*args, **options):
    document = run_json(*args, **options)
    published.validate(document)
    return document


@pytest.mark.parametrize("name", published.schemas())
def test_the_schema_is_sound_and_describes_every_field(name):
    schema = published.schemas()[name]
    Draft202012Validator.check_schema(schema)
    for part in published.parts(schema):
        fields = part.get("properties", {})
        assert set(part.get("required", ())) <= set(fields)
        for key, described in (fields | part.get("$defs", {})).items():
            assert described["description"].endswith((".", '."')), key


def test_every_definition_is_used_and_every_reference_leads_to_one():
    files = published.schemas()
    defined = {f"{name}#/$defs/{key}" for name in files for key in files[name].get("$defs", ())}
    used = {
        re.sub("^#", f"{name}#", part["$ref"])
        for name in files
        for part in published.parts(files[name])
        if "$ref" in part
    }
    assert used <= defined | set(files)
    assert defined - used == {"mcp.json#/$defs/facts", "mcp.json#/$defs/kb_search"}


@pytest.mark.parametrize(
    ("args", "command", "filled"),
    [
        (["diagnose", EXAMPLES / "slow-server.darshan"], "diagnose", "groups"),
        (["diagnose", "--storage", PROBE, LOG], "diagnose", "ceilings"),
        (["diagnose", LOG, EXAMPLES / "independent-writes.darshan"], "diagnose", "other_jobs"),
        (["detect", *sorted(TRAINING.glob("*.gz"))], "detect", "findings"),
        (["probe", "--from", PROBE], "probe", "metadata"),
        ([TRAINING], "whyslow", "findings"),
        ([TRAINING, LOG, PROBE], None, "other_jobs"),
        (["compare", LOG, EXAMPLES / "small-writes-fixed.darshan"], "compare", "fixed"),
        (["compare", PROBE, PROBE], "compare", "figures"),
        (["ask", LOG, "Why are my writes slow?"], "ask", "citations"),
        (["eval", STARTER], "eval", "pairs"),
        (["kb", "search", "fsync"], "kb", "passages"),
        (["kb", "show", "small-requests"], "kb", "passages"),
        (["--dry-run", "--model=m", LOG], "whyslow", "requests"),
        (["ask", "--dry-run", "--model=m", LOG, "Why are my writes slow?"], "ask", "requests"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_commands_output_fits(args, command, filled):
    document = written(*args)
    assert command in (None, document["command"])
    assert document[filled]


def test_a_comparison_of_traces_fits(tmp_path):
    run("detect", "-o", saved := tmp_path / "run.json", *TRAINING.glob("*.gz"))
    document = written("compare", saved, saved)
    assert document["step"] and document["remaining"][0]["before"]["ranks"]


def test_a_models_part_fits():
    with StandIn() as server:
        assert written("diagnose", *server.options, LOG)["model"]["tree"]
        assert written("ask", *server.options, LOG, "Why is it slow?")["model"]["calls"]
        assert written("eval", *server.options, STARTER)["model"]["reports"]


def test_a_replay_fits(tmp_path):
    assert written("diagnose", "--try", tmp_path, "--try-time=1", LOG)["try"]["tried"]


def test_a_change_to_an_index_fits(tmp_path):
    (guide := tmp_path / "guide.md").write_text("# Purging\n\nOld files go after 30 days.\n")
    for action in (["add", guide], ["refresh"], ["remove", guide]):
        assert written("kb", *action, env={"XDG_DATA_HOME": str(tmp_path)})["documents"]


def test_a_scan_and_its_fleet_fit(tmp_path):
    sick = Fault(DAY, DAY + 12 * HOUR, 5, server=3)
    Centre(jobs=400, days=3, servers=8, applications=6, faults=(sick,)).write(tmp_path / "logs")
    assert written("scan", "--db", tmp_path / "db", tmp_path / "logs")["summary"]["jobs"]
    assert written("fleet", "--db", tmp_path / "db")["incidents"][0]["hurt"]


def test_events_fit(tmp_path):
    site = Site(tmp_path).watched()
    site.snapshot(1)
    events = site.look()
    for path in site.logs.iterdir():
        path.unlink()
    site.add(7)
    events += site.look()
    assert {event["event"] for event in events} == {"appeared", "cleared", "found"}
    for event in events:
        published.validate(event)


def test_a_trace_or_a_probe_has_no_job_id():
    assert written("probe", "--from", PROBE)["job"]["jobid"] is None
    assert written("detect", *TRAINING.glob("*.gz"))["job"]["jobid"] is None


@pytest.mark.parametrize("path", [[], ["job"], ["findings", 0], ["findings", 0, "evidence", 0]])
def test_a_later_release_may_add_a_field_but_this_one_may_not(path):
    inner = document = written(TRAINING)
    for key in path:
        inner = inner[key]
    inner["added"] = 1
    assert published.faults(document, closed=False) == []
    assert "'added' was unexpected" in "".join(published.faults(document))


@pytest.mark.parametrize(
    "change", [{"schema": 2}, {"findings": [{}]}, {"blame": "you"}, {"other_jobs": [[]]}]
)
def test_the_published_schema_refuses_what_is_wrong(change):
    assert published.faults(written("diagnose", LOG) | change, closed=False)
