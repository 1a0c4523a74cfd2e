import os
import re
import shutil
import tempfile

import hypothesis
import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from gateway_client.demo.sandbox import open_sandbox
from tests.support import GENERATIONS, ROOT, hermes_in

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.register_profile("fuzz", max_examples=2000, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_configure(config):
    config.option.snapshot_dirname = str(ROOT / "screenshots")


def pytest_addoption(parser):
    parser.addoption("--steps", type=int, default=40, help="how long the random use of each gateway lasts")
    parser.addoption("--seed", type=int, default=1, help="which random use it is")


@pytest.fixture(scope="session", autouse=True)
def _empty_environment():
    """No test may see the developer's home, keys or colour settings."""
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if not name.startswith(("PATH", "PYTEST_", "TEXTUAL_")):
                patch.delenv(name)
        patch.setenv("HOME", home)
        patch.setenv("LANG", "C.UTF-8")
        patch.setenv("HERMES_DIAL_OFFLINE", "1")
        yield


@pytest.fixture(scope="session", params=GENERATIONS)
def generation(request):
    return request.param


@pytest.fixture
def sandbox(tmp_path_factory):
    """Hermes 0.22 parses all its tools in each new home, so its list of them is handed from test to test."""
    with open_sandbox() as sandbox:
        tools, kept = (
            sandbox.home.path / "cache" / "tool_discovery_cache.json",
            tmp_path_factory.getbasetemp() / "tools",
        )
        if kept.exists():
            shutil.copy(kept, tools)
        yield sandbox
        if tools.exists():
            shutil.copy(tools, kept)


@pytest.fixture
def hermes(sandbox, generation):
    """Each real Hermes in turn, in the sandbox."""
    return hermes_in(sandbox, generation)


class Picture(SingleFileSnapshotExtension):
    file_extension = "svg"
    _write_mode = WriteMode.TEXT

    @classmethod
    def get_snapshot_name(cls, *, test_location, index=0):
        return str(index)  # the docs link to these files, so they must not move when a test is renamed


@pytest.fixture
def picture(snapshot):
    """`picture(app, "name")` compares the screen with screenshots/TEST_MODULE/name.svg."""

    def compare(app, name):
        svg = re.sub(r"terminal-\d+", "terminal", app.export_screenshot(title="hermes-dial", simplify=True))
        assert svg == snapshot(name=name, extension_class=Picture)

    return compare
