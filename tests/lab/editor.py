"""The client as an editor's extension runs it: one long-lived process, with JSON lines both ways."""

import json
import queue
import subprocess
import threading
import uuid

from tests.lab.sandbox import PROJECT

STREAMS = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
ASKS_THE_HOST = ("--permission-prompt-tool", "stdio")


class Editor:
    def __init__(self, command, env, model):
        self.model = model
        self.events = queue.Queue()
        self.child = subprocess.Popen(
            [*command, *STREAMS, *ASKS_THE_HOST],
            cwd=PROJECT,
            env={"CLAUDE_CODE_ENTRYPOINT": "claude-vscode", **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        threading.Thread(target=self._listen, daemon=True).start()
        self._send("control_request", request_id="start", request={"subtype": "initialize"})
        self.next("control_response")

    def _listen(self):
        for line in self.child.stdout:
            self.events.put(json.loads(line))

    def _send(self, kind, **fields):
        print(json.dumps({"type": kind, **fields}), file=self.child.stdin, flush=True)

    def next(self, kind):
        try:
            while (event := self.events.get(timeout=60))["type"] != kind:
                pass
        except queue.Empty:
            raise TimeoutError(f"the client sent no {kind}") from None
        return event

    def post(self, prompt, *replies):
        self.model.queue += replies
        self._send("user", uuid=str(uuid.uuid4()), message={"role": "user", "content": prompt})

    def ask(self, prompt, *replies):
        self.post(prompt, *replies)
        return self.next("result")

    def allow(self, request, **answers):
        """`request` is a `control_request`: a permission prompt, or a question."""
        answer = {"behavior": "allow", "updatedInput": request["request"]["input"] | answers}
        response = {"subtype": "success", "request_id": request["request_id"], "response": answer}
        self._send("control_response", response=response)

    def exit(self):
        self.child.stdin.close()
        self.child.wait(30)

    def kill(self):
        self.child.kill()
        self.child.wait()
