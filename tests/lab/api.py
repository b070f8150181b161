"""A mock of the Messages API. It validates nothing: a `responder` maps each request to a reply."""

import json
import threading
import time
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def text(words):
    return {"type": "text", "text": words}


def think(words):
    return {"type": "thinking", "thinking": words, "signature": "c2lnbmF0dXJl"}


def use(name, **arguments):
    return {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": arguments}


def reply(*blocks, broken=False):
    """A `broken` reply fails after its first block."""
    return {"content": list(blocks), "broken": broken, "usage": {"input_tokens": 3, "output_tokens": 20}}


def slowly(seconds, answer):
    return {**answer, "seconds": seconds}


def failure(status, words):
    kinds = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}
    kind = kinds.get(status, "invalid_request_error")
    return {**reply(text("")), "status": status, "error": {"type": kind, "message": words}}


def limit_headers(five_hour, week, resets_at):
    """The headers in which the API tells a subscriber's client how much of each limit is used, from 0 to 1."""
    status = "rejected" if five_hour >= 1 else "allowed"
    values = {"status": status, "5h-status": status, "representative-claim": "five_hour", "reset": resets_at}
    values |= {"5h-reset": resets_at, "7d-reset": resets_at + 300_000}
    values |= {"5h-utilization": five_hour, "7d-utilization": week}
    return {f"anthropic-ratelimit-unified-{name}": str(value) for name, value in values.items()}


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


class MockApi(ThreadingHTTPServer):
    def __init__(self, responder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.responder = responder
        self.requests = []
        self.extra_headers = {}
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            self.answer("application/json", '{"input_tokens":100}')
            return
        self.server.requests.append(request)
        answer = self.server.responder(request)
        time.sleep(answer.get("seconds", 0))
        whole = message(request, answer)
        if "error" in answer:
            self.answer("application/json", json.dumps({"type": "error", "error": answer["error"]}), answer["status"])
        elif request.get("stream"):
            stream = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events(whole, answer["broken"]))
            self.answer("text/event-stream", "".join(stream))
        else:
            self.answer("application/json", json.dumps(whole))

    def answer(self, kind, body, status=200):
        with suppress(ConnectionError):  # scenarios kill clients
            self.send_response(status)
            self.send_header("content-type", kind)
            self.send_header("request-id", new_id("req"))
            self.send_header("content-length", str(len(body.encode())))
            for name, value in self.server.extra_headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def message(request, answer):
    calls = any(block["type"] == "tool_use" for block in answer["content"])
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.get("model"),
        "content": answer["content"],
        "stop_reason": "tool_use" if calls else "end_turn",
        "stop_sequence": None,
        "usage": answer["usage"],
    }


def events(whole, broken):
    yield {"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}}
    for index, block in enumerate(whole["content"]):
        empty, *deltas = pieces(block)
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
        if broken:
            yield {"type": "error", "error": {"type": "api_error", "message": "Internal"}}
            return
    ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": whole["usage"]}
    yield {"type": "message_stop"}


def pieces(block):
    """The block as it is streamed: empty, then the deltas that fill it."""
    match block["type"]:
        case "tool_use":
            yield {**block, "input": {}}
            yield {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        case "thinking":
            yield {**block, "thinking": "", "signature": ""}
            yield {"type": "thinking_delta", "thinking": block["thinking"]}
            yield {"type": "signature_delta", "signature": block["signature"]}
        case "text":
            yield text("")
            yield {"type": "text_delta", "text": block["text"]}
