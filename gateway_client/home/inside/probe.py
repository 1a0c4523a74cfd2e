"""One tiny request per distinct route, through Hermes's own resolver.

Reads `{wait, limit, probes}` from stdin, and prints one JSON line per probe as it ends. Hermes reports neither the
endpoint that failed nor the one that answered, so each request is observed where it leaves, in httpx.
"""

import functools
import inspect
import json
import logging
import os
import queue
import re
import ssl
import sys
import threading
import time
from collections import UserDict
from importlib import import_module
from typing import Any

import httpx

Json = dict[str, Any]

TITLES = "title_generation"
ROUTE = ("provider", "model", "base_url", "api_key", "key_env", "api_key_env", "api_mode", "fallback_chain")
REQUEST = (*ROUTE, "reasoning_effort", "extra_body")
PASSED_OVER = re.compile(r"provider \S+ unavailable|provider unavailable on \S+|(?<=: ).*(?=, trying fallback)")

running = threading.local()  # .call is the Call that this thread is making


class NoFallback(BaseException):
    """Not an Exception, so that it passes through Hermes's recovery code."""


class PerThread(UserDict[Any, Any], threading.local):
    """A dict that starts out empty in each thread."""


class Call:
    """One call of a task with the given settings. Probes of the same route share it."""

    def __init__(self, task: str, block: Json, alone: bool) -> None:
        self.task, self.block, self.alone = task, block, alone
        self.trace: Json = {"attempts": [], "finished": False}
        self.keys = {str(block.get("api_key") or "")}
        self._once = threading.Lock()

    def make(self, client: Any, wait: float) -> None:
        with self._once:
            if self.trace["finished"]:
                return
            running.call, started = self, time.monotonic()
            try:
                self._ask_title(wait) if self.task == TITLES else self._ask(client, wait)
            except NoFallback:
                self.trace["error"] = "failed"
            except Exception as error:
                self._fail(self.task, error)
            self.trace.update(seconds=time.monotonic() - started, finished=True)

    @property
    def is_peculiar(self) -> bool:
        """A title request has fields of its own, so its refusal says nothing about other tasks on the route."""
        return self.task == TITLES and any(attempt["status"] in (400, 422) for attempt in self.trace["attempts"])

    def hide_keys(self, text: str) -> str:
        for key in sorted(self.keys, key=len, reverse=True):
            text = re.sub(rf"(?<![^\W_]){re.escape(key)}(?![^\W_])", "•••", text) if len(key) > 3 else text
        return text

    def _ask(self, client: Any, wait: float) -> None:
        messages = [{"role": "user", "content": "Reply with: ok"}]
        client.call_llm(task=self.task, messages=messages, temperature=0, max_tokens=32, timeout=wait)

    def _ask_title(self, wait: float) -> None:
        generate = import_module("agent.title_generator").generate_title
        exchange = ["How do I list the files in a folder?"]
        if "assistant_response" in inspect.signature(generate).parameters:
            exchange.append("Use ls.")
        self.trace["title"] = generate(*exchange, timeout=wait, failure_callback=self._fail) or ""

    def _fail(self, _task: str, error: BaseException) -> None:
        self.trace["error"] = self.hide_keys(str(error) or type(error).__name__)


class Rerouting(logging.Handler):
    """Notes when Hermes passes over a provider without a request that we can see, which only its log tells."""

    def emit(self, record: logging.LogRecord) -> None:
        call = getattr(running, "call", None)
        passed_over = PASSED_OVER.search(record.getMessage())
        if call and passed_over and not call.trace["attempts"]:
            call.trace.setdefault("rerouted", call.hide_keys(passed_over[0]))


