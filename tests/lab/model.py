"""A scripted model with a simulated prompt cache, so that transcripts carry believable usage."""

import hashlib
import json
import re
import time

from tests.lab.api import reply, slowly, text, think

SUMMARY = "<analysis>ok</analysis>\n<summary>The user is building a small app. Steps so far are done.</summary>"


class Model:
    """Answers the conversation from `queue`, or else with a thought and one line."""

    def __init__(self):
        self.queue = []
        self.subagent_queue = []  # for those whose task begins with SUBTASK
        self.summary_seconds = 0
        self.seen = []  # for each request of the conversation, the turns that it held
        self.last_words = None  # of the last reply, unless it called a tool
        self.last_asked = 0
        self.cache = set()
        self.context_tokens = 0  # reported in place of the real size, if set

    def __call__(self, request):
        self.last_asked = time.monotonic()
        answer = self.housekeeping(request) or self.do_subtask(request) or self.converse(request)
        return {**answer, "usage": answer["usage"] | self.usage(request)}

    def housekeeping(self, request):
        """The reply to a request that the client makes for itself: a summary, a title or a suggested prompt."""
        last = plain(user_messages(request)[-1])["content"][-1].get("text", "")
        if "TEXT ONLY" in last:
            return slowly(self.summary_seconds, reply(text(SUMMARY)))
        if not request.get("tools"):
            return reply(text('{"title": "Small app work"}'))
        return reply(text("")) if "SUGGESTION MODE" in last else None

    def do_subtask(self, request):
        if "SUBTASK" not in json.dumps(user_messages(request)[0]):
            return None
        return self.subagent_queue.pop(0) if self.subagent_queue else reply(text("The subtask is done."))

    def converse(self, request):
        turns = turns_in(request)
        turn = turns[-1] if turns else "it"
        answer = self.queue.pop(0) if self.queue else reply(think(f"Thinking of {turn}."), text(f"Finished {turn}."))
        self.last_words = answer["content"][-1].get("text") if answer["content"] else None
        self.seen.append(turns)
        return answer

    def usage(self, request):
        """Prefix caching as the API does it, at four characters a token."""
        if self.context_tokens:
            return {"cache_read_input_tokens": self.context_tokens, "cache_creation_input_tokens": 0}
        system = [block for block in request.get("system", []) if not block["text"].startswith("x-anthropic-billing")]
        tools = [tool for tool in request.get("tools", []) if not tool.get("defer_loading")]
        prefix, total, read = hashlib.sha256(request["model"].encode()), 0, 0
        for part in plain([tools, system, *request["messages"]]):
            encoded = json.dumps(part).encode()
            prefix.update(encoded)
            total += len(encoded) // 4
            if prefix.digest() in self.cache:
                read = total
            self.cache.add(prefix.digest())
        return {"cache_read_input_tokens": read, "cache_creation_input_tokens": total - read}


def user_messages(request):
    return [message for message in request["messages"] if message["role"] == "user"]


def turns_in(request):
    """The numbered prompts ("T3 ...") that a request holds: the truth about what the model saw."""
    return re.findall(r'"([A-Z]\d+) ', json.dumps(user_messages(request)))


def plain(value):
    """`value` without cache markers, and with bare strings as text blocks, so that prefixes compare."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "role" in value and isinstance(value.get("content"), str):
        value = {**value, "content": [text(value["content"])]}
    return {key: plain(item) for key, item in sorted(value.items()) if key != "cache_control"}
