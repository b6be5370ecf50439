"""The cache of a model's replies."""

import hashlib
import json
import stat

import pytest

from client import KEY, NOTHING, QUESTION, at, call, report
from standin import (
    DROP,
    Refusal,
    Reply,
    StandIn,
    in_turn,
    no_claims,
)


def test_the_cache_answers_a_repeat_and_is_private(tmp_path):
    cache = tmp_path / "new" / "cache"
    with StandIn() as server:
        first, again = (report(**at(server), cache_dir=cache)["model"] for _ in range(2))
        uncached = report("--no-cache", **at(server), cache_dir=cache)["model"]
        other = report(name="other", url=server.url, cache_dir=cache)["model"]
    assert (again["calls"], again["cached_calls"]) == (0, first["calls"])
    assert uncached["cached_calls"] == other["cached_calls"] == 0
    assert stat.S_IMODE((cache / "replies-1").stat().st_mode) == 0o700
    assert {stat.S_IMODE(entry.stat().st_mode) for entry in cache.glob("replies-1/*")} == {0o600}


def test_an_entry_is_named_by_the_hash_of_its_request(tmp_path):
    with StandIn() as server:
        report(**at(server), cache_dir=tmp_path, env={"WHYSLOW_API_KEY": KEY})
    for chat in server.chats:
        body = json.dumps(chat.body, separators=(",", ":"), ensure_ascii=False)
        name = hashlib.sha256(f"openai\n{server.url}/chat/completions\n{body}".encode())
        entry = (tmp_path / "replies-1" / name.hexdigest()).read_text()
        assert entry == f"{hashlib.sha256(NOTHING.encode()).hexdigest()}\n{NOTHING}"


def test_a_cached_answer_is_shown_while_the_server_is_down(tmp_path):
    with StandIn() as server:
        call("ask", QUESTION, **at(server), cache_dir=tmp_path)
        server.reply = in_turn(DROP)
        assert "nothing to add" in call("ask", QUESTION, **at(server), cache_dir=tmp_path).stdout


@pytest.mark.parametrize("reply", [Reply(NOTHING, finish="length"), "not JSON", Refusal(400)])
def test_a_bad_reply_is_not_cached(tmp_path, reply):
    with StandIn(in_turn(reply)) as server:
        report(**at(server), cache_dir=tmp_path)
        server.reply = no_claims
        assert report(**at(server), cache_dir=tmp_path)["model"]["cached_calls"] == 0


def test_a_corrupt_or_unwritable_cache_is_ignored(tmp_path):
    (tmp_path / "file").touch()
    with StandIn() as server:
        report(**at(server), cache_dir=tmp_path)
        for entry in (tmp_path / "replies-1").iterdir():
            entry.write_bytes(entry.read_bytes().replace(b"claims", b"clAims"))
        for cache in (tmp_path, tmp_path / "file" / "cache"):
            result = report(**at(server), cache_dir=cache)
            assert (result["model"]["cached_calls"], result["warnings"]) == (0, [])
