"""A loopback server that speaks the OpenAI chat protocol and says what a test tells it to."""

import contextlib
import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """A reply sent as it is. `body` is bytes, or an iterable of them."""

    body: object
    status: int = 200
    kind: str = "application/json"


class Asked:
    def __init__(self, body, headers):
        self.body, self.headers = body, headers
        self.task = body.get("response_format", {}).get("json_schema", {}).get("name", "chat")
        self.text = "\n".join(message["content"] for message in body["messages"])
        self.lines = re.findall(r"^\[\d+\] (.*)", self.text, re.MULTILINE)

    def numbers(self, words):
        """The numbers of the lines that hold `words`."""
        return [number for number, line in enumerate(self.lines, 1) if words in line]


def event(data):
    return f"data: {json.dumps(data)}\n\n".encode()


def delta(**fields):
    return event({"choices": [{"index": 0, "delta": fields, "finish_reason": None}]})


def stream(*parts):
    return Raw(parts, kind="text/event-stream")


def streamed(text):
    pieces = [delta(content=text[start : start + 5]) for start in range(0, len(text), 5)]
    usage = event({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})
    return stream(*pieces, usage, b"data: [DONE]\n\n")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.listings.append(self.headers)
        if page := self.server.pages.get(self.path):
            self.reply(page)
            return
        models = [{"id": name} for name in self.server.models] or None
        self.reply(Raw(json.dumps({"data": models}).encode(), 200 if self.path == "/v1/models" else 404))

    def do_POST(self):
        asked = Asked(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.headers)
        self.server.asked.append(asked)
        said = self.server.script.get(asked.task, self.server.otherwise)
        said = said(asked) if callable(said) else said
        if self.path != "/v1/chat/completions":
            said = Raw(b"404 page not found", 404, "text/plain")
        elif not isinstance(said, Raw):
            said = streamed(said if isinstance(said, str) else json.dumps(said))
        self.reply(said)

    def reply(self, raw):
        with contextlib.suppress(ConnectionError):
            self.send_response(raw.status)
            self.send_header("Content-Type", raw.kind)
            self.end_headers()
            for part in [raw.body] if isinstance(raw.body, bytes) else raw.body:
                self.wfile.write(part)

    def log_message(self, *_):
        pass


class Scripted(ThreadingHTTPServer):
    """`script` maps a task (its schema's name, or `chat`) to text, an object, a `Raw` or a function giving one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/v1"
        self.models = ["scripted"]
        self.pages = {}  # replies to GET, by path
        self.script, self.otherwise = {}, "Noted."
        self.asked, self.listings = [], []
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def tasks(self):
        return [asked.task for asked in self.asked]

    def be_ollama(self, local=(), remote=()):
        self.models = [*remote, *local]
        elsewhere = {"remote_host": "https://models.invalid:443", "remote_model": "large"}
        tags = [{"name": name, "model": name} | (elsewhere if name in remote else {}) for name in self.models]
        self.pages = {"/": Raw(b"Ollama is running"), "/api/tags": Raw(json.dumps({"models": tags}).encode())}

    def stall(self, _):
        self.released.wait(120)
        return "Too late."

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()


def answering(words, answer):
    """Answers only when some line holds `words`."""
    return lambda asked: {
        "answer": answer,
        "cites": asked.numbers(words),
        "sufficient": bool(asked.numbers(words)),
    }


COMPLETE = {"complete": True, "questions": []}
