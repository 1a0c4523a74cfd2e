import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway_client.errors import GatewayGoneError, UsageError
from gateway_client.home.install import Hermes
from gateway_client.rules.choice import Route
from gateway_client.session.events import Turn
from gateway_client.session.transcript import read_messages
from gateway_client.session.turns import Turns
from gateway_client.wire import child
from gateway_client.wire.frames import Notification, Reply, Request, decode
from gateway_client.wire.gateway import Gateway
from gateway_client.wire.remote import TOKEN_VARIABLE, find_remote

NAMES = st.sampled_from(
    "id method params result error type payload text status usage input args name messages role".split()  # noqa: SIM905
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.sampled_from(["event", "error"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=5),
    max_leaves=12,
)
EVENTS = st.sampled_from(
    "message.start message.delta message.interim message.complete tool.start tool.complete subagent.complete "  # noqa: SIM905
    "session.info status.update error".split()
)


def test_the_three_kinds():
    assert decode(b'{"id": 1, "result": {"a": 1}}') == Reply(1, {"a": 1}, None)
    assert decode('{"id": "s1", "method": "sudo"}') == Request("s1", "sudo", {})
    assert decode('{"method": "event", "params": {"type": "message.start"}}') == Notification("message.start", "", {})


@pytest.mark.parametrize("junk", [b"", b"plugin says hi", b"\xff\xfe{", b"[1]", b"[" * 100_000, b'{"id": null}'])
def test_junk_is_no_frame(junk):
    assert decode(junk) is None


@given(st.binary() | VALUES.map(json.dumps))
def test_decoding_never_raises(data):
    assert isinstance(decode(data), Reply | Notification | Request | None)


@given(st.lists(st.tuples(EVENTS, st.dictionaries(NAMES, VALUES, max_size=5)), max_size=8))
async def test_any_events_leave_a_turn_that_can_end(frames):
    events = []
    turns = Turns(events.append, lambda model: (Route("p", model), None, False))
    for kind, payload in [*frames, ("message.start", {}), ("message.complete", {}), ("session.info", {})]:
        turns.take(Notification(kind, "", payload))
        assert isinstance(read_messages(payload), list)
    assert turns.running is None
    assert any(isinstance(event, Turn) for event in events)


async def test_junk_is_skipped_and_an_oversized_frame_ends_the_connection(sandbox, monkeypatch):
    monkeypatch.setattr(child, "MAX_FRAME_BYTES", 2**20)
    source = r"""
import sys
sys.stdout.buffer.write(b'hello\n\xff\n{"method": "event", "params": {"type": "gateway.ready"}}\n'); sys.stdout.flush()
input(); print('{"id": 1, "result": {"text": "a\u2028' + "b" * 500_000 + '"}}', flush=True)
input(); print("x" * 2**21, flush=True); input()
"""
    gateway = Gateway(
        child.ChildTransport(Hermes((sys.executable, "-c", source), sandbox.env, sandbox.home), sandbox.cwd)
    )
    assert len((await gateway.call("big"))["text"]) == 500_002
    with pytest.raises(GatewayGoneError, match="over 1 MiB"):
        await gateway.call("bigger")
    await gateway.close()
    assert gateway.transport.process.popen.poll() is not None


@pytest.mark.parametrize(
    ("url", "base"),
    [
        ("localhost:9119", "http://localhost:9119"),
        ("ws://[::1]:9119/api/ws", "http://[::1]:9119"),
        ("wss://example.com/hermes/", "https://example.com/hermes"),
    ],
)
def test_remote_addresses(url, base):
    remote = find_remote(url, {TOKEN_VARIABLE: "token-123"})
    assert (remote.url, "token-123" in repr(remote)) == (base, False)


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("http://example.com", "unencrypted"),
        ("ws://127.0.0.1.example.com", "unencrypted"),
        ("http://localhost@example.com", "takes an address"),
        ("http://localhost:port", "takes an address"),
        ("http://localhost?token=abc", "not in the address"),
        ("http://localhost", f"Set {TOKEN_VARIABLE}"),
    ],
)
def test_addresses_that_are_refused_before_any_connection(url, reason):
    with pytest.raises(UsageError, match=reason):
        find_remote(url, {})
