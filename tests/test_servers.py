"""The model client, against the stand-in. Default and hosted addresses appear only in dry runs."""

import base64
import email.utils
import hashlib
import json
import stat
import subprocess
import threading
import time

import pytest

from conftest import BINARY, EXAMPLES, run
from standin import (
    APIS,
    DROP,
    HANG,
    Raw,
    Refusal,
    Reply,
    StandIn,
    in_turn,
    no_claims,
    nobody_home,
)

LOG = EXAMPLES / "small-writes.darshan"
NOTHING = '{"claims": []}'
KEY = "sk-very-secret-indeed"  # without digits, for which the verifier would drop an echo of it
QUESTION = "Why are my writes slow?"

each_api = pytest.mark.parametrize("api", APIS)


@pytest.fixture
def call(tmp_path):
    """Run a command on the log, with keywords as the settings under [model]."""

    def command(verb, *args, env=None, status=0, **settings):
        config = tmp_path / "config.ini"
        config.write_text("[model]\n" + "".join(f"{k} = {v}\n" for k, v in settings.items()))
        return run(verb, "--config", config, LOG, *args, env=env, status=status)

    return command


@pytest.fixture
def report(call):
    """The JSON report, which must hold what was measured whatever the server did."""

    def diagnose(*args, **options):
        result = json.loads(call("diagnose", "--format", "json", *args, **options).stdout)
        assert result["findings"][0]["id"] == "small-writes"
        return result

    return diagnose


@pytest.fixture
def unsent(call):
    """The first request of a dry run."""

    def request(**options):
        output = call("diagnose", "--dry-run", "--format", "json", **options).stdout
        return json.loads(output)["requests"][0]

    return request


@pytest.fixture
def answer(call):
    """What `ask` shows of a streamed reply."""

    def ask(outcome, api="openai", **options):
        with StandIn(lambda r: NOTHING if r.schema else outcome, api) as server:
            return call("ask", QUESTION, *server.options, **options)

    return ask


def warning(report):
    return " ".join(report["warnings"])


def at(server):
    return {"name": server.api.model, "url": server.url}


# Choosing the server

OLLAMA = "http://127.0.0.1:11434/api/chat"
OPENAI = "https://api.openai.com/v1/chat/completions"
ANTHROPIC = "https://api.anthropic.com/v1/messages"
BOTH_KEYS = {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}


@pytest.mark.parametrize(
    ("name", "env", "url", "model"),
    [
        ("qwen3:4b", BOTH_KEYS, OLLAMA, "qwen3:4b"),
        ("gpt-4o", {}, OLLAMA, "gpt-4o"),
        ("claude-x", {"OPENAI_API_KEY": KEY}, OLLAMA, "claude-x"),
        ("gpt-oss:20b", BOTH_KEYS, OLLAMA, "gpt-oss:20b"),
        ("olmo2", BOTH_KEYS, OLLAMA, "olmo2"),
        ("gpt-4o", BOTH_KEYS, OPENAI, "gpt-4o"),
        ("o3", BOTH_KEYS, OPENAI, "o3"),
        ("claude-x", BOTH_KEYS, ANTHROPIC, "claude-x"),
        ("openai:x", {}, OPENAI, "x"),
        ("anthropic:x", {}, ANTHROPIC, "x"),
        ("ollama:gpt-4o:q4", BOTH_KEYS, OLLAMA, "gpt-4o:q4"),
        ("m", {"OLLAMA_HOST": "gpu.invalid"}, "http://gpu.invalid:11434/api/chat", "m"),
        ("m", {"OLLAMA_HOST": "::1"}, "http://[::1]:11434/api/chat", "m"),
        ("m", {"OLLAMA_HOST": ' "localhost:9" '}, "http://localhost:9/api/chat", "m"),
        ("m", {"OLLAMA_HOST": ":9"}, "http://127.0.0.1:9/api/chat", "m"),
        ("m", {"OLLAMA_HOST": "https://gpu.invalid/"}, "https://gpu.invalid/api/chat", "m"),
    ],
)
def test_a_name_alone_chooses_the_server(unsent, name, env, url, model):
    request = unsent(name=name, env=env)
    assert (request["url"], request["body"]["model"]) == (url, model)


