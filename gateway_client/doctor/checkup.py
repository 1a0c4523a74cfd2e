"""Gathering what the doctor's rules need. Nothing here calls a model."""

from __future__ import annotations

import contextlib
import json
import re
import time
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values

from gateway_client.catalogue import Catalogue
from gateway_client.doctor.results import last_outcomes
from gateway_client.errors import DatabaseError
from gateway_client.home.abilities import ask_abilities, ask_hermes
from gateway_client.home.config import ConfigFile
from gateway_client.home.install import Hermes
from gateway_client.home.log import LogWatch
from gateway_client.home.paths import Home
from gateway_client.home.usage import has_database, read_titles, read_usage
from gateway_client.rules.doctor.case import Case
from gateway_client.rules.doctor.failures import still_applies
from gateway_client.rules.lanes import read_lanes
from gateway_client.rules.secrets import mask, remember_secret
from gateway_client.rules.tree import Json, dig, sequence

REMOTE = "The doctor reads Hermes's files and runs its code. Run `hermes-dial doctor` on the machine where Hermes is."
_DAY = 24 * 3600
_RECENT = 7 * _DAY
_RECENT_TITLES = 50
_REPAIRS = Path(__file__).parent.parent / "home" / "inside" / "repairs.py"


def gather(hermes: Hermes) -> Case:
    """Blocks. Hermes is asked only the first time, and after it has changed."""
    home = hermes.home
    config = ConfigFile(home, hermes.env).read()
    variables = {**hermes.env, **_dotenv(home)}
    _remember_keys(config, variables)
    abilities, answer = ask_abilities(hermes, config), ask_hermes(hermes, _REPAIRS)
    catalogue = Catalogue.load(home, config)
    case = Case(
        config,
        abilities,
        read_lanes(config, abilities),
        repairs=sequence(answer, "repairs"),
        providers=sequence(answer, "providers"),
        models={provider.slug: provider.models for provider in catalogue.connected},
        facts=lambda route: catalogue.facts(catalogue.canonical(route)),
        variables={name for name, value in variables.items() if value},
        nous_login=bool(variables.get("NOUS_API_KEY")) or _has_nous_login(home),
        changed_at=home.config.stat().st_mtime if home.config.exists() else 0,
    )
    case = _with_recent_calls(home, case)
    if not has_database(home):
        return case
    try:
        used = {(usage.task, usage.model) for usage in read_usage(home, max(case.changed_at, time.time() - _RECENT))}
        return case._replace(titles=read_titles(home, _RECENT_TITLES), used=used)
    except DatabaseError as error:
        return case._replace(unread=str(error))


def gather_again(hermes: Hermes, before: Case) -> Case:
    """The case anew, keeping the live results of the lanes that are as they were."""
    case = gather(hermes)
    same = [lane.name for lane in case.lanes if lane in before.lanes and case.block(lane) == before.block(lane)]
    tested = {name: outcome for name, outcome in before.outcomes.items() if outcome.live and name in same}
    return case._replace(outcomes={**case.outcomes, **tested})


def _with_recent_calls(home: Home, case: Case) -> Case:
    """Each task's last logged call, unless a live test has passed since. Old failures of a test are not kept."""
    watch, now = LogWatch(home, history=True), time.time()
    troubled = [outcome for outcome in watch.poll() if outcome.at > now - _DAY and still_applies(case, outcome)]
    passed = [outcome for outcome in last_outcomes(home, case.lanes).values() if outcome.ok]
    logged = [outcome for outcome in watch.latest.values() if still_applies(case, outcome)]
    recent = sorted((outcome for outcome in (*passed, *logged) if outcome.at > now - _RECENT), key=lambda o: o.at)
    latest = {outcome.task: outcome for outcome in recent}
    lapses = [lapse for lapse in troubled if (last := latest.get(lapse.task)) and last.ok and not last.live]
    return case._replace(outcomes=latest, lapses=lapses)


def _remember_keys(config: Json, variables: Mapping[str, str | None]) -> None:
    """A provider may quote a key in an error, and Hermes logs that. `redact` needs to know those of no usual shape."""
    mask([config, variables])
    for name in re.findall(r"(?:\$\{(?:env:)?|key_env': ')(\w+)", str(config)):
        if "://" not in (value := variables.get(name) or ""):
            remember_secret(value)


def _dotenv(home: Home) -> dict[str, str | None]:
    with contextlib.suppress(OSError, UnicodeError):
        return dotenv_values(home.dotenv, encoding="utf-8-sig")
    return {}


def _has_nous_login(home: Home) -> bool:
    """Whether a token is stored, for the profile or for all profiles. Only Nous can say if it still works."""
    folders = [home.path, home.path.parent.parent] if home.path.parent.name == "profiles" else [home.path]
    for folder in folders:
        if (folder / "shared" / "nous_auth.json").exists():
            return True
        with contextlib.suppress(OSError, ValueError, RecursionError):
            auth = json.loads((folder / "auth.json").read_bytes())
            for login in (dig(auth, "providers", "nous"), *sequence(auth, "credential_pool", "nous")):
                if any(dig(login, token) for token in ("refresh_token", "access_token", "agent_key")):
                    return True
    return False
