"""A key reaches only its own server, and is never shown."""

import base64

import pytest

from client import KEY, answer, at, call, report
from jobs import warnings
from standin import (
    Raw,
    Refusal,
    Reply,
    StandIn,
    in_turn,
    nobody_home,
)


@pytest.mark.parametrize(
    ("api", "variable", "sent"),
    [
        ("openai", "OPENAI_API_KEY", True),
        ("openai", "ANTHROPIC_API_KEY", False),
        ("anthropic", "ANTHROPIC_API_KEY", True),
        ("anthropic", "OPENAI_API_KEY", False),
        ("ollama", "OPENAI_API_KEY", False),
        ("ollama", "WHYSLOW_API_KEY", True),
    ],
)
def test_a_key_goes_only_to_its_own_api(api, variable, sent):
    with StandIn(api=api, key=KEY) as server:
        result = report(*server.options, env={variable: KEY})
    assert (KEY in str(server.requests[0].headers)) == sent
    assert ("set WHYSLOW_API_KEY" in warnings(result)) != sent


def test_a_providers_key_is_not_sent_in_the_clear():
    # The stand-in is the proxy, so the host is never looked up.
    with StandIn() as proxy:
        env = {"OPENAI_API_KEY": KEY, "http_proxy": proxy.url.removesuffix("/v1")}
        report(name="m", url="http://llm.invalid/v1", env=env | {"no_proxy": "", "NO_PROXY": ""})
    assert proxy.requests[0].headers["host"] == "llm.invalid"
    assert "authorization" not in proxy.requests[0].headers


def test_loopback_needs_no_proxy():
    with StandIn() as server, nobody_home() as proxy:
        env = {"http_proxy": proxy, "no_proxy": "", "NO_PROXY": ""}
        assert report(*server.options, env=env)["warnings"] == []


def test_a_key_file_may_come_from_windows(tmp_path):
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbf " + KEY.encode() + b" \r\n\r\n")
    with StandIn(key=KEY) as server:
        assert report(**at(server), key_file=tmp_path / "key")["warnings"] == []


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), ("\n", "empty"), (f"{KEY}\nmore", "one word")]
)
def test_a_bad_key_file_is_a_usage_error(tmp_path, content, cause):
    if content:
        (tmp_path / "key").write_text(content)
    stderr = call("diagnose", "--dry-run", name="m", key_file=tmp_path / "key", status=2).stderr
    assert cause in stderr
    assert KEY not in stderr


def test_an_echoed_key_is_hidden(tmp_path):
    env = {"WHYSLOW_API_KEY": KEY}
    with StandIn(key="another") as server:
        assert "provided: [hidden]" in warnings(report(*server.options, env=env))
    echo = Reply(f"The key is {KEY} today.", piece=5)
    assert "secret" not in answer(echo, env=env, cache_dir=tmp_path).stdout
    kept = [entry.read_text()[65:] for entry in (tmp_path / "replies-1").iterdir()]
    assert "The key is [hidden] today." in kept


def test_a_urls_secrets_are_sent_but_never_shown():
    login = base64.b64encode(b"me:p@ssword").decode()
    with StandIn(in_turn(Refusal(403, f"p@ssword {login} t0ken"))) as server:
        result = report(name="m", url=server.url.replace("//", "//me:p%40ssword@") + "?key=t0ken")
    request = server.requests[0]
    assert (request.headers["authorization"], request.query) == (f"Basic {login}", "key=t0ken")
    assert "([hidden] [hidden] [hidden])" in warnings(result)
    assert result["model"]["server"] == server.url


def test_a_redirect_is_not_followed():
    with StandIn() as elsewhere:
        moved = Raw(b"", 307, {"Location": elsewhere.url + "/chat/completions"})
        with StandIn(in_turn(moved)) as server:
            assert "redirects" in warnings(report(*server.options))
    assert elsewhere.requests == []
