"""A model on another machine is told no path, user or host. The stand-in plays that machine by
being the proxy, so no name is looked up."""

import json
import re

import pytest

from client import at, call
from conftest import PROBE, run
from jobs import small_writer
from standin import StandIn

REMOTE = "http://llm.invalid/v1"


class Remote(StandIn):
    def answer(self, request):
        request.path = request.path.removeprefix("http://llm.invalid")
        return super().answer(request)

    def run(self, tmp_path, *args, settings="", **options):
        config = tmp_path / "config.ini"
        config.write_text(f"[model]\nname = m\nurl = {REMOTE}\nembedding_name = e\n{settings}")
        env = {"http_proxy": self.url.removesuffix("/v1"), "no_proxy": "", "NO_PROXY": ""}
        env |= {"XDG_DATA_HOME": str(tmp_path), "WHYSLOW_CONFIG": str(config), "USER": "carol"}
        return run(*args, env=env, **options)

    @property
    def sent(self):
        return json.dumps([request.body for request in self.requests])


@pytest.fixture
def log(tmp_path):
    job = small_writer("/scratch/alice/fusion x/plasma.dat", exe="/home/alice/tokamak -v")
    return job.write(tmp_path / "dave_tokamak_id7.darshan")


@pytest.mark.parametrize(
    ("options", "settings", "redacted"),
    [
        ((), {"url": REMOTE}, True),
        ((), {"url": "http://localhost.invalid/v1"}, True),
        ((), {"url": "http://127.0.0.1.invalid/v1"}, True),
        ((), {"name": "openai:gpt-4o"}, True),
        ((), {"name": "gpt-oss:120b-cloud"}, True),
        ((), {"name": "openai/gpt-4o", "url": "http://localhost:4000/v1"}, True),
        ((), {"name": "gpt-oss:20b"}, False),
        ((), {"url": "http://[::1]:8080/v1"}, False),
        ((), {"url": REMOTE, "redact": "no"}, False),
        (("--no-redact",), {"url": REMOTE, "redact": "yes"}, False),
        (("--redact",), {"redact": "no"}, True),
    ],
)
def test_where_redaction_is_the_default(options, settings, redacted):
    output = call("diagnose", "--dry-run", *options, **({"name": "m"} | settings)).stdout
    assert "FILE1" in output
    assert ("/scratch/practice" not in output) == redacted


@pytest.mark.parametrize("remote_host", ["https://ollama.invalid:443", ""])
def test_ollama_is_asked_whether_its_model_is_in_the_cloud(remote_host):
    models = [{"name": "stand-in:latest", "remote_host": remote_host}]
    with StandIn(api="ollama", models=models) as server:
        call("diagnose", **at(server))
    assert ("/scratch/practice" not in server.chats[0].prompt) == bool(remote_host)


@pytest.mark.parametrize(
    "words",
    ["user=judy", "SLURM_JOB_USER=judy", '{"username": "judy"}', r"C:\Users\judy", r"\\nas\judy"],
)
def test_a_user_in_a_setting_or_a_windows_path_is_redacted(tmp_path, log, words):
    with Remote() as server:
        server.run(tmp_path, "ask", log, f"Why are the writes slow for {words} here?")
    assert "Why are the writes slow for" in server.sent and "judy" not in server.sent


@pytest.mark.parametrize(
    "words",
    ["uid 48213", "UID: 48213", "user id is 48213", "SLURM_JOB_UID=48213", "gid=48213(judy)"],
)
def test_a_typed_user_id_is_redacted(tmp_path, log, words):
    with Remote() as server:
        server.run(tmp_path, "ask", log, f"Why are the writes slow for {words} here?")
    assert "Why are the writes slow for USER here" in server.sent


def test_nothing_private_reaches_the_chat_or_the_embedder(tmp_path, log):
    (tmp_path / "guide.md").write_text(
        "# Small writes on Zebra\n\nOn Zebra, buffer small writes.\n"
    )
    question = (
        "Why are the writes slow for Alice, carol, dave, user erin, ~frank or gina@site.org, "
        "in tokamak on nid0042, cn[01-16], 10.1.2.3, fd00::7, hal.site.org or ivy.local?"
    )
    with Remote() as server:
        server.run(tmp_path, "diagnose", "--no-model", "-o", tmp_path / "past.json", log)
        server.run(tmp_path, "kb", "add", tmp_path / "guide.md", tmp_path / "past.json")
        server.run(tmp_path, "diagnose", log)
        server.run(tmp_path, "ask", log, question)
        assert "Why are the writes slow for" in server.chats[-1].prompt
        found = server.run(tmp_path, "kb", "search", "small writes in /home/alice/x on nid0042")
        assert "Zebra" in found.stdout
    assert "small writes in PATH on HOST" in server.sent
    private = (
        "alice carol dave erin frank gina tokamak plasma zebra nid0042 10.1.2.3 fd00 site.org ivy"
    )
    assert re.findall(rf"\b(?:{'|'.join(private.split())}|cn\[)", server.sent, re.I) == []


def test_added_documents_are_embedded_once_redaction_is_off(tmp_path):
    (tmp_path / "guide.md").write_text("# Zebra\n\nOn Zebra, buffer small writes.\n")
    with Remote() as server:
        server.run(tmp_path, "kb", "add", tmp_path / "guide.md")
        server.run(tmp_path, "kb", "search", "small writes", settings="redact = no")
    assert "Zebra" in server.sent


def test_a_probes_folder_and_host_are_withheld(tmp_path):
    probe = PROBE.read_text().replace("/scratch/practice", "/lus/alice/walrus")
    (tmp_path / "probe.json").write_text(probe.replace('"vm"', '"tango"'))
    with Remote() as server:
        server.run(tmp_path, "ask", tmp_path / "probe.json", "Why is walrus slow on tango?")
    assert server.embeddings
    assert re.findall("alice|walrus|tango", server.sent) == []
