"""The picker as a user meets it. Each picture follows assertions on the state that it shows."""

import pytest
from textual import events

from gateway_client.errors import GatewayGoneError
from gateway_client.rules.choice import Choice, Route, Scope
from tests.picker_support import (
    CURRENT,
    OPUS,
    ScriptedWorkspace,
    loaded,
    picking,
    request_for,
    row,
    unconnected,
    usual_rows,
)
from tests.support import until
from tui.screens import picker as picker_screen
from tui.state.picker import Extra, Pick, Request, Step
from tui.state.saved import Favourite


@pytest.fixture
async def workspace(tmp_path):
    return await loaded(ScriptedWorkspace(tmp_path))


async def test_three_steps_give_one_choice(workspace, picture):
    async with picking(workspace) as ui:
        assert "Provider (step 1/3)" in ui.text
        assert "now: atlas · atlas-large · medium" in ui.text
        assert "Atlas" in ui.cursor_row
        picture(ui.app, "step-1")

        await ui.burst("<down>", "<enter>")
        assert "Model (step 2/3)" in ui.text
        assert all(fact in ui.cursor_row for fact in (OPUS.model, "1M", "5.00 / 25.00", "yes", "vision"))
        picture(ui.app, "step-2")

        await ui.burst("<enter>")
        assert "Reasoning effort (step 3/3)" in ui.text
        assert f"Reasoning effort for {OPUS.model}" in ui.text
        assert "Keep current (medium · global default)" in ui.cursor_row
        await ui.burst(*["<up>"] * 5)
        assert f"/model {OPUS.model} --provider openrouter --reasoning high --session" in ui.text
        assert "sent as max" in ui.text
        picture(ui.app, "step-3")

        await ui.burst("<enter>")
        assert ui.picks == [Pick(Choice(*OPUS, "high", Scope.SESSION))]


async def test_a_model_is_found_from_step_one(workspace, picture):
    async with picking(workspace) as ui:
        await ui.burst("opus48")
        assert ui.picker.listing.current == OPUS
        picture(ui.app, "search")
        await ui.burst("<enter>", "h", "<enter>", "hello")
        assert ui.picks == [Pick(Choice(*OPUS, "high"))]
        assert ui.app.screen.typed == "hello"


async def test_step_three_is_hidden_without_reasoning(workspace, picture):
    async with picking(workspace) as ui:
        await ui.burst("<enter>")
        assert "Enter next" in ui.text
        await ui.burst("plain")
        assert "Enter switch" in ui.text
        picture(ui.app, "no-reasoning")
        await ui.burst("<enter>")
        assert ui.picks == [Pick(Choice("atlas", "atlas-plain", None))]


async def test_the_scope_shows_on_every_step_and_is_handed_over(workspace, picture):
    async with picking(workspace) as ui:
        assert "Scope: [session] once global" in ui.text
        await ui.burst("<tab>", "<enter>")
        assert "Scope: session [once] global" in ui.text
        picture(ui.app, "scope-once")
        await ui.burst("<ctrl+g>", "<enter>", "low")
        assert "Scope: session once [global]" in ui.text
        picture(ui.app, "scope-global")
        await ui.burst("<enter>")
        assert ui.picks == [Pick(Choice(*CURRENT, "low", Scope.GLOBAL))]


async def test_escape_clears_then_goes_back_then_closes(workspace):
    async with picking(workspace) as ui:
        await ui.burst("<enter>", "qwen", "<escape>")  # no letter is a command
        assert (ui.picker.step, ui.picker.listing.query) == (Step.MODEL, "")
        await ui.burst("<escape>")
        assert ui.picker.step is Step.PROVIDER
        await ui.burst("<escape>")
        assert (len(ui.app.screen_stack), ui.app.screen.typed) == (1, "")
        await ui.open()
        await ui.burst("<enter>", "<enter>", "<ctrl+c>")
        assert (len(ui.app.screen_stack), ui.picks) == (1, [])


async def test_pastes_and_edits_land_in_order(workspace):
    async with picking(workspace) as ui:
        ui.app.post_message(events.Paste(" openai/gpt-5-mini\n"))
        await ui.burst("xy", "<backspace>", "<backspace>")
        assert "Search: openai/gpt-5-mini▏" in ui.text
        await ui.burst("<ctrl+w>")
        assert ui.picker.listing.query == "openai/gpt-5-"
        await ui.burst("<ctrl+u>")
        assert ui.picker.listing.query == ""


