"""What the UIs are given: catalogues, replies, and a scratch home on the scripted provider."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from gateway_client.demo.sandbox import Sandbox, open_sandbox

HERMES_BIN = Path(__file__).parent.parent / ".hermes" / "0.19" / "bin"
DIAL = str(Path(sys.executable).with_name("hermes-dial"))
TARGET_MODEL = "minimax/minimax-m2.5"
IN_CONFIG = 50

_FAMILIES = (
    "anthropic/claude-sonnet", "openai/gpt", "google/gemini", "deepseek/deepseek-chat",
    "meta-llama/llama", "mistralai/mistral", "qwen/qwen", "moonshotai/kimi",
    "anthropic/claude-opus", "z-ai/glm", "x-ai/grok",
)  # fmt: skip
_VARIANTS = ("", "-mini", "-pro", "-flash", "-instruct", "-thinking", "-70b", "-preview")
_SECTION = """## Step {n}: tighten the parser

The **tokenizer** keeps a `cursor` into the buffer, and each *rule* either consumes input
or leaves it alone, so that a failed branch costs nothing when the caller tries the next.

- check the `limit` before reading
- report the **first** error only

```python
def step_{n}(items: list[int]) -> int:
    return sum(item * {n} for item in items if item > 0)
```

| case | before | after |
|------|--------|-------|
| {n}  | 12 ms  | 4 ms  |

"""
_STORE = """
import json, sys
from hermes_state import SessionDB

job, db = json.load(sys.stdin), SessionDB()
for n in range(job["conversations"] + 1):
    id, model, long = f"20260101_000000_{n:06x}", job["models"][n % 5], n == job["conversations"]
    db.create_session(id, "tui", model=job["models"][0])
    db.replace_messages(id, job["long"] if long else job["long"][:2])
    db.set_session_title(id, "Long" if long else f"Conversation {n}")
    usage = {"model": model, "billing_provider": "atlas", "input_tokens": 9000, "output_tokens": 700}
    db.update_token_counts(id, api_call_count=1, **usage)
    db.record_auxiliary_usage(id, "title_generation", **usage)
"""


def model_ids(count: int) -> list[str]:
    """`count` distinct, realistic ids; a longer list starts with the shorter one."""
    ids = (
        f"{family}-{3 + release // 10}.{release % 10}{variant}"
        for release in itertools.count()
        for variant in _VARIANTS
        for family in _FAMILIES
    )
    return list(itertools.islice(ids, count))


def repeated(template: str, size: int) -> str:
    """Numbered copies of `template`, at least `size` characters in all."""
    parts, length = list[str](), 0
    while length < size:
        parts.append(template.format(n=len(parts) + 1))
        length += len(parts[-1])
    return "".join(parts)


def markdown(size: int) -> str:
    return repeated(_SECTION, size)


SHAPES: dict[str, Callable[[int], str]] = {
    "mixed Markdown": markdown,
    "one code block": lambda size: "```python\n" + repeated("total_{n} = add({n}, 'text')  # so far\n", size) + "```\n",
    "one list": lambda size: repeated("- item {n} with **bold** text and `code`\n", size) + "\n",
    "one table": lambda size: "| case | time |\n|---|--:|\n" + repeated("| case `{n}` | {n} ms |\n", size) + "\n",
    "one line": lambda size: repeated("word{n} and *more* ", size) + "\n",
}


@contextlib.contextmanager
def scratch_home(models: int) -> Iterator[Sandbox]:
    """Three providers. The first is current and has `models` models; only the second has the target.

    config.yaml names each provider's first few models and /models serves them all, as with a real catalogue.
    Thousands of lines of config would mostly time the gateway's YAML parser.
    """
    others = model_ids(19)
    served = {"atlas": model_ids(models), "borealis": [*others[:15], TARGET_MODEL, *others[15:]], "cirrus": others[:10]}
    with open_sandbox({slug: ids[:IN_CONFIG] for slug, ids in served.items()}) as sandbox:
        sandbox.provider.models = served
        config = sandbox.home.config
        config.write_text(config.read_text().replace("    discover_models: false\n", "").replace(" (demo)", ""))
        yield sandbox


def environment(sandbox: Sandbox) -> dict[str, str]:
    """The same for every UI, and as a user's would be: it is the network namespace that keeps them offline."""
    skipped = re.compile("HERMES_DIAL_OFFLINE|HERMES_PYTHON|NO_COLOR|LC_ALL|SSL|PROXY", re.IGNORECASE)
    env = {name: value for name, value in sandbox.env.items() if not skipped.search(name)}
    terminal = {"LANG": "C.UTF-8", "TERM": "xterm-256color", "COLORTERM": "truecolor"}
    return env | terminal | {"PATH": f"{HERMES_BIN}:{os.environ['PATH']}"}


def fill_history(sandbox: Sandbox, conversations: int, messages: int) -> None:
    """Let Hermes store short conversations with their usage, and one titled "Long" that has `messages` messages."""
    long = [
        {"role": "assistant", "content": _SECTION.format(n=n)}
        if n % 2
        else {"role": "user", "content": f"Question {n}"}
        for n in range(messages - 1)
    ]
    long.append({"role": "assistant", "content": "The last stored message"})
    job = json.dumps({"conversations": conversations, "long": long, "models": model_ids(5)})
    subprocess.run([HERMES_BIN / "python", "-c", _STORE], input=job.encode(), env=environment(sandbox), check=True)
