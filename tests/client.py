"""What the tests of the model client share. They run against the stand-in, and default or hosted
addresses appear only in dry runs."""

import json
import tempfile

import pytest

from conftest import EXAMPLES, run
from standin import (
    APIS,
    StandIn,
)

LOG = EXAMPLES / "small-writes.darshan"
NOTHING = '{"claims": []}'
KEY = "sk-very-secret-indeed"  # without digits, for which the verifier would drop an echo of it
QUESTION = "Why are my writes slow?"
each_api = pytest.mark.parametrize("api", APIS)


def call(verb, *args, env=None, status=0, **settings):
    """Run a command on the log, with keywords as the settings under [model]."""
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as config:
        config.write("[model]\n" + "".join(f"{k} = {v}\n" for k, v in settings.items()))
        config.flush()
        return run(verb, "--config", config.name, LOG, *args, env=env, status=status)


def report(*args, **options):
    """The JSON report, which must hold what was measured whatever the server did."""
    result = json.loads(call("diagnose", "--format", "json", *args, **options).stdout)
    assert result["findings"][0]["id"] == "small-writes"
    return result


def unsent(**options):
    """The first request of a dry run."""
    output = call("diagnose", "--dry-run", "--format", "json", **options).stdout
    return json.loads(output)["requests"][0]


def answer(outcome, api="openai", **options):
    """What `ask` shows of a streamed reply."""
    with StandIn(lambda request: NOTHING if request.schema else outcome, api) as server:
        return call("ask", QUESTION, *server.options, **options)


def at(server):
    return {"name": server.api.model, "url": server.url}