@pytest.mark.parametrize(
    ("path", "settings", "sent_to"),
    [
        ("/v1", {}, "/v1/chat/completions"),
        ("/v1/", {"name": "claude-x"}, "/v1/chat/completions"),
        ("/any/chat/completions?key=abc", {}, "/any/chat/completions"),
        ("", {}, "/api/chat"),
        ("/proxy/api/chat", {}, "/proxy/api/chat"),
        ("/", {"name": "claude-x"}, "/v1/messages"),
        ("/v1", {"api": "anthropic"}, "/v1/messages"),
        ("/v1", {"api": "ollama"}, "/api/chat"),
        ("", {"api": "openai"}, "/v1/chat/completions"),
        ("/v4", {"name": "openai:m"}, "/v4/chat/completions"),
    ],
)
def test_a_url_chooses_the_api(unsent, path, settings, sent_to):
    request = unsent(**{"name": "m", "url": f"http://me:pw@llm.invalid:8{path}"} | settings)
    assert request["url"] == f"http://llm.invalid:8{sent_to}"


def test_anthropics_host_is_not_taken_for_openais(unsent):
    assert unsent(name="m", url="https://api.anthropic.com/v1")["url"] == ANTHROPIC


def test_openais_reasoning_models_get_only_what_they_accept(unsent):
    plain, reasoning = (unsent(name=f"openai:{name}")["body"] for name in ("gpt-4o", "gpt-5"))
    assert plain["temperature"] == 0
    assert not {"temperature", "max_tokens"} & set(reasoning)
    assert reasoning["max_completion_tokens"] > plain["max_completion_tokens"]


def test_models_that_think_unasked_get_room_for_it(unsent):
    names = ("claude-3-5-haiku-latest", "claude-opus-5")
    old, new = (unsent(name=f"anthropic:{name}")["body"] for name in names)
    assert old["max_tokens"] <= 4096 < new["max_tokens"] - old["max_tokens"]
    plain, thinker = (unsent(name=name)["body"] for name in ("qwen3:4b", "gpt-oss:20b"))
    assert (plain["think"], thinker["think"]) == (False, "low")
    for limit in ("num_predict", "num_ctx"):
        assert thinker["options"][limit] - plain["options"][limit] > 4096


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("ftp://me:hunter2@llm.invalid/v1", "http:// or https://"),
        ("http:///v1", "no valid host"),
        ("http://me:hunter2/x@llm.invalid/v1", "port"),
        ("http://llm.invalid/a b", "a space"),
    ],
)
def test_a_bad_url_is_a_usage_error(call, url, cause):
    stderr = call("diagnose", "--dry-run", name="m", url=url, status=2).stderr
    assert cause in stderr
    assert "hunter2" not in stderr


@each_api
def test_the_server_is_asked_for_its_model(report, api):
    with StandIn(api=api, models=["nomic-embed-text", "talker"]) as server:
        assert report(url=server.url, api=api)["model"]["name"] == "talker"
    assert {chat.body["model"] for chat in server.chats} == {"talker"}


def test_with_no_model_listed_none_is_sent_where_that_is_allowed(report):
    with StandIn(models=[]) as server:
        assert report(url=server.url)["warnings"] == []
    assert "model" not in server.chats[0].body
    with StandIn(api="ollama", models=[]) as server:
        assert "lists no model" in warning(report(url=server.url))


def test_a_dry_run_sends_and_keeps_nothing(call, tmp_path):
    settings = {"env": {"WHYSLOW_API_KEY": KEY}, "cache_dir": tmp_path / "cache"}
    with StandIn() as server:
        dry = call("diagnose", "--dry-run", "--format", "json", **at(server), **settings).stdout
        assert server.requests == []
        assert not (tmp_path / "cache" / "replies-1").exists()
        call("diagnose", **at(server), **settings)
    assert KEY not in dry
    assert json.loads(dry)["requests"][0]["body"] in [chat.body for chat in server.chats]


def test_libcurl_is_not_loaded_at_start_up():
    libraries = subprocess.run(["ldd", BINARY], capture_output=True, text=True, check=True).stdout
    assert "libjansson" in libraries
    assert "libcurl" not in libraries


# Requests and replies


@each_api
@pytest.mark.parametrize("streams", [True, False])
def test_each_api_accepts_the_first_try_and_tokens_are_counted(report, api, streams):
    reply = Reply(NOTHING, reasoning="Let me see.", prompt_tokens=1000, reply_tokens=9)
    with StandIn(in_turn(reply), api, streams=streams) as server:
        result = report(*server.options)
    calls = len(server.requests)
    assert result["warnings"] == []
    assert all(chat.schema and chat.system for chat in server.chats)
    counts = [result["model"][key] for key in ("calls", "prompt_tokens", "reply_tokens")]
    assert counts == [calls, 1000 * calls, 9 * calls]


