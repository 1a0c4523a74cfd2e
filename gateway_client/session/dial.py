"""A conversation's model and effort: what is planned, what the gateway has confirmed, and what is saved."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

from gateway_client.catalogue import Catalogue
from gateway_client.errors import ConfigError, DeclinedError, DialError, GatewayGoneError, RefusedError, UsageError
from gateway_client.home.paths import Home
from gateway_client.rules.changes import apply
from gateway_client.rules.choice import Choice, Route, Scope, check_route, default_route
from gateway_client.rules.effort import DEFAULT, NONE, Effort, resolve_effort
from gateway_client.rules.facts import Facts
from gateway_client.rules.pins import effort_changes, main_changes, named_endpoint, shadow_question
from gateway_client.rules.setup import Plan, Setup
from gateway_client.rules.tree import Changes, Json, dig, mapping, sequence, string
from gateway_client.session.events import Listener, Noted, Switched
from gateway_client.session.questions import Questions
from gateway_client.session.records import Record, Records
from gateway_client.session.switcher import Switcher
from gateway_client.settings import Settings


class Dial:
    """`route`, `effort` and `fast` are what the next prompt gets. They change only once the gateway has confirmed.

    `launch` is the command line's choice, which takes the place of the defaults for this run.
    """

    def __init__(
        self,
        home: Home,
        settings: Settings,
        catalogue: Callable[[], Catalogue] | None,
        launch: Choice,
        questions: Questions,
        emit: Listener,
        config: Json,
    ) -> None:
        self._home, self._settings, self.launch, self._questions, self._emit = home, settings, launch, questions, emit
        self._loaded: Catalogue | None = None  # our own, if the caller has none
        self._shared = catalogue
        self.switcher = Switcher(home, self.catalogue, questions, emit)
        self.plan = Plan(Setup(Route("", "")))
        self.route, self.effort, self.fast = Route("", ""), Effort(None, "provider"), False
        self.fallback: tuple[Route, str | None] | None = None  # who answered the last turn instead
        self.modern = True
        self._records = Records(home)
        self.switcher.config = config
        with contextlib.suppress(UsageError):  # it is raised again, and reported, when the conversation opens
            self.expect(self.defaults())

    @property
    def config(self) -> Json:
        return self.switcher.config

    def catalogue(self) -> Catalogue:
        if self._shared:
            return self._shared()
        if self._loaded is None or self._loaded.config != self.config:
            self._loaded = Catalogue.load(self._home, self.config)
        return self._loaded

    def facts(self, route: Route) -> Facts:
        return self.catalogue().facts(route)

    def effort_of(self, setup: Setup) -> Effort:
        return resolve_effort(
            self.config, setup.route.model, setup.usable_pin(self.facts(setup.route)), modern=self.modern
        )

    async def read_config(self) -> None:
        """If the file has broken meanwhile, Hermes keeps its last good settings, and so do we."""
        with contextlib.suppress(ConfigError):
            self.switcher.config = await self._settings.read()

    def defaults(self) -> Plan:
        setup = Setup(default_route(self.config))
        return Plan(setup.changed_by(self.complete(self.launch, setup.route)))

    def expect(self, plan: Plan) -> None:
        """Show what a session is being opened with."""
        self.plan, self.route, self.effort = plan, plan.next.route, self.effort_of(plan.next)

    def complete(self, choice: Choice, current: Route) -> Choice:
        """`choice` with its route spelt out, from a name such as `provider/model`."""
        if not choice.model and not choice.provider:
            return choice
        if choice.model == DEFAULT and not choice.provider:
            route = self.catalogue().canonical(default_route(self.config))
        else:
            route = self.catalogue().resolve(choice.model, choice.provider, current)
        check_route(route)
        return choice._replace(provider=route.provider, model=route.model)

    async def created(self, plan: Plan) -> None:
        """Take over a session that was created on `plan`."""
        route = await self.switcher.begin(foreign=False)
        asked = plan.standing.route.model
        if asked and route.model and route.model != asked:
            self._emit(Noted(f"Hermes started on {route} rather than {asked}.", "warning"))
        await self._commit(Plan(plan.standing._replace(route=route if route.model else plan.standing.route)))

    async def resumed(self, *, busy: bool) -> None:
        """Take over a stored conversation, with the model and effort that it had."""
        route, live = await self.switcher.begin(foreign=True), self.switcher.live
        route = self.catalogue().canonical(live.asked) if live.error else route
        setup, level, record = Setup(route), live.level, await self._records.read(live.key)
        levels = (record and record.left_at, self.effort_of(setup).level)
        # Anything else means that another client has changed it since, and then Hermes knows best.
        if record and route.model == record.left_on and (live.error or level in levels):
            setup, level = record.setup, record.level
        if level and self.effort_of(setup).level != level and self.facts(setup.route).reasoning is not False:
            setup = setup._replace(pin=level)
        await self._commit(Plan(setup))
        if not live.error and not busy:
            await self.follow_plan()

    async def pick(self, choice: Choice) -> Switched:
        """Make `choice` true, or leave everything as it was."""
        await self.read_config()
        choice = self.complete(choice, self.plan.next.route)
        plan, before = self.plan.changed_by(choice), (self.plan, self.route, self.effort, self.fast)
        self._check(choice, plan.next.route)
        plan = await self._prepared(plan)
        changes, level = await self._to_save(choice, plan.standing.route)
        target = plan.next._replace(pin=level) if level else plan.next
        try:
            route = await self.switcher.move(target, once=bool(plan.once))
            if choice.fast and not self.switcher.live.info.get("fast"):
                raise UsageError(f"Hermes has no fast mode for {route}")
            if changes:
                await self._settings.write(changes)
        except GatewayGoneError:
            raise
        except DialError:
            await self._roll_back()
            raise
        if route != target.route and target.route.provider:
            self._emit(Noted(f"Hermes took {target.route} to mean {route}.", "warning"))
        reached = plan.next._replace(route=route)
        plan = Plan(plan.standing, reached) if plan.once else Plan(reached)
        if changes:
            await self.read_config()
            await self.switcher.move(reached, once=bool(plan.once), confirmed=True)
        await self._commit(plan)
        changed = bool(changes) or before != (self.plan, self.route, self.effort, self.fast)
        effort = None if self.facts(route).reasoning is False else self.effort
        return Switched(route, effort, choice.scope, self.fast, changed)

    async def follow_plan(self) -> None:
        """Bring the gateway to the plan. While that fails no prompt runs, unless the user chooses to stay."""
        await self.read_config()
        try:
            plan = await self._prepared(self.plan)
            await self.switcher.move(plan.next, once=bool(plan.once), confirmed=True)
        except DeclinedError:
            await self._accept_reported()
            raise
        await self._commit(plan)

    async def verify(self) -> None:
        """The last look before a prompt: a fallback, a command or another client may have moved the session."""
        live = self.switcher.live
        if live.error or (self.switcher.route, live.model, live.level) != (
            self.route,
            self.route.model,
            self.effort.level,
        ):
            await self.follow_plan()

    def answered(self, model: str) -> tuple[Route, str | None, bool]:
        """The route and level of a turn whose usage names `model`, and whether that was a fallback."""
        switcher = self.switcher
        returned = switcher.turn_ended()
        reported = switcher.reported_route()
        entries = [*sequence(self.config, "fallback_providers"), mapping(self.config, "fallback_model")]
        stand_in = next((string(entry, "provider") for entry in entries if dig(entry, "model") == model), "")
        moved = stand_in and not returned and reported.provider != self.route.provider
        if model in ("", self.route.model) and not moved:
            self.fallback = None
            return self.route, self.effort.level, False
        if returned or reported.model != model:  # the gateway has moved on, but the settings say who stands in
            reported = Route(stand_in, model)
        level = resolve_effort(self.config, model, modern=self.modern).level
        if switcher.live.dialect.drops_effort and switcher.is_user_defined(reported):
            level = None
        # Hermes would go back by itself, but to the effort that the agent was built with.
        switcher.route, self.fallback = None, (reported, level)
        return reported, level, True

    async def _prepared(self, plan: Plan) -> Plan:
        """`plan` in a form that the gateway can be moved to safely."""
        if (record := await self._records.read(self.switcher.live.key)) and not record.ours:
            self.switcher.distrust()
        setup = plan.next
        if self.switcher.can_reach(setup.route):
            return plan
        slug, entry = named_endpoint(self.config)
        if not slug:
            raise UsageError("config.yaml has no endpoint for the provider `custom`")
        if entry:
            body = (
                "Hermes cannot switch to an endpoint that has no name. This gives yours one, and changes nothing else:"
            )
            diff = await self._settings.preview(entry)
            await self._questions.confirm("Name your endpoint?", f"{body}\n\n{diff}", "Add it to config.yaml")
            await self._settings.write(entry)
            await self.read_config()
            await self.switcher.live.idle()
        named = setup._replace(route=Route(slug, setup.route.model))
        return Plan(plan.standing, named) if plan.once else Plan(named)

    def _check(self, choice: Choice, route: Route) -> None:
        if not route.model:
            raise UsageError("There is no model yet. Pick one first.")
        facts = self.facts(route)
        if not choice.model and choice.effort not in (None, DEFAULT) and facts.reasoning is False:
            raise UsageError(f"{route.model} has no reasoning control, so it takes no effort level")
        if choice.effort == NONE and facts.can_disable is False:
            raise UsageError(f"Reasoning cannot be disabled on {route.model}")

    async def _to_save(self, choice: Choice, route: Route) -> tuple[Changes, str | None]:
        """What a global choice changes in config.yaml, and the level that then follows for `route`.

        We save it ourselves: Hermes's own writers drop comments, or rewrite values that have nothing to do with it.
        """
        if choice.scope is not Scope.GLOBAL:
            return {}, None
        config, level = await self._settings.read(), None if choice.effort == DEFAULT else choice.effort
        changes = {**(main_changes(config, route) if choice.model else {})}
        efforts = effort_changes(("agent", "reasoning_effort"), choice.effort)
        if level and (
            question := shadow_question(route.model, level, resolve_effort(config, route.model, modern=self.modern))
        ):
            body, answers = question
            efforts = answers[await self._questions.confirm("An override would shadow this", body, *answers)]
            level = resolve_effort(apply(config, efforts), route.model, modern=self.modern).level
            await self.switcher.live.idle()
        changes |= efforts
        return (changes if changes and await self._settings.preview(changes) else {}), level

    async def _roll_back(self) -> None:
        if not self.switcher.live.error or self.switcher.live.info:
            with contextlib.suppress(UsageError, RefusedError, DeclinedError):  # the next prompt tries again
                await self.verify()

    async def _accept_reported(self) -> None:
        self.switcher.route = self.switcher.reported_route()
        setup = self.plan.standing._replace(route=self.switcher.route, fast=None)
        level = self.switcher.live.level
        await self._commit(Plan(setup if self.effort_of(setup).level == level else setup._replace(pin=level)))

    async def _commit(self, plan: Plan) -> None:
        live = self.switcher.live
        self.expect(plan)
        self.fallback = None
        if live.error:
            return
        self.fast = live.info.get("fast") is True
        if self.effort.level != live.level:
            self.effort = Effort(live.level, "session" if live.level else "provider")
        elif plan.once and self.effort.source == "session" and plan.once.pin != plan.standing.pin:
            self.effort = self.effort._replace(source="once")
        level = self.effort_of(plan.standing).level if plan.once else live.level
        await self._records.write(live.key, Record(plan.standing, level, live.model, live.level))
