"""What `install` and `uninstall` do to .env."""

import pytest
from dotenv import dotenv_values

from gateway_client.errors import ConfigError
from gateway_client.home.paths import Home
from tui.hook.installer import Hook


@pytest.fixture
def hook(tmp_path):
    (tmp_path / "home").mkdir()
    return Hook(Home(tmp_path / "home", tmp_path / "Application Support" / "it's #1 é", tmp_path / "cache"))


@pytest.mark.parametrize(
    "before",
    [
        b"",
        b"# keys\nKEY=secret\n\n",
        b"KEY=secret",
        b"\xef\xbb\xbfKEY=secret\r\nOTHER=1\r\n",
        b"# caf\xe9\nKEY='two\nlines'\n",
        b"export HERMES_TUI_DIR=/opt/other-ui  # mine\nKEY=secret\n",
    ],
)
def test_one_line_is_added_once_and_uninstall_restores_every_byte(hook, before):
    hook.dotenv.write_bytes(before)
    hook.dotenv.chmod(0o640)
    assert hook.install({})
    installed = hook.dotenv.read_bytes()
    assert installed.startswith(before) and installed[len(before) :].strip() == hook.line.encode()
    assert dotenv_values(hook.dotenv, encoding="latin-1")["HERMES_TUI_DIR"].encode("latin-1") == bytes(hook.folder)
    assert not hook.install({})
    assert hook.dotenv.read_bytes() == installed
    assert len(hook.uninstall()) == 2
    assert hook.dotenv.read_bytes() == before
    assert hook.dotenv.stat().st_mode & 0o777 == 0o640
    assert not hook.folder.exists()
    assert hook.uninstall() == []


def test_a_file_that_we_made_is_private_and_goes_again(hook):
    hook.install({})
    assert hook.dotenv.stat().st_mode & 0o777 == 0o600
    hook.uninstall()
    assert not hook.dotenv.exists()


@pytest.mark.parametrize("before", [None, "A=1"])
def test_keys_added_since_survive(hook, before):
    if before:
        hook.dotenv.write_text(before)
    hook.install({})
    hook.dotenv.write_text(hook.dotenv.read_text() + "NEW=key\n")
    hook.uninstall()
    assert hook.dotenv.read_text() == ("A=1\n" if before else "") + "NEW=key\n"


def test_a_link_stays_a_link(hook, tmp_path):
    (target := tmp_path / "dotfiles.env").write_text("A=1\n")
    hook.dotenv.symlink_to(target)
    hook.install({})
    assert hook.dotenv.is_symlink() and hook.line in target.read_text()


def test_a_line_copied_from_another_profile_is_replaced(hook):
    hook.dotenv.write_text("HERMES_TUI_DIR=/elsewhere/hermes-dial-hook\nA=1\n")
    hook.install({})
    assert hook.dotenv.read_text() == f"A=1\n{hook.line}\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [("A=1\n".encode("utf-16"), "not UTF-8"), (b"A='open\n", "quote"), (b"#" * 2**21, "larger than")],
    ids=["utf-16", "open quote", "huge"],
)
def test_a_file_that_would_not_take_the_line_is_refused_and_left_alone(hook, content, cause):
    hook.dotenv.write_bytes(content)
    with pytest.raises(ConfigError, match=cause):
        hook.install({})
    assert hook.dotenv.read_bytes() == content
    assert not hook.folder.exists()
