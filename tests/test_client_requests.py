"""What the model client sends to each API, and how it reads the replies."""

import pytest

from client import NOTHING, QUESTION, answer, call, each_api, report, unsent
from standin import (
    Raw,
    Refusal,
    Reply,
    StandIn,
    in_turn,
)


@each_api
@pytest.mark.parametrize("streams", [True, False])
def test_each_api_accepts_the_first_try_and_tokens_are_counted(api, streams):
    reply = Reply(NOTHING, reasoning="Let me see.", prompt_tokens=1000, reply_tokens=9)
    with StandIn(in_turn(reply), api, streams=streams) as server:
        result = report(*server.options)
    calls = len(server.chats)
    assert result["warnings"] == []
    assert all(chat.schema and chat.system for chat in server.chats)
    counts = [result["model"][key] for key in ("calls", "prompt_tokens", "reply_tokens")]
    assert counts == [calls, 1000 * calls, 9 * calls]


def test_tokens_are_estimated_if_the_server_gives_none():
    with StandIn(in_turn(Reply(NOTHING, prompt_tokens=0))) as server:
        model = report(*server.options)["model"]
    size = sum(len(chat.prompt) for chat in server.chats)
    assert model["prompt_tokens"] == pytest.approx(size / 4, rel=0.05)
    assert model["reply_tokens"] == 4 * len(server.chats)


def test_ollama_is_given_the_context_and_forbidden_to_truncate():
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
def test_a_rejected_parameter_is_tried_only_once(api, parameter):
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
def test_reasoning_is_not_shown(api, start):
    stdout = answer(Reply(start + "Buffer a < b.", reasoning="Pondering.", piece=3), api).stdout
    assert "Buffer a < b." in stdout
    assert "Pondering" not in stdout
    assert "think>" not in stdout


@pytest.mark.parametrize("start", ["<think>Pondering {</think>", "Pondering {</think>\n"])
def test_reasoning_is_taken_from_json_but_tags_within_it_stay(tmp_path, start):
    text = '{"claims": [], "note": "<think>"}'
    with StandIn(in_turn(Reply(start + text, piece=2))) as server:
        report(*server.options, cache_dir=tmp_path)
    assert {entry.read_text()[65:] for entry in (tmp_path / "replies-1").iterdir()} == {text}


def test_bytes_that_are_not_utf8_break_nothing():
    broken = b'{"choices": [{"message": {"content": "Caf\xe9 \\ud83d \\u0000 \\ud83d\\ude00."}}]}'
    with StandIn(lambda request: NOTHING if request.schema else Raw(broken)) as server:
        stdout = call("ask", QUESTION + " \udcff", *server.options).stdout
    assert QUESTION in server.chats[-1].prompt
    assert "Caf\ufffd \ufffd \ufffd \U0001f600." in stdout
