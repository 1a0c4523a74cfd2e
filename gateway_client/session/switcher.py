"""Bringing a live session to a setup, so that the provider gets exactly that and the context stays whole."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

from gateway_client.catalogue import Catalogue
from gateway_client.errors import GatewayError, RefusedError
from gateway_client.home.paths import Home
from gateway_client.rules.choice import Choice, Route, Scope, default_route
from gateway_client.rules.effort import LEVELS, NONE, resolve_effort
from gateway_client.rules.providers import endpoints, same_server
from gateway_client.rules.setup import Setup
from gateway_client.rules.tree import Json, string
from gateway_client.session.events import Listener, Noted
from gateway_client.session.live import Live
from gateway_client.session.questions import Questions


class Switcher:
    """Outlives any one gateway: `live` is replaced after a crash. Call `move` only while the session is idle."""

    live: Live

    def __init__(self, home: Home, catalogue: Callable[[], Catalogue], questions: Questions, emit: Listener) -> None:
        self._home, self._catalogue, self._questions, self._emit = home, catalogue, questions, emit
        self.config: Json = {}
        self.route: Route | None = None  # what the gateway is on; None if only a switch would make that certain
        self._returns_to: Route | None = None  # set while the gateway holds a switch for one turn
        self._noticed = False  # Hermes has put a switch notice into the conversation
        self._merged = False  # and a prompt may have followed it
        self._foreign = False  # the conversation is older than this client, so it may hold any number of them

    async def begin(self, *, foreign: bool | None = None) -> Route:
        """Take note of a session that has just been opened, and give its route.

        `foreign` says whether it has a past that we have not seen; None, that it is the conversation we had.
        """
        if foreign is not None:
            self._foreign = self._merged = foreign
            self._noticed = False
        await self.live.built()
        self._returns_to = None
        self.route = None if self.live.error else self.reported_route()
        return self.route or Route("", "")

    def reported_route(self) -> Route:
        """Hermes names an endpoint by its URL, or not at all, so what was asked for decides between equals."""
        catalogue, live = self._catalogue(), self.live
        reported, asked = string(live.info, "provider"), live.asked.provider or default_route(self.config).provider
        one, other = catalogue.provider(reported), catalogue.provider(asked)
        twins = one and other and one.endpoint and other.endpoint and same_server(one.url, other.url)
        return catalogue.canonical(Route(asked if twins or reported in ("", "custom") else reported, live.model))

    def can_reach(self, route: Route) -> bool:
        """A switch takes the provider `custom` for the first named endpoint, else for whichever is in use."""
        if route.provider != "custom" or self.live.error or (route == self.route and not self._returns_to):
            return True
        alone = all(endpoint.slug == "custom" for endpoint in endpoints(self.config))
        return alone and self.reported_route().provider == "custom"

    def distrust(self) -> None:
        """Another client has had this conversation, and may have switched it."""
        self._foreign = self._merged = True

    def is_user_defined(self, route: Route) -> bool:
        named = (endpoint.slug for endpoint in endpoints(self.config) if endpoint.slug != "custom")
        return route.provider.startswith("custom:") or route.provider in named

    def turn_ended(self) -> bool:
        """Whether the gateway has now gone back from a switch for one turn."""
        self._merged = self._merged or self._noticed
        if returned := self._returns_to:
            self.route, self.live.asked, self._returns_to = returned, returned, None
        return bool(returned)

    async def move(self, setup: Setup, *, once: bool = False, confirmed: bool = False) -> Route:
        """Take the fewest steps to `setup`, and give the route as Hermes spells it.

        `once` lets the gateway go back by itself after a turn, where that is safe. Where it is not, the caller
        moves back. After an error, the session may be anywhere on the way.
        """
        live, facts = self.live, self._catalogue().facts(setup.route)
        pin = setup.usable_pin(facts)
        level = pin or resolve_effort(self.config, setup.route.model, modern=live.dialect.modern).level
        if live.error:
            await self._rebuild(setup.route, pin)
        elsewhere = setup.route != self.route or setup.route.model != live.model or (self._returns_to and not once)
        if elsewhere or (level != live.level and level not in (NONE, *LEVELS)):  # only a switch unsets a level
            await self._switch(setup.route, pin, once=once, confirmed=confirmed)
        elif level != live.level:
            await live.call("config.set", key="reasoning", value=level)
        if pin and pin != live.level:
            raise GatewayError(f"Hermes reports effort {live.level or 'unset'} rather than {pin}")
        await self._set_fast(setup.fast)
        assert self.route
        return self.route

    async def confirm_closing(self, why: str, answer: str) -> None:
        if not self.live.error and (work := await self.live.running_work()):
            body = f"{why}, which ends what is running in the background:\n\n" + "\n".join(work)
            await self._questions.confirm("End background work?", body, answer)

    async def reload(self, setup: Setup, purpose: str) -> None:
        """Have Hermes read the conversation from its store again. The caller then moves to `setup`."""
        await self._allow_reopening(purpose)
        await self._reopen(setup.route, setup.pin)
        await self.begin()

    async def _allow_reopening(self, purpose: str) -> None:
        if self._home.is_full:
            raise GatewayError(f"The disk is full, so Hermes cannot {purpose} without losing the latest turns")
        why = f"This Hermes can only {purpose} safely by reopening the session"
        await self.confirm_closing(why, f"{purpose.capitalize()} anyway")

    async def _switch(self, route: Route, pin: str | None, *, once: bool, confirmed: bool) -> None:
        live, dialect, before = self.live, self.live.dialect, self.route
        if not self.can_reach(route._replace(model="")):  # without the model, being there already does not count
            raise GatewayError("Hermes cannot switch to an endpoint that has no name under `providers` in config.yaml")
        # Closing and resuming repairs both faults: a new agent is built from the stored, whole conversation.
        reopens = (dialect.drops_effort and self.is_user_defined(route)) or (dialect.loses_prompts and self._merged)
        if reopens:
            await self._allow_reopening("switch")
        # A second --once in a row, or one that is reopened, would stay for good.
        once = once and dialect.takes_reasoning and not reopens and not self._returns_to and before is not None
        provider = "" if route.provider == "auto" else route.provider
        choice = Choice(provider, route.model, pin, Scope.ONCE if once else Scope.SESSION)
        reply = await dialect.switch(live.id, choice, confirmed=confirmed)
        if reply.get("confirm_required"):
            await self._questions.confirm(f"Switch to {route}?", string(reply, "confirm_message"), "Switch")
            await live.idle()
            reply = await dialect.switch(live.id, choice, confirmed=True)
        self.route, self._returns_to, self._noticed = None, before if once else None, True
        if reply.get("deferred") or reply.get("confirm_required"):
            raise GatewayError("Hermes became busy, and did not switch")
        if pin and not dialect.takes_reasoning:
            await live.call("config.set", key="reasoning", value=pin)
        if once:
            await live.refresh()
        live.asked, meant = route, self._catalogue().provider(route.provider)
        reached = self.reported_route()
        if meant and reached.provider != meant.slug:
            raise GatewayError(f"Hermes went to {reached.provider} rather than {meant.slug}")
        if reopens:
            await self._reopen(reached, pin)
            if live.model != reached.model:
                raise GatewayError(f"Hermes reopened the conversation on {live.model} rather than {reached.model}")
        self.route = reached
        if warning := string(reply, "warning"):
            self._emit(Noted(warning, "warning"))

    async def _reopen(self, route: Route, pin: str | None) -> None:
        live, before = self.live, self.live.info
        await live.close()
        await self.restore(route, pin)
        live.check_built()
        self._merged = self._foreign
        if before.get("yolo") and not live.info.get("yolo"):
            await live.call("config.set", key="yolo", value="on")
        if before.get("title") and not live.info.get("title"):
            await live.call("session.title", title=before["title"])

    async def restore(self, route: Route, pin: str | None, *, transcript: bool = False) -> Json:
        """Open the conversation that we had. One without a prompt was never stored, and is made anew."""
        if not (reply := await self.live.resume(self.live.key, transcript=transcript)):
            await self.live.create(route, pin)
        await self.live.built()
        return reply

    async def _rebuild(self, route: Route, pin: str | None) -> None:
        """A session whose agent failed cannot switch. One that has no agent yet can, and keeps its whole context."""
        live = self.live
        await live.close()
        if not await live.resume(live.key, transcript=False, lazy=True):
            await live.create(route, pin)
            await self.begin(foreign=False)
            return live.check_built()
        try:
            if route.provider not in ("", "auto", "custom"):
                await live.dialect.switch(live.id, Choice(*route), confirmed=True)
                live.asked = route
            await live.call("process.list")  # any call that needs the agent starts it
        except RefusedError as refusal:
            live.error = str(refusal)
            raise
        await self.begin(foreign=True)
        self.route = None  # the stored model is still the one that failed
        return live.check_built()

    async def _set_fast(self, wanted: bool | None) -> None:
        """Like a pin, fast mode rests on a route that has none."""
        if wanted:  # even if it is reported as on: a new or switched agent reports it without sending it
            with contextlib.suppress(RefusedError):
                await self.live.call("config.set", key="fast", value="on")
                return
        if wanted is not None and self.live.info.get("fast"):
            await self.live.call("config.set", key="fast", value="off")
