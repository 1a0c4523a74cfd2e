"""Learning a gateway's dialect by asking. Its version string comes too late, and other builds have their own."""

from __future__ import annotations

from gateway_client.errors import RefusedError
from gateway_client.wire.classic import Classic
from gateway_client.wire.dialect import Dialect
from gateway_client.wire.gateway import Gateway
from gateway_client.wire.modern import Modern


async def shake_hands(gateway: Gateway) -> Dialect:
    takes_reasoning = False
    try:  # every gateway refuses --once without a session, so this changes nothing
        await gateway.call("config.set", key="model", value="x --reasoning bogus --once")
    except RefusedError as refusal:
        takes_reasoning = "--reasoning" in str(refusal)
    try:
        await gateway.call("client.capabilities", server_requests=True)
    except RefusedError:
        return Classic(gateway, takes_reasoning=takes_reasoning)
    return Modern(gateway, takes_reasoning=takes_reasoning)
