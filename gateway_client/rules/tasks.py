"""Hermes's auxiliary tasks: what each is for, and which of them an installed Hermes has."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gateway_client.rules.tree import Json, mapping, string

# The keys that together say where a request goes. A leftover one beats a new provider, or is sent its key.
ENDPOINT_KEYS: tuple[str, ...] = ("base_url", "api_key", "api_mode", "key_env", "api_key_env")
ROUTE_KEYS = ("provider", "model", *ENDPOINT_KEYS)
EFFORT_KEY = "reasoning_effort"
MOA_BLOCKS = ("moa_reference", "moa_aggregator")

_TASKS = {
    "vision": ("Vision", "Describes images. If the main model cannot see, auto looks for another that can"),
    "compression": ("Compression", "Summarises the conversation when the context fills up"),
    "approval": ("Approval", "Judges whether a command is safe to run without asking"),
    "title_generation": ("Titles", "Names each new session"),
    "mcp": ("MCP", "Answers an MCP server that asks for a model"),
    "review": ("Review", "The subagent behind /review"),
    "background_review": ("Background review", "Looks back after a turn, to save memories and improve skills"),
    "memory_query_rewrite": ("Memory queries", "Turns a message into a query for the memory provider"),
    "web_extract": ("Web extract", "Condenses fetched web pages"),
    "voice_chat": ("Voice chat", "Answers in a spoken conversation"),
    "tts_audio_tags": ("TTS audio tags", "Adds expression tags to text before it is spoken"),
    "skills_hub": ("Skills hub", "Reserved for finding and installing skills"),
    "triage_specifier": ("Triage specifier", "Expands a kanban triage note into a specification"),
    "kanban_decomposer": ("Kanban decomposer", "Splits a kanban task into child tasks"),
    "profile_describer": ("Profile describer", "Writes a description of a profile"),
    "curator": ("Curator", "Reviews and tidies the skills from time to time"),
    "goal_judge": ("Goal judge", "Decides whether a /goal has been met"),
    "monitor": ("Monitor", "Scores incoming mail for importance"),
    "moa_reference": ("MoA references", "Shared settings for the models that advise in a mixture of agents"),
    "moa_aggregator": ("MoA aggregator", "Shared settings for the model that answers in a mixture of agents"),
}


class Abilities(NamedTuple):
    """What one Hermes understands: its default settings, and the tasks that its plugins register.

    `known` is false for the stand-in that is used until Hermes has been asked.
    """

    defaults: Json
    plugins: Json
    known: bool = True
    providers: Sequence[str] = ()  # the built-in ones, in every spelling; empty if Hermes did not say

    @property
    def modern(self) -> bool:
        """Whether it is of the generation that has `model_overrides`; several rules changed along with that."""
        return "model_overrides" in self.defaults

    def task_names(self, config: Json) -> list[str]:
        """Hermes's tasks, its plugins', and any other that the file has. A switch beside them is not a task."""
        blocks = [*mapping(self.defaults, "auxiliary").items(), *mapping(config, "auxiliary").items()]
        names = [str(name) for name, block in blocks if isinstance(block, dict)] + list(self.plugins)
        return list(dict.fromkeys([name for name in _TASKS if name in names] + names))

    def task_defaults(self, name: str) -> Json:
        """Empty for a task that this Hermes does not have."""
        return mapping(self.defaults, "auxiliary", name) or mapping(self.plugins, name, "defaults")

    def describe(self, name: str) -> tuple[str, str]:
        """A task's readable name, and what it does."""
        title = string(self.plugins, name, "display_name") or name.replace("_", " ").capitalize()
        return _TASKS.get(name) or (title, string(self.plugins, name, "description"))


def _assumed_block(name: str) -> Json:
    return {"provider": "auto"} | ({} if name in ("memory_query_rewrite", *MOA_BLOCKS) else {EFFORT_KEY: ""})


ASSUMED = Abilities(
    {
        "auxiliary": {
            name: _assumed_block(name) for name in _TASKS if name not in ("review", "web_extract", "voice_chat")
        },
        "model_overrides": {},
    },
    plugins={},
    known=False,
)