def test_tokens_are_estimated_if_the_server_gives_none(report):
    with StandIn(in_turn(Reply(NOTHING, prompt_tokens=0))) as server:
        model = report(*server.options)["model"]
    size = sum(len(chat.prompt) for chat in server.chats)
    assert model["prompt_tokens"] == pytest.approx(size / 4, rel=0.05)
    assert model["reply_tokens"] == 4 * len(server.chats)


def test_ollama_is_given_the_context_and_forbidden_to_truncate(unsent):
    body = unsent(name="m", context=6000)["body"]
    assert (body["options"]["num_ctx"], body["truncate"], body["shift"]) == (6000, False, False)


@pytest.mark.parametrize(
    ("api", "parameter"),
    [
        ("openai", "temperature"),
        ("openai", "max_tokens"),
        ("openai", "stream_options"),
        ("openai", "response_format"),
        ("anthropic", "output_config"),
        ("ollama", "think"),
        ("ollama", "format"),
    ],
)
def test_a_rejected_parameter_is_tried_only_once(report, api, parameter):
    def reply(request):
        return Refusal(400, f"'{parameter}' is unknown") if parameter in request.body else NOTHING

    with StandIn(reply, api) as server:
        result = report(*server.options, concurrency=1)
    assert result["warnings"] == []
    assert len(server.chats) == result["model"]["calls"] + 1
    last = server.chats[-1]
    assert last.schema or '"properties"' in last.system
    assert ("max_completion_tokens" in last.body) == (parameter == "max_tokens")


@each_api
@pytest.mark.parametrize("start", ["<think>Pondering.</think>\n", ""])
def test_reasoning_is_not_shown(answer, api, start):
    stdout = answer(Reply(start + "Buffer a < b.", reasoning="Pondering.", piece=3), api).stdout
    assert "Buffer a < b." in stdout
    assert "Pondering" not in stdout
    assert "think>" not in stdout


@pytest.mark.parametrize("start", ["<think>Pondering {</think>", "Pondering {</think>\n"])
def test_reasoning_is_taken_from_json_but_tags_within_it_stay(report, tmp_path, start):
    text = '{"claims": [], "note": "<think>"}'
    with StandIn(in_turn(Reply(start + text, piece=2))) as server:
        report(*server.options, cache_dir=tmp_path)
    assert {entry.read_text()[65:] for entry in (tmp_path / "replies-1").iterdir()} == {text}


def test_bytes_that_are_not_utf8_break_nothing(call):
    broken = b'{"choices": [{"message": {"content": "Caf\xe9 \\ud83d \\u0000 \\ud83d\\ude00."}}]}'
    with StandIn(lambda request: NOTHING if request.schema else Raw(broken)) as server:
        stdout = call("ask", QUESTION + " \udcff", *server.options).stdout
    assert QUESTION in server.chats[-1].prompt
    assert "Caf\ufffd \ufffd \ufffd \U0001f600." in stdout


# Keys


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
def test_a_key_goes_only_to_its_own_api(report, api, variable, sent):
    with StandIn(api=api, key=KEY) as server:
        result = report(*server.options, env={variable: KEY})
    assert (KEY in str(server.requests[0].headers)) == sent
    assert ("set WHYSLOW_API_KEY" in warning(result)) != sent


def test_a_providers_key_is_not_sent_in_the_clear(report):
    # The stand-in is the proxy, so the host is never looked up.
    with StandIn() as proxy:
        env = {"OPENAI_API_KEY": KEY, "http_proxy": proxy.url.removesuffix("/v1")}
        report(name="m", url="http://llm.invalid/v1", env=env | {"no_proxy": "", "NO_PROXY": ""})
    assert proxy.requests[0].headers["host"] == "llm.invalid"
    assert "authorization" not in proxy.requests[0].headers


def test_loopback_needs_no_proxy(report):
    with StandIn() as server, nobody_home() as proxy:
        env = {"http_proxy": proxy, "no_proxy": "", "NO_PROXY": ""}
        assert report(*server.options, env=env)["warnings"] == []


def test_a_key_file_may_come_from_windows(report, tmp_path):
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbf " + KEY.encode() + b" \r\n\r\n")
    with StandIn(key=KEY) as server:
        assert report(**at(server), key_file=tmp_path / "key")["warnings"] == []


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), ("\n", "empty"), (f"{KEY}\nmore", "one word")]
)
def test_a_bad_key_file_is_a_usage_error(call, tmp_path, content, cause):
    if content:
        (tmp_path / "key").write_text(content)
    stderr = call("diagnose", "--dry-run", name="m", key_file=tmp_path / "key", status=2).stderr
    assert cause in stderr
    assert KEY not in stderr