async def test_paging_reaches_all_of_a_long_list(tmp_path):
    ids = [f"model-{number}" for number in range(5000)]
    workspace = await loaded(ScriptedWorkspace(tmp_path, rows=[row("big", "Big", ids)]))
    async with picking(workspace) as ui:
        await ui.burst("big", "<enter>", "<pagedown>")
        assert ui.picker.listing.current.model == f"model-{ui.app.screen.view.rows_height}"
        await ui.burst("<end>")
        assert "model-4999" in ui.cursor_row
        await ui.burst("<ctrl+n>")
        assert "model-0 " in ui.cursor_row


async def test_the_mouse_picks_rows_and_scopes(workspace):
    async with picking(workspace) as ui:

        async def click(text):
            y, line = next((y, line) for y, line in enumerate(ui.text.splitlines()) if text in line)
            await ui.pilot.click(offset=(line.index(text), y))

        await click("Providers")
        assert ui.picker.step is Step.PROVIDER
        await click("OpenRouter")
        ui.app.post_message(events.MouseScrollDown(None, 5, 5, 0, 0, 0, False, False, False))
        await ui.shows("▸ openai/gpt-5.4")
        for text in ("once", "sonnet-4.5", "xhigh"):
            await click(text)
        assert ui.picks == [Pick(Choice("openrouter", "anthropic/claude-sonnet-4.5", "xhigh", Scope.ONCE))]


async def test_favourites_are_starred_reordered_and_picked(workspace, picture):
    workspace.models.remember(Choice("openrouter", "deepseek/deepseek-v4-pro", "max"), False)
    async with picking(workspace) as ui:
        await ui.burst("opus48", "<enter>", "h", "<ctrl+f>")
        assert "is favourite 1: Alt+1 or /use 1" in ui.text
        await ui.burst("<escape>", "<escape>", "<ctrl+u>", "gpt5 mini", "<ctrl+f>", "<ctrl+c>")
        await ui.open()
        await ui.burst("<home>", "<shift+down>")
        mini = Favourite("openrouter", "openai/gpt-5-mini")
        assert workspace.models.saved.favourites == [mini, Favourite(*OPUS, "high")]
        assert "Recent" in ui.text
        picture(ui.app, "favourites")
        await ui.burst("<enter>")
        assert ui.picks == [Pick(Choice(*OPUS, "high"))]


async def test_a_model_that_would_hurt_warns_first(workspace, picture):
    async with picking(workspace, request_for(workspace, context_used=90_000)) as ui:
        await ui.burst("<down>", "<enter>", "<up>", "<up>")
        assert "acme/tiny-chat !" in ui.cursor_row
        assert "below Hermes's minimum of 64k" in ui.text
        assert "This conversation (90k) does not fit" in ui.text
        assert "no tools" in ui.cursor_row
        picture(ui.app, "warning")


async def test_fast_mode_is_a_row_of_the_effort_list(workspace, picture):
    async with picking(workspace, request_for(workspace, fast=False)) as ui:
        await ui.burst("gpt-5.4", "<enter>", "fast", "<enter>")
        assert "Fast mode  on" in ui.text
        picture(ui.app, "fast")
        await ui.burst("l", "<enter>")
        assert ui.picks == [Pick(Choice("openrouter", "openai/gpt-5.4", "low", fast=True))]


async def test_the_effort_list_opens_alone(workspace):
    async with picking(workspace, effort_only=True) as ui:
        await ui.burst("x")
        assert "/reasoning xhigh --session" in ui.text
        await ui.burst("<enter>")
        assert ui.picks == [Pick(Choice(effort="xhigh"))]
        await ui.open(request_for(workspace, route=Route("atlas", "atlas-plain")), effort_only=True)
        await ui.burst("<enter>")
        assert "no reasoning control" in ui.text
        assert len(ui.picks) == 1


async def test_a_caller_can_add_rows_and_fix_the_scope(workspace):
    request = request_for(workspace, title="Compression", scopes=(), first_rows=[Extra("Automatic", "auto")])
    async with picking(workspace, request) as ui:
        assert "Scope:" not in ui.text
        await ui.burst("<tab>", "<home>", "<enter>")
        assert ui.picks == [Pick(Choice(scope=Scope.GLOBAL), "auto")]


