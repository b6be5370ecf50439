"""What the stand-in says when it plays a model that reviews a job or answers a question."""


def offered(request):
    """The ids and the passages that a request's schema allows."""
    fields = request.schema["properties"]["claims"]["items"]["properties"]
    return fields["id"]["enum"], fields["citations"]["items"]["enum"]


def claim(request, **fields):
    ids, passages = offered(request)
    return {
        "id": ids[0],
        "status": "present",
        "symptom": "There are 32,768 writes of 4 KB.",
        "root_cause": "Each write to FILE1 waits for the disk.",
        "fix": "Gather the writes in memory.",
        "confidence": 0.8,
        "citations": passages[:1],
    } | fields


def says(**fields):
    return lambda request: {"claims": [claim(request, **fields)]}


def model(text, lookups=()):
    """Makes no claim, asks for these lookups, and answers with the text."""

    def reply(request):
        if not request.schema:
            return text
        return {"lookups": lookups} if "lookups" in request.schema["properties"] else {"claims": []}

    return reply