def test_an_echoed_key_is_hidden(report, answer, tmp_path):
    env = {"WHYSLOW_API_KEY": KEY}
    with StandIn(key="another") as server:
        assert "provided: [hidden]" in warning(report(*server.options, env=env))
    echo = Reply(f"The key is {KEY} today.", piece=5)
    assert "secret" not in answer(echo, env=env, cache_dir=tmp_path).stdout
    kept = [entry.read_text()[65:] for entry in (tmp_path / "replies-1").iterdir()]
    assert "The key is [hidden] today." in kept


def test_a_urls_secrets_are_sent_but_never_shown(report):
    login = base64.b64encode(b"me:p@ssword").decode()
    with StandIn(in_turn(Refusal(403, f"p@ssword {login} t0ken"))) as server:
        result = report(name="m", url=server.url.replace("//", "//me:p%40ssword@") + "?key=t0ken")
    request = server.requests[0]
    assert (request.headers["authorization"], request.query) == (f"Basic {login}", "key=t0ken")
    assert "([hidden] [hidden] [hidden])" in warning(result)
    assert result["model"]["server"] == server.url


def test_a_redirect_is_not_followed(report):
    with StandIn() as elsewhere:
        moved = Raw(b"", 307, {"Location": elsewhere.url + "/chat/completions"})
        with StandIn(in_turn(moved)) as server:
            assert "redirects" in warning(report(*server.options))
    assert elsewhere.requests == []


# Faults


@pytest.mark.parametrize(
    ("outcome", "cause", "attempts"),
    [
        (Refusal(404, "model 'm' not found"), "model 'm' not found", 1),
        (Refusal(429), "limiting the rate", 5),
        (Refusal(529), "is busy", 5),
        (Refusal(429, code="insufficient_quota"), "quota is spent", 1),
        (Refusal(429, headers={"Retry-After": "3600"}), "a wait of 3,600 s", 1),
        (Refusal(503, headers={"x-should-retry": "false"}), "HTTP 503", 1),
        (Raw(b" " * (17 << 20)), "more than 16 MiB", 1),
    ],
)
def test_an_unwilling_server_is_not_sent_the_other_calls(report, outcome, cause, attempts):
    with StandIn(in_turn(outcome)) as server:
        assert cause in warning(report(*server.options, concurrency=1))
    assert len(server.chats) == attempts


@pytest.mark.parametrize(
    ("api", "outcome", "cause"),
    [
        ("openai", Refusal(400, code="context_length_exceeded"), "prompt is too long"),
        ("openai", Refusal(500, code="exceed_context_size_error"), "prompt is too long"),
        ("anthropic", Refusal(400, "prompt is too long: 9 > 8"), "too long for the model"),
        ("ollama", Refusal(400, "input length exceeds the context length"), "prompt is too long"),
        ("ollama", Reply(NOTHING, prompt_tokens=256), "silently truncated"),
        ("openai", Refusal(400, "temperature, whatever you send"), "rejected the request"),
        ("openai", Raw(b"it broke", 500, {"Retry-After": "0"}), "HTTP 500 (it broke)"),
        ("openai", Reply("I cannot.", finish="refusal"), "refused to answer"),
        ("anthropic", Reply(None, finish="refusal"), "refused to answer"),
        ("openai", Reply(None), "empty"),
        ("ollama", Reply("<think>Well", finish="length"), "on reasoning"),
        ("openai", Raw(b"<html>\n<p>Log in \xff\x1b[2J</html>"), "not a model's reply (<html> <p>"),
        ("anthropic", Raw(b"[1, 2]"), "not a model's reply"),
        ("ollama", Raw(b'{"status": "ok"}'), "not a model's reply"),
    ],
)
def test_a_fault_is_named(report, api, outcome, cause):
    with StandIn(in_turn(outcome), api) as server:
        assert cause in warning(report(*server.options))


def test_a_server_that_is_down_is_named(report):
    with nobody_home() as url:
        assert f"{url} cannot be reached (Connection refused)" in warning(report(name="m", url=url))


@each_api
@pytest.mark.parametrize(("ending", "cause"), [("cut", "cut off"), ("error", "the engine died")])
def test_a_stream_that_fails_is_named_and_not_repeated(answer, api, ending, cause):
    result = answer(Reply("Buffer them. And", ending=ending), api)
    assert cause in result.stderr
    assert result.stdout.count("Buffer them.") <= 1