async def test_with_nothing_cached_it_lists_the_config_and_enter_waits_for_the_rest(tmp_path, picture):
    workspace = ScriptedWorkspace(tmp_path)
    workspace.gate.clear()
    async with picking(workspace, settled=False) as ui:
        assert "Atlas" in ui.cursor_row
        assert "loading…" in ui.text
        picture(ui.app, "loading")
        await ui.burst("mini", "<ctrl+u>", "minimax", "<enter>", "h", "<enter>", "hello")
        assert "Waiting for the full list" in ui.text
        workspace.gate.set()
        await until(lambda: ui.app.screen_stack[0].typed == "hello")
        assert ui.picks == [Pick(Choice("openrouter", "minimax/minimax-m2.5", "high"))]


async def test_held_keys_pick_nothing_when_the_list_never_comes(tmp_path, monkeypatch):
    monkeypatch.setattr(picker_screen, "_PATIENCE_SECONDS", 0)
    workspace = ScriptedWorkspace(tmp_path)
    workspace.gate.clear()
    async with picking(workspace, settled=False) as ui:
        await ui.burst("amn", "<enter>", "h", "<enter>")
        await ui.shows("The full list has not come")
        assert (ui.picks, ui.picker.step) == ([], Step.PROVIDER)


async def test_a_hanging_gateway_blocks_no_key_and_its_late_reply_moves_nothing(workspace, tmp_path):
    later = ScriptedWorkspace(tmp_path)  # the next launch, on the cache that `workspace` left
    later.rows[1]["models"][:0] = ["new/one", "new/two"]
    later.gate.clear()
    async with picking(later, settled=False) as ui:
        await ui.burst("openr", "<enter>", "gpt", "<escape>", "<down>")
        before = ui.text.splitlines().index(ui.cursor_row), ui.picker.listing.current
        assert before[1].provider == "openrouter"
        later.gate.set()
        await until(lambda: len(ui.picker.listing) == 13)
        assert (ui.text.splitlines().index(ui.cursor_row), ui.picker.listing.current) == before


async def test_a_failed_refresh_keeps_the_list_and_says_why(workspace, picture):
    async with picking(workspace) as ui:
        workspace.failure = GatewayGoneError("Hermes ended: bad [b")
        await ui.burst("<ctrl+r>")
        await ui.shows("Hermes ended: bad [b")
        assert workspace.calls[-1][1]["refresh"] is True
        assert "OpenRouter" in ui.text
        picture(ui.app, "error")


async def test_outside_text_is_drawn_literally(tmp_path):
    ids = ["FLUX.1 [schnell]", "x[/b]", "red\x1b[31m\x1b]0;title\x07end", "two\nlines", "模型\ud800-7b"]
    workspace = await loaded(ScriptedWorkspace(tmp_path, rows=[row("odd", "[@click=app.quit]Odd\x1b[2J", ids)]))
    async with picking(workspace) as ui:
        assert "[@click=app.quit]Odd " in ui.text
        await ui.burst("odd", "<enter>")
        assert all(text in ui.text for text in ("FLUX.1 [schnell]", "x[/b]", "redend", "two lines", "模型-7b"))
        assert "\x1b" not in ui.text
        await ui.burst("[")
        assert "Search: [▏" in ui.text
        await ui.burst("<ctrl+u>", "two", "<enter>")
        assert "control characters" in ui.text
        assert ui.picker.step is Step.MODEL


async def test_sixty_by_sixteen_keeps_scope_hints_and_the_whole_ladder(tmp_path, picture):
    long_id = "accounts/fireworks/models/qwen3-235b-a22b-thinking-2507-turbo"
    rows = usual_rows()
    rows[1]["models"].insert(3, long_id)
    async with picking(await loaded(ScriptedWorkspace(tmp_path, rows=rows)), size=(60, 16)) as ui:
        for step, keys in enumerate([(), ("<down>", "<enter>", *["<down>"] * 3), ("<enter>",)], start=1):
            await ui.burst(*keys)
            assert all(text in ui.text for text in (f"step {step}/3", "Scope: [session]", "Enter", "Esc"))
            picture(ui.app, f"small-{step}")
            if step == 2:
                assert "2507-turbo" in ui.cursor_row
                assert long_id in "".join(line.strip("│ ") for line in ui.text.splitlines())
        await ui.burst("<escape>", "<home>", "<enter>")
        assert all(level in ui.text for level in ("minimal", "ultra", "none (disable reasoning)", "Keep current"))


