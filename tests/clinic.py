"""What the tests of doctor and spend share: a set-up to break, and Hermes's own tasks to run in it."""

import contextlib
import json
import sqlite3
import subprocess
import threading
import time

import yaml

from gateway_client.demo.provider import Reply
from gateway_client.doctor.checkup import gather
from gateway_client.doctor.live import try_all
from gateway_client.home.config import ConfigFile
from gateway_client.rules.changes import merged
from gateway_client.rules.doctor.diagnosis import diagnose, fixes

TITLES = "title_generation"

# Nothing of ours is in this process, so it shows what Hermes really does and logs.
_RUN_TASKS = """
import json, sys
from hermes_logging import setup_logging
setup_logging()
from agent.auxiliary_client import call_llm
from agent.title_generator import generate_title
answers = {}
for task in sys.argv[1:]:
    try:
        if task == "title_generation":
            takes_reply = "assistant_response" in generate_title.__code__.co_varnames
            answers[task] = generate_title("Fix the build", "Done" if takes_reply else None)
        elif task == "goal_judge":
            from hermes_cli.goals import judge_goal
            answers[task] = judge_goal("Fix the build", "Done")[1]
        else:
            answers[task] = call_llm(task=task, messages=[{"role": "user", "content": "hi"}], temperature=0).model
    except Exception:
        answers[task] = None
print(json.dumps(answers))
"""


def by_model(request):
    """Each model misbehaves in the way that its name says."""
    fields = [field for field in ("temperature", "reasoning", "reasoning_effort") if field in request.body]
    if request.model == "picky" and fields:
        return Reply(f"Unsupported parameter: '{fields[0]}'", status=400)
    if request.model == "schemaless" and "response_format" in request.body:
        return Reply("This response_format type is unavailable now", status=400)
    return {
        "stuck": Reply(hold=threading.Event()),
        "spent": Reply("Monthly quota exceeded", status=429),
        "busy": Reply("Rate limit reached, retry after 20 s", status=429),
        "locked": Reply(f"Incorrect key: {request.authorization.removeprefix('Bearer ')}", status=401),
        "broken": Reply("Internal error", status=500),
        "gone": Reply("No such model", status=404),
        "expired": Reply("The OAuth2 access token could not be validated. [bad-credentials]", status=403),
    }.get(request.model, Reply("A fine title"))


class Clinic:
    def __init__(self, sandbox, hermes):
        self.sandbox, self.hermes, self.home, self.provider = sandbox, hermes, sandbox.home, sandbox.provider
        self.provider.script = by_model
        # Where Hermes has voice chat, its default effort would make it one more route.
        self.configure(auxiliary={TITLES: {"enabled": True}, "voice_chat": {"reasoning_effort": ""}})

    @property
    def chats(self):
        return [request for request in self.provider.requests if request.path.endswith("/chat/completions")]

    def configure(self, **sections):
        config = merged(yaml.safe_load(self.home.config.read_text()), sections)
        self.home.config.write_text(yaml.safe_dump(config, sort_keys=False))

    def pin(self, task, model, provider="borealis", **more):
        self.configure(auxiliary={task: {"provider": provider, "model": model, **more}})

    def run(self, *tasks):
        """The title, the judge's reason or the model that answered; None if the task failed."""
        self.provider.requests.clear()
        command = [*self.hermes.python, "-c", _RUN_TASKS, *tasks]
        output = subprocess.run(command, env=self.hermes.env, capture_output=True, check=True).stdout
        answers = json.loads(output.splitlines()[-1])
        return answers[tasks[0]] if len(tasks) == 1 else answers

    def findings(self):
        return diagnose(gather(self.hermes))

    async def live(self, wait=30):
        self.provider.requests.clear()
        self.case = await try_all(self.hermes, gather(self.hermes), wait=wait)
        return diagnose(self.case)

    def fix(self, findings):
        assert fixes(findings)
        ConfigFile(self.home, self.hermes.env).edit(fixes(findings))


def faults(findings):
    return {finding.rule: finding for finding in findings if finding.severity == "fault"}


_SCHEMA = """
CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, model_config TEXT, started_at REAL, title TEXT);
CREATE TABLE IF NOT EXISTS session_model_usage (
    session_id, model, billing_provider, billing_base_url, billing_mode, task, api_call_count, input_tokens,
    output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens, estimated_cost_usd, actual_cost_usd,
    cost_status, cost_source, first_seen, last_seen
);
"""


def usage(task, model, provider="", *, session="s", url="", calls=1, tokens=(1_000_000, 100_000), **more):
    """A row of Hermes's usage table. `more` may be cached, reasoning, cost, actual, status and days_ago."""
    seen = time.time() - more.get("days_ago", 0) * 86400
    counts = (calls, *tokens, more.get("cached", 0), 0, more.get("reasoning", 0))
    costs = (more.get("cost", 0), more.get("actual", 0), more.get("status"), None)
    return (session, model, provider, url, "", task, *counts, *costs, seen, seen)


def record(home, rows, sessions=()):
    with contextlib.closing(sqlite3.connect(home.path / "state.db")) as database, database:
        database.executescript(_SCHEMA)
        database.executemany(f"INSERT INTO session_model_usage VALUES ({', '.join('?' * 18)})", rows)
        database.executemany("INSERT INTO sessions VALUES (?, ?, ?, ?)", sessions)


def publish_prices(sandbox, **providers):
    """Give the sandbox's providers prices, as models.dev would: `atlas={"model": (input, output)}`."""
    catalogue = {
        name: {
            "api": sandbox.provider.url(name),
            "models": {
                model: {"cost": {"input": i, "output": o}, "tool_call": True} for model, (i, o) in models.items()
            },
        }
        for name, models in providers.items()
    }
    (sandbox.home.path / "models_dev_cache.json").write_text(json.dumps(catalogue))
