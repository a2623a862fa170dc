"""A local stand-in for Groq and Anthropic that gives scripted answers, good and bad."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STOP_REASONS = {
    "groq": {"done": "stop", "refused": "content_filter", "too long": "length", "tool": "tool_calls"},
    "anthropic": {"done": "end_turn", "refused": "refusal", "too long": "max_tokens", "tool": "tool_use"},
}


class ModelServer(ThreadingHTTPServer):
    def __init__(self, provider):
        super().__init__(("127.0.0.1", 0), Handler)
        self.provider, self.url = provider, f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.closing = [], [], threading.Event()
        self.otherwise = None  # What to do when the script has run out.
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def will_answer(self, content, ending="done"):
        text = content if isinstance(content, str) else json.dumps(content)
        self._will_say({"content": text}, [{"type": "text", "text": text}], ending)

    def will_call(self, *calls):
        """Each call is a tool's name and its arguments."""
        ids = [f"call_{len(self.script)}_{index}" for index in range(len(calls))]
        for_groq, for_anthropic = [], [{"type": "thinking", "thinking": "Let me see.", "signature": "signed"}]
        for call_id, (name, arguments) in zip(ids, calls, strict=True):
            function = {"name": name, "arguments": json.dumps(arguments)}
            for_groq.append({"id": call_id, "type": "function", "function": function})
            for_anthropic.append({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
        self._will_say({"content": None, "tool_calls": for_groq}, for_anthropic, "tool")

    def _will_say(self, for_groq, for_anthropic, ending):
        stop = STOP_REASONS[self.provider][ending]
        body = {
            "groq": {
                "choices": [{"index": 0, "finish_reason": stop, "message": {"role": "assistant", **for_groq}}],
                "usage": {"prompt_tokens": 120, "completion_tokens": 30, "total_tokens": 150},
            },
            "anthropic": {
                "type": "message",
                "role": "assistant",
                "content": for_anthropic,
                "stop_reason": stop,
                "usage": {"input_tokens": 120, "output_tokens": 30},
            },
        }[self.provider]
        self.will_send(200, json.dumps(body))

    def will_send(self, status, body):
        self.script.append(lambda handler: handler.answer(status, body.encode()))

    def will_hang(self):
        self.script.append(lambda handler: self.closing.wait())

    def will_drip(self):
        def drip(handler):
            handler.answer(200, b"", length=10**6)
            while not self.closing.wait(0.05):
                handler.wfile.write(b" ")

        self.script.append(drip)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        with suppress(ConnectionError):
            (self.server.script.pop(0) if self.server.script else self.server.otherwise)(self)

    def answer(self, status, body, length=None):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(length or len(body)))
        self.send_header("Retry-After", "3600")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