def observe_requests() -> None:
    send = httpx.Client.send

    def observed(self: httpx.Client, request: httpx.Request, **options: Any) -> httpx.Response:
        call = getattr(running, "call", None)
        if not call or not re.search(rb'"(messages|input|contents)":', request.read()):
            return send(self, request, **options)
        url, attempts = request.url, call.trace["attempts"]
        call.keys |= {url.password, *(value for name, value in url.params.multi_items() if "version" not in name)}
        call.keys |= {value.split(" ")[-1] for name, value in request.headers.items() if re.search("auth|key", name)}
        endpoint = f"{url.scheme}://{url.netloc.decode()}{call.hide_keys(url.path)}".removesuffix("/chat/completions")
        route = [endpoint, str(json.loads(request.content).get("model", ""))]
        if call.alone and (call.trace.get("rerouted") or (attempts and attempts[0]["route"] != route)):
            raise NoFallback
        attempt: Json = {"route": route, "status": 0}
        started = time.monotonic()
        attempts.append(attempt)
        try:
            response = send(self, request, **options)
            attempt["status"] = response.status_code
            if response.is_error:
                response.read()
                attempt["error"] = call.hide_keys(f"HTTP {response.status_code}: {response.text}")[:10_000]
            elif response.is_closed and (named := re.search(r'"model": ?"([^"]+)"', response.text)):
                attempt["answered_by"] = named[1]
            return response
        except httpx.HTTPError as error:
            attempt["error"] = call.hide_keys(f"{type(error).__name__}: {error}")
            raise
        finally:
            attempt["seconds"] = time.monotonic() - started

    httpx.Client.send = observed  # type: ignore[method-assign]


def isolate(client: Any) -> None:
    """Give each call its own settings, and keep its failures from other calls and from the user's sessions."""
    saved = client._get_auxiliary_task_config

    def settings(task: str, *rest: object) -> Any:
        call = getattr(running, "call", None)
        return call.block if call and task == call.task else saved(task, *rest)

    client._get_auxiliary_task_config = settings
    client._aux_unhealthy_until, client._client_cache = PerThread(), PerThread()
    client._transient_retry_count = lambda: 0
    client._recover_provider_pool = lambda *_, **__: False  # would bench the key in auth.json, for every session
    vars(import_module("agent.title_generator"))["_auto_title_enabled"] = lambda: True


def main_model_sees(client: Any) -> bool:
    """If it does not, vision on auto goes elsewhere than the other tasks."""
    try:
        return bool(client.resolve_vision_provider_client()[2] == client._read_main_model())
    except Exception:  # the call itself will meet the same error, and report it
        return False


def identity(task: str, block: Json) -> str:
    request = {key: block[key] for key in REQUEST if block.get(key, "") not in ("", "auto", {}, [])}
    # Titles may go to another model than the block names, and some versions leave their effort out.
    apart = task == TITLES and (block.get("prefer_fast_model") or "reasoning_effort" in request)
    return repr([request, bool(apart)])


def main() -> None:
    out = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever Hermes or a plugin prints is no part of our answer
    order = json.load(sys.stdin)
    import_module("hermes_cli.env_loader").load_hermes_dotenv()
    client, expand = import_module("agent.auxiliary_client"), import_module("hermes_cli.config")._expand_env_vars
    import_module("openai.resources.chat")  # lazy imports can deadlock when threads race for them
    # Each client loads the certificates anew, which is most of the time that twenty routes take.
    vars(ssl)["create_default_context"] = functools.cache(ssl.create_default_context)
    httpx.create_ssl_context()
    client.logger.setLevel(logging.INFO)
    client.logger.addHandler(Rerouting())
    observe_requests()
    isolate(client)

    shared: dict[str, Call] = {}
    calls: dict[str, Call] = {}
    ended: queue.Queue[str] = queue.Queue()

    def run(name: str, own: Call, route: str) -> None:
        if own.task == "vision" and own.block.get("provider") == "auto" and not main_model_sees(client):
            calls[name] = own
        calls[name].make(client, order["wait"])
        if calls[name].is_peculiar and own.task != TITLES:
            calls[name] = shared.setdefault(f"plain {route}", own)
            calls[name].make(client, order["wait"])
        ended.put(name)

    # The first probe of a route makes the call, so the most telling ones go first.
    for probe in sorted(order["probes"], key=lambda p: (p["alone"], p["task"] != TITLES, p["task"] == "vision")):
        block = expand(probe["block"]) or client._get_auxiliary_task_config(probe["task"])
        own = Call(probe["task"], block, probe["alone"])
        route = identity(own.task, own.block)
        calls[probe["name"]] = shared.setdefault(route, own)
        threading.Thread(target=run, args=(probe["name"], own, route), daemon=True).start()

    deadline, waiting = time.monotonic() + order["limit"], list(calls)
    while waiting:
        try:
            name = ended.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            name = waiting[0]
        if name in waiting:
            waiting.remove(name)
            print(json.dumps({"name": name, **calls[name].trace}), file=out)
    os._exit(0)  # threads may still be waiting on an endpoint


if __name__ == "__main__":
    main()
