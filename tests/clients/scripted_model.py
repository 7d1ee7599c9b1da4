"""A model that plays a script, speaking the wire formats of the three assistants on loopback."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple


class ToolCall(NamedTuple):
    """One step of a script. A step that is a plain string is the reply that ends the turn."""

    tool: str
    arguments: dict | str  # a string is the input of a free-form tool
    namespace: str | None = None


def anthropic_events(step, serial):
    calling = isinstance(step, ToolCall)
    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": "scripted"}
    yield {"type": "message_start", "message": head | {"content": [], "usage": usage}}
    if calling:
        opening = {"type": "tool_use", "id": f"toolu_{serial}", "name": step.tool, "input": {}}
        body = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        opening, body = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    yield {"type": "content_block_start", "index": 0, "content_block": opening}
    yield {"type": "content_block_delta", "index": 0, "delta": body}
    yield {"type": "content_block_stop", "index": 0}
    ending = {"stop_reason": "tool_use" if calling else "end_turn"}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


def openai_events(step, serial):
    if not isinstance(step, ToolCall):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "input": step.arguments}
    else:
        item = {"type": "function_call", "arguments": json.dumps(step.arguments), "namespace": step.namespace}
    if isinstance(step, ToolCall):
        item |= {"name": step.tool, "call_id": f"call_{serial}"}
    response = {"id": f"resp_{serial}"}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item | {"id": f"item_{serial}"}}
    yield {"type": "response.completed", "response": response}


def google_events(step, _serial):
    calling = isinstance(step, ToolCall)
    part = {"functionCall": {"name": step.tool, "args": step.arguments}} if calling else {"text": step}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


DIALECTS = {
    "/messages": anthropic_events,
    "/responses": openai_events,
    ":streamGenerateContent": google_events,
}


class ScriptedModel:
    """Serves `steps` in order and keeps in `requests` everything that a model would have read.

    A step may be a function that returns one, to do something in the middle of a conversation.
    """

    def __init__(self):
        self.steps = deque()
        self.requests = []
        self._serials = count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Endpoint)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, dialect, request):
        self.requests.append(request)
        step = self.steps.popleft() if self.steps else "Nothing more."
        return dialect(step() if callable(step) else step, next(self._serials))


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        route = self.path.split("?")[0]
        dialect = next((events for ending, events in DIALECTS.items() if route.endswith(ending)), None)
        if dialect is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in self.server.model.answer(dialect, json.loads(body)):
            label = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{label}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
