"""A loopback server that speaks OpenAI's chat API and records what it is sent. It plays several providers: /NAME/v1."""

from __future__ import annotations

import contextlib
import json
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from gateway_client.rules.tree import Json, dig, mapping, sequence, string


@dataclass(frozen=True)
class Reply:
    text: str = ""
    reasoning: str = ""
    tool: tuple[str, Json] | None = None  # call this tool, with these arguments, after the text
    status: int = 200  # any other status sends `text` as the error's message
    rate: float = 0  # characters a second; 0 is unpaced
    chunk: int = 64
    hold: threading.Event | None = None  # do not finish until this is set: a long turn, or an endpoint that hangs


@dataclass
class Request:
    """One recorded request. Times are `time.monotonic()`."""

    provider: str
    path: str
    body: Json
    authorization: str
    started: float = field(default_factory=time.monotonic)
    finished: float | None = None

    @property
    def is_turn(self) -> bool:
        """An agent's turn, as opposed to a catalogue probe or a background task."""
        return bool(self.body.get("tools"))

    @property
    def model(self) -> str:
        return string(self.body, "model")

    @property
    def effort(self) -> str | None:
        """The level asked for, in any of the forms that Hermes sends it."""
        if dig(self.body, "reasoning", "enabled") is False or dig(self.body, "thinking", "type") == "disabled":
            return "none"
        return string(self.body, "reasoning_effort") or string(self.body, "reasoning", "effort") or None

    @property
    def after_tool(self) -> bool:
        """Whether this continues a turn with a tool's result."""
        return bool(dig(self.body, "messages", -1, "role") == "tool")

    def texts(self, role: str) -> list[str]:
        """What `role` has said in the context that was sent."""
        contents = [message.get("content") for message in sequence(self.body, "messages") if message["role"] == role]
        return [content if isinstance(content, str) else json.dumps(content) for content in contents]


def echo(request: Request) -> Reply:
    """Say what arrived."""
    if not request.is_turn:
        return Reply("Demo conversation")
    effort = f"effort `{request.effort}`" if request.effort else "no effort"
    text = f"This is the demo provider `{request.provider}`. It received model `{request.model}` and {effort}."
    thinks = request.effort not in (None, "none")
    return Reply(text, "No model runs in the demo, so I will report the request as it arrived." if thinks else "")


class Provider(ThreadingHTTPServer):
    """Use as a context manager. Every public attribute may be changed while it runs.

    It also serves as a proxy that refuses everything, and lists in `outside` what was asked of it.
    """

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, models: dict[str, list[str]], script: Callable[[Request], Reply] = echo) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.models = models
        self.script = script
        self.windows: dict[str, int] = {}  # context length by model, where it is not a million
        self.hanging: set[str] = set()  # providers whose /models never answers
        self.requests: list[Request] = []
        self.outside: list[str] = []
        self.closing = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exc: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def origin(self) -> str:
        return f"http://127.0.0.1:{self.server_port}"

    def url(self, name: str) -> str:
        return f"{self.origin}/{name}/v1"

    @property
    def turns(self) -> list[Request]:
        return [request for request in self.requests if request.is_turn]


class _Handler(BaseHTTPRequestHandler):
    server: Provider
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError, ValueError):  # the client was interrupted, or killed mid-request
            super().handle()

    def _serve(self) -> None:
        if not self.path.startswith("/"):
            self.server.outside.append(self.path)
            return self._json({"error": {"message": "The demo is offline"}}, 403)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        name, _, route = self.path.partition("?")[0].partition("/v1/")
        name = name.strip("/") or next(iter(self.server.models), "")
        request = Request(name, self.path, mapping(body), self.headers.get("Authorization", ""))
        self.server.requests.append(request)
        try:
            if name in self.server.models and route == "models":
                return self._models(name)
            if name in self.server.models and route == "chat/completions":
                return self._chat(request, self.server.script(request))
            return self._json({"error": {"message": "not found"}}, 404)
        finally:
            request.finished = time.monotonic()

    do_GET = do_POST = do_CONNECT = _serve

    def _json(self, payload: Json, status: int = 200) -> None:
        data = json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def _models(self, name: str) -> None:
        if name in self.server.hanging:
            self.server.closing.wait()
        rows = [
            {"id": model, "object": "model", "context_length": self.server.windows.get(model, 1_000_000)}
            for model in self.server.models[name]
        ]
        self._json({"object": "list", "data": rows})

    def _chat(self, request: Request, reply: Reply) -> None:
        if reply.status != 200:
            return self._json({"error": {"message": reply.text}}, reply.status)
        head = {"id": "chatcmpl-demo", "created": int(time.time()), "model": request.model}
        finish = "tool_calls" if reply.tool else "stop"
        if not request.body.get("stream"):
            self._hold(reply)
            message = {"role": "assistant", "content": reply.text, **_tool_calls(reply)}
            message |= {"reasoning_content": reply.reasoning} if reply.reasoning else {}
            choices = [{"index": 0, "message": message, "finish_reason": finish}]
            return self._json({**head, "object": "chat.completion", "choices": choices, "usage": _usage(reply)})

        def send(delta: Json, finish: str | None = None, **extra: Json) -> None:
            choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
            chunk = {**head, "object": "chat.completion.chunk", "choices": choices, **extra}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for delta in _paced_deltas(reply):
            send(delta)
        self._hold(reply)
        send({}, finish, usage=_usage(reply))
        self.wfile.write(b"data: [DONE]\n\n")
        return None

    def _hold(self, reply: Reply) -> None:
        while reply.hold and not reply.hold.wait(0.05) and not self.server.closing.is_set():
            pass


def _paced_deltas(reply: Reply) -> Iterator[Json]:
    yield {"role": "assistant"}
    start, sent = time.monotonic(), 0
    for key, text in (("reasoning_content", reply.reasoning), ("content", reply.text)):
        for offset in range(0, len(text), reply.chunk):
            piece = text[offset : offset + reply.chunk]
            sent += len(piece)
            if reply.rate:
                time.sleep(max(0.0, start + sent / reply.rate - time.monotonic()))
            yield {key: piece}
    if reply.tool:
        yield _tool_calls(reply)


def _tool_calls(reply: Reply) -> Json:
    if not reply.tool:
        return {}
    function = {"name": reply.tool[0], "arguments": json.dumps(reply.tool[1])}
    return {"tool_calls": [{"index": 0, "id": f"call_{time.monotonic_ns()}", "type": "function", "function": function}]}


def _usage(reply: Reply) -> Json:
    thought = len(reply.reasoning) // 4
    output = len(reply.text) // 4 + thought
    counts = {"prompt_tokens": 1000, "completion_tokens": output, "total_tokens": 1000 + output}
    return {**counts, "completion_tokens_details": {"reasoning_tokens": thought}}