@pytest.mark.parametrize(
    ("fault", "least_wait"),
    [
        (DROP, 0.3),
        (Reply('{"cla', ending="cut"), 0.3),
        (Refusal(429, headers={"retry-after-ms": "150", "Retry-After": "3600"}), 0.15),
        (Refusal(503, headers={"Retry-After": "1"}), 1),
        (Refusal(418, headers={"x-should-retry": "true", "retry-after-ms": "1"}), 0),
    ],
)
def test_a_passing_fault_is_waited_out(report, fault, least_wait):
    with StandIn(in_turn(fault, NOTHING)) as server:
        result = report(*server.options, concurrency=1)
    assert result["warnings"] == []
    assert len(server.chats) == result["model"]["calls"] + 1
    assert server.chats[1].time - server.chats[0].time >= least_wait


def test_retry_after_may_be_a_date(report):
    date = email.utils.formatdate(time.time() + 1500, usegmt=True)
    with StandIn(in_turn(Refusal(429, headers={"Retry-After": date}))) as server:
        assert "a wait of 1," in warning(report(*server.options))


@pytest.mark.parametrize("outcome", [HANG, Reply('{"cla', ending="hang")])
def test_a_hung_server_costs_one_timeout(report, outcome):
    with StandIn(in_turn(outcome)) as server:
        result = report(*server.options, timeout=0.4, concurrency=1)
    assert "timed out" in warning(result)
    assert len(server.chats) == 1
    assert result["model"]["elapsed_s"] >= 0.4


def test_a_reply_that_trickles_for_ever_is_ended(report):
    with StandIn(in_turn(Reply("x" * 9999, piece=1, pause=0.01))) as server:
        assert "timed out" in warning(report(*server.options, timeout=0.1))


def test_a_call_queued_behind_a_working_one_is_not_hung(report):
    first = threading.Lock()

    def reply(request):
        if first.acquire(blocking=False):
            return Reply(NOTHING, piece=1, pause=0.1)
        time.sleep(1.5)
        return NOTHING

    with StandIn(reply) as server:
        assert report(*server.options, timeout=1)["warnings"] == []
    assert server.chats[1].time - server.chats[0].time < 1


# The cache


def test_the_cache_answers_a_repeat_and_is_private(report, tmp_path):
    cache = tmp_path / "new" / "cache"
    with StandIn() as server:
        first, again = (report(**at(server), cache_dir=cache)["model"] for _ in range(2))
        uncached = report("--no-cache", **at(server), cache_dir=cache)["model"]
        other = report(name="other", url=server.url, cache_dir=cache)["model"]
    assert (again["calls"], again["cached_calls"]) == (0, first["calls"])
    assert uncached["cached_calls"] == other["cached_calls"] == 0
    assert stat.S_IMODE((cache / "replies-1").stat().st_mode) == 0o700
    assert {stat.S_IMODE(entry.stat().st_mode) for entry in cache.glob("replies-1/*")} == {0o600}


def test_an_entry_is_named_by_the_hash_of_its_request(report, tmp_path):
    with StandIn() as server:
        report(**at(server), cache_dir=tmp_path, env={"WHYSLOW_API_KEY": KEY})
    for chat in server.chats:
        body = json.dumps(chat.body, separators=(",", ":"), ensure_ascii=False)
        name = hashlib.sha256(f"openai\n{server.url}/chat/completions\n{body}".encode())
        entry = (tmp_path / "replies-1" / name.hexdigest()).read_text()
        assert entry == f"{hashlib.sha256(NOTHING.encode()).hexdigest()}\n{NOTHING}"


def test_a_cached_answer_is_shown_while_the_server_is_down(call, tmp_path):
    with StandIn() as server:
        call("ask", QUESTION, **at(server), cache_dir=tmp_path)
        server.reply = in_turn(DROP)
        assert "nothing to add" in call("ask", QUESTION, **at(server), cache_dir=tmp_path).stdout


@pytest.mark.parametrize("reply", [Reply(NOTHING, finish="length"), "not JSON", Refusal(400)])
def test_a_bad_reply_is_not_cached(report, tmp_path, reply):
    with StandIn(in_turn(reply)) as server:
        report(**at(server), cache_dir=tmp_path)
        server.reply = no_claims
        assert report(**at(server), cache_dir=tmp_path)["model"]["cached_calls"] == 0


def test_a_corrupt_or_unwritable_cache_is_ignored(report, tmp_path):
    with StandIn() as server:
        report(**at(server), cache_dir=tmp_path)
        for entry in (tmp_path / "replies-1").iterdir():
            entry.write_bytes(entry.read_bytes().replace(b"claims", b"clAims"))
        for cache in (tmp_path, tmp_path / "config.ini" / "under-a-file"):
            result = report(**at(server), cache_dir=cache)
            assert (result["model"]["cached_calls"], result["warnings"]) == (0, [])
