"""A model that reasons before it answers still answers within its limit of tokens."""

import pytest

from client import NOTHING, QUESTION, call, report
from standin import VLLM, Refusal, Reply, StandIn

THINKING_TOKENS = 2000
ANSWER = "Buffer the writes."


def thinker(can_stop=False, tags=False, context=None):
    def reply(request):
        body = request.body
        limit = body.get("max_tokens") or body.get("options", {}).get("num_predict")
        if context and limit and limit > context:
            return Refusal(400, f"This model's maximum context length is {context} tokens.")
        text = NOTHING if request.schema else ANSWER
        if can_stop and body.get("chat_template_kwargs", {}).get("enable_thinking") is False:
            return text
        if limit and limit < THINKING_TOKENS:
            cut = Reply("<think>Hmm. Well") if tags else Reply("The wri", reasoning="Hmm.")
            return Reply(**vars(cut) | {"finish": "length"})
        return Reply(f"<think>Hmm.</think>{text}") if tags else Reply(text, reasoning="Hmm.")

    return reply


@pytest.mark.parametrize(
    ("name", "can_stop"),
    [("Qwen/Qwen3-8B", True), ("openai/gpt-oss-20b", False), ("Qwen3-4B-Thinking-2507", False)],
)
def test_a_known_model_answers_the_first_request(name, can_stop):
    with StandIn(thinker(can_stop), VLLM()) as server:
        result = report(name=name, url=server.url)
    assert result["warnings"] == []
    assert len(server.chats) == result["model"]["calls"]
    assert server.chats[0].body.get("reasoning_effort") == ("low" if "oss" in name else None)


@pytest.mark.parametrize("api", [VLLM(), "openai", "ollama"])
@pytest.mark.parametrize("tags", [False, True])
@pytest.mark.parametrize("context", [None, 4096])
def test_a_model_under_any_name_is_given_room(api, tags, context):
    context = None if api == "ollama" else context
    with StandIn(thinker(tags=tags, context=context), api) as server:
        assert report(*server.options)["warnings"] == []
        assert ANSWER in call("ask", QUESTION, *server.options).stdout


def test_an_answer_that_reasoning_cut_short_is_asked_for_again():
    think = thinker()
    with StandIn(lambda request: NOTHING if request.schema else think(request), VLLM()) as server:
        output = call("ask", QUESTION, *server.options).stdout
    assert ANSWER in output
    assert "The wri" + ANSWER not in output


def test_reasoning_that_the_template_opened_is_not_shown():
    reply = Reply(f"Let me ponder this. It is hard.\n</think>\n{ANSWER}", piece=4)
    with StandIn(lambda request: NOTHING if request.schema else reply, VLLM()) as server:
        output = call("ask", QUESTION, name="DeepSeek-R1-Distill", url=server.url).stdout
    assert ANSWER in output
    assert "ponder" not in output


@pytest.mark.parametrize("api", [VLLM(), "ollama"])
@pytest.mark.parametrize("name", ["qwen3", "my-model"])
def test_reasoning_with_no_opening_tag_is_given_room(api, name):
    def reply(request):
        limit = request.body.get("max_tokens") or request.body["options"]["num_predict"]
        if limit < THINKING_TOKENS:
            return Reply("Let me ponder this", "length")
        return f"Let me ponder this.</think>{NOTHING if request.schema else ANSWER}"

    with StandIn(reply, api) as server:
        assert report(name=name, url=server.url)["warnings"] == []
        output = call("ask", QUESTION, name=name, url=server.url).stdout
    assert ANSWER in output and "ponder" not in output


def test_a_model_that_never_ends_its_reasoning_is_given_up_on():
    with StandIn(lambda request: Reply(None, "length", reasoning="Hmm."), VLLM()) as server:
        result = report(*server.options)
    assert "on reasoning" in result["warnings"][0]
    assert len(server.chats) <= 2 * result["model"]["calls"]
