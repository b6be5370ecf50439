"""Requests to `whyslow mcp`, as raw JSON-RPC."""

import json

import published
from conftest import run

OWN_FORMS = {
    "facts": "mcp.json#/$defs/facts",
    "kb_search": "mcp.json#/$defs/kb_search",
    "kb_show": "kb.json#/$defs/passage",
}
LATEST = "2026-07-28"
VERSION = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
META = {VERSION: LATEST, CAPABILITIES: {}}


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def tool_request(name, **arguments):
    return request("tools/call", name=name, arguments=arguments, _meta=META)


def encode(*messages):
    lines = (line if isinstance(line, bytes) else json.dumps(line).encode() for line in messages)
    return b"".join(line + b"\n" for line in lines)


def check_result(request, reply):
    """A tool gives its command's document with some fields left out, or one of its own."""
    if document := reply.get("result", {}).get("structuredContent"):
        form = OWN_FORMS.get(request["params"]["name"])
        published.check(document, form or published.ANY, whole=bool(form))


def exchange(*messages, options=()):
    """The replies of one server to these messages."""
    result = run("mcp", *options, stdin=encode(*messages))
    assert result.stderr == ""
    replies = [json.loads(line) for line in result.stdout.splitlines()]
    assert all(reply["jsonrpc"] == "2.0" for reply in replies)
    if len(messages) == len(replies) == 1:
        check_result(*messages, *replies)
    return replies


def call(name, **arguments):
    (reply,) = exchange(tool_request(name, **arguments))
    result = reply["result"]
    assert result["isError"] is False, result
    assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
    return result["structuredContent"]


def failure(name, **arguments):
    """The cause that a failed call gives. The server must still answer what follows it."""
    reply, later = exchange(tool_request(name, **arguments), request("ping", id=2))
    assert later == {"jsonrpc": "2.0", "id": 2, "result": {}}
    assert reply["result"]["isError"] is True
    assert "structuredContent" not in reply["result"]
    return reply["result"]["content"][0]["text"]
