"""`doctor` and `spend` as a shell runs them."""

import json
import subprocess
import time

import pytest

from tests.clinic import Clinic, publish_prices, record, usage
from tests.support import DIAL, environment, hermes_in


@pytest.fixture
def clinic(sandbox):
    return Clinic(sandbox, hermes_in(sandbox, "0.19"))


@pytest.fixture
def dial(sandbox):
    def run(*arguments, status=0):
        done = subprocess.run([DIAL, *arguments], env=environment(sandbox, "0.19"), capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout + done.stderr

    return run


def test_advice_is_no_fault(clinic, dial):
    assert dial("doctor", "--json") == {"ok": True, "findings": []}
    clinic.configure(agent={"reasoning_effort": "ultra"})
    (clinic.home.path / "state.db").write_bytes(b"junk" * 100)
    output = dial("doctor")
    assert "ADVICE costly-default" in output
    assert "not a database" in output
    assert "No faults, 2 pieces of advice." in output
    assert clinic.provider.requests == []


def test_a_config_that_does_not_parse_is_a_fault(sandbox, dial):
    sandbox.home.config.write_text("model: x\ntoolsets: [web\n")
    (finding,) = dial("doctor", "--json", status=1)["findings"]
    assert "line" in finding["cause"]
    assert finding["cause"] in dial("doctor", status=1)


def test_fix_shows_its_diff_changes_only_that_and_can_be_undone(sandbox, dial):
    config = sandbox.home.config
    sound = config.read_text().replace("auxiliary:\n", "auxiliary:\n  approval:  # fast, please\n    timeout: 40\n")
    broken = sound.replace("    timeout: 40\n", "    timeout: 40\n    model:\n")
    config.write_text(broken)

    (finding,) = dial("doctor", "--json", status=1)["findings"]
    assert (finding["rule"], finding["tasks"], finding["fixable"]) == ("null-value", ["approval"], True)
    assert all(finding[part] in dial("doctor", status=1) for part in ("symptom", "remedy"))
    assert config.read_text() == broken

    assert "-    model:" in dial("doctor", "--fix")
    assert config.read_text() == sound
    dial("config", "undo")
    assert config.read_text() == broken


def test_fix_leaves_a_managed_install_alone(clinic, dial):
    clinic.pin("approval", None)
    (clinic.home.path / ".managed").touch()
    before = clinic.home.config.read_bytes()
    assert "managed" in dial("doctor", "--fix", status=1)
    assert clinic.home.config.read_bytes() == before


def test_live_takes_a_fallbacks_answer_for_a_fault_and_shows_no_key(clinic, dial):
    clinic.pin("approval", "spent")
    url = clinic.provider.url("cirrus").replace("//", "//me:hunter2@") + "?api_key=hunter3"
    clinic.pin("mcp", "locked", "custom", base_url=url, api_key="hunter4")
    clinic.configure(providers={"atlas": {"api_key": "${ATLAS}"}})
    clinic.home.dotenv.write_text("ATLAS=hunter5\n")

    output, report = dial("doctor", "--live", status=1), dial("doctor", "--live", "--json", status=1)

    assert output.index("spends a few tokens") < output.index("FAIL")
    assert "atlas-large answers in place of spent" in output
    approval = next(row for row in report["live"] if row["task"] == "approval")
    assert (approval["ok"], approval["answered_by"], approval["cause"]) == (False, "atlas-large", "out of quota")
    assert "Bearer hunter5" in [request.authorization for request in clinic.chats]
    assert "hunter" not in output + json.dumps(report)


def test_live_fix_tests_again(clinic, dial):
    clinic.pin("approval", "picky", reasoning_effort="low")
    report = dial("doctor", "--live", "--fix", "--json")
    assert [finding["rule"] for finding in report["fixed"]] == ["rejected-fields"]
    assert all(row["ok"] for row in report["live"])


def test_a_key_that_only_the_config_reveals_as_one_stays_out_of_a_logged_error(clinic, dial):
    clinic.configure(providers={"atlas": {"api_key": "${PLAIN}"}})
    clinic.home.dotenv.write_text("PLAIN=correct-horse\n")
    (clinic.home.path / "logs").mkdir()
    stamp = time.strftime("%Y-%m-%d %H:%M:%S,000", time.gmtime(time.time() + 86400))
    line = (
        "WARNING agent.title_generator: Title generation failed: Error code: 401 - \x1b]0;x\x07correct-horse is wrong"
    )
    (clinic.home.path / "logs" / "agent.log").write_text(f"{stamp} {line}\n")
    assert "HTTP 401: ••• is wrong" in dial("doctor", status=1)


def test_spend(sandbox, dial):
    assert "no usage yet" in dial("spend", status=1)
    publish_prices(sandbox, atlas={"atlas-large": (5, 25), "atlas-mini": (1, 5)})
    record(
        sandbox.home,
        [usage("compression", "atlas-large", "atlas", calls=9, reasoning=80_000), usage("mcp", "x\x1b[2J")],
    )

    lines = dial("spend").splitlines()
    assert lines[3].split() == [
        "compression",
        "atlas",
        "·",
        "atlas-large",
        "9",
        "1M",
        "100k",
        "80%",
        "~$7.50",
        "█" * 12,
    ]
    assert lines[4].split() == ["mcp", "x", "1", "1M", "100k", "–", "unpriced"]
    assert "  ~$1.50 on atlas · atlas-mini" in lines
    rows = dial("spend", "--json", "--days", "1")["rows"]
    assert [(row["cost_usd"], row["cost_basis"]) for row in rows] == [(7.5, "estimate"), (None, "unpriced")]


@pytest.mark.parametrize("arguments", ["spend --days 0", "doctor --wait 5", "doctor --live --wait nan"])
def test_wrong_usage(dial, arguments):
    assert arguments.split()[-2] in dial(*arguments.split(), status=2)