@pytest.mark.parametrize("size", [(20, 5), (3, 2), (300, 90)])
async def test_any_size_works(workspace, size):
    async with picking(workspace, size=size) as ui:
        await ui.burst("opus48")
        assert size[0] < 20 or "▸" in ui.text
        await ui.pilot.resize_terminal(21, 6)
        assert {len(line) for line in ui.text.splitlines()} == {21}
        await ui.burst("<enter>", "h", "<enter>")
        assert ui.picks == [Pick(Choice(*OPUS, "high"))]


async def test_a_light_theme(workspace, picture):
    async with picking(workspace) as ui:
        dark = ui.app.screen.get_style_at(3, 4).bgcolor
        ui.app.theme = "dial-light"
        await ui.burst("<down>", "<enter>", "a")
        await until(lambda: ui.app.screen.get_style_at(3, 3).bgcolor.triplet.red > 200 > dark.triplet.red)
        picture(ui.app, "light")


async def test_no_color_leaves_cursor_and_scope_readable(workspace, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with picking(workspace) as ui:
        styles = [segment.style for strip in ui.app.screen._compositor.render_strips() for segment in strip]
        colours = [colour.triplet for style in styles for colour in (style.color, style.bgcolor) if colour]
        assert all(not colour or len(set(colour)) == 1 for colour in colours)
        assert "Atlas" in ui.cursor_row
        assert "[session]" in ui.text


async def test_from_nothing_to_a_model(tmp_path, picture):
    names = ("alpha", "beta", "gamma")
    rows = [unconnected(name, name.title(), f"{name.upper()}_API_KEY") for name in names]
    rows += [unconnected("nous", "Nous Portal", auth_type="oauth_device_code"), unconnected("openrouter", "OpenRouter")]
    rows += [row("moa", "Mixture of Agents", ["default"], auth_type="virtual")]
    workspace = await loaded(ScriptedWorkspace(tmp_path, "", rows))
    async with picking(workspace, Request()) as ui:
        assert "No provider is connected yet." in ui.text
        picture(ui.app, "no-provider")

        await ui.burst("nous", "<enter>")
        assert "hermes auth add nous" in ui.text
        await ui.burst("<escape>", "<escape>", "gam", "<enter>")
        ui.app.post_message(events.Paste('export GAMMA_API_KEY="fake-key-123"\n'))
        await ui.burst()
        assert "Key for Gamma" in ui.text
        assert "fake" not in ui.text
        picture(ui.app, "key")

        await ui.burst("<enter>", "<enter>", "<enter>")
        await until(lambda: ui.picks)
        assert ("model.save_key", {"slug": "gamma", "api_key": "fake-key-123"}) in workspace.calls
        assert ui.picks == [Pick(Choice("gamma", "m1"))]


async def test_a_slow_set_up_shows_progress_and_finishes_after_the_picker_has_closed(workspace):
    async with picking(workspace) as ui:
        workspace.gate.clear()
        await ui.burst("anthropic", "<end>", *["<up>"] * 2, "<enter>", "fake-key-123", "<enter>")
        assert "Saving the key for Anthropic…" in ui.text
        await ui.burst("<ctrl+c>")
        workspace.gate.set()
        await until(lambda: workspace.models.catalogue.providers["anthropic"].connected and not ui.app.workers)
        assert (len(ui.app.screen_stack), ui.picks) == (1, [])


async def test_disconnecting_asks_first_and_defaults_to_no(workspace, picture):
    async with picking(workspace) as ui:
        await ui.burst("<down>", "<ctrl+d>")
        assert "Disconnect OpenRouter?" in ui.text
        picture(ui.app, "disconnect")
        await ui.burst("<enter>", "<up>", "<ctrl+d>")
        assert "Atlas has your default model" in ui.text
        assert {method for method, _ in workspace.calls} == {"model.options"}
