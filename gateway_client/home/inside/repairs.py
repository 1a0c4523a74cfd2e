"""Which repairs to background tasks this Hermes has, and the names of its providers.

Each repair is known by what the code does, where that can be tried without a provider, else by the code being there.
"""

import json
from collections.abc import Callable
from importlib import import_module


def main() -> None:
    client, titles = import_module("agent.auxiliary_client"), import_module("agent.title_generator")
    checks: dict[str, Callable[[], object]] = {
        "checks_titles": lambda: not titles._extract_title_text('{"title": "Fix the'),
        "titles_use_schema": lambda: titles._TITLE_RESPONSE_FORMAT,
        "drops_fields": lambda: client._parameter_rungs,
        "drops_schema": lambda: client._is_structured_output_rejection,
        "drops_schema_in_fallbacks": lambda: import_module("agent.auxiliary_structured_output"),
        "titles_time_out_once": lambda: "title_generation" in client._TIMEOUT_NO_RETRY_TASKS,
        "walks_past_quota": lambda: client.fallback_candidate_unavailable_reason,
        "refreshes_xai": lambda: client._auth_refresh_provider_for_route("auto", "https://api.x.ai/v1") == "xai-oauth",
        "key_cmd": lambda: import_module("agent.command_token_source"),
        "key_cmd_in_tasks": lambda: callable(client._normalize_api_key(main)),
        "local_ollama": lambda: client._normalize_aux_provider("ollama") == "custom",
        "names_dead_login": lambda: client.nous_credential_failure_detail,
    }
    providers = [*import_module("hermes_cli.auth").PROVIDER_REGISTRY, *import_module("hermes_cli.providers").ALIASES]
    answer = {"repairs": [name for name, check in checks.items() if passes(check)], "providers": providers}
    print("\n" + json.dumps({"answer": answer, "source": import_module("hermes_cli").__file__}))


def passes(check: Callable[[], object]) -> bool:
    try:
        return bool(check())
    except (AttributeError, ImportError, TypeError):
        return False


if __name__ == "__main__":
    main()
