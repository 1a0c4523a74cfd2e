"""Hermes's default settings, its providers and, given the argument `plugins`, the tasks that its plugins register."""

import json
import sys
from importlib import import_module

answer = {"defaults": import_module("hermes_cli.config").DEFAULT_CONFIG, "plugins": {}}
answer["providers"] = sorted(getattr(import_module("hermes_cli.models"), "_KNOWN_PROVIDER_NAMES", ()))
if "plugins" in sys.argv:
    for task in import_module("hermes_cli.plugins").get_plugin_auxiliary_tasks():
        # The answer is cached, so a plugin's own key and headers stay out of it.
        answer["plugins"][task["key"]] = task | {"defaults": task["defaults"] | {"api_key": "", "extra_body": {}}}
print("\n" + json.dumps({"answer": answer, "source": import_module("hermes_cli").__file__}, default=str))
