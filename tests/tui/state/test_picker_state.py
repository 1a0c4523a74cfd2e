"""The picker, favourites and completion, with no screen."""

import pytest

from gateway_client.errors import UsageError
from gateway_client.rules.choice import Choice, Route, Scope
from gateway_client.rules.effort import LEVELS
from tests.picker_support import CURRENT, OPUS, ScriptedWorkspace, cells, loaded, request_for, row, usual_rows
from tui.state.model_completion import complete_model
from tui.state.picker import KEEP, Pick, Picker, Step
from tui.state.saved import Favourite, Saved


@pytest.fixture
async def workspace(tmp_path):
    return await loaded(ScriptedWorkspace(tmp_path))


def start(workspace, **changes):
    return Picker(workspace.models, request_for(workspace, **changes))


def enter(picker, *queries):
    """Type each query and press Enter. Gives what the last Enter hands over."""
    for query in queries:
        if query:
            picker.listing.search(query)
        pick = picker.accept(picker.listing.current)
    return pick


def ladder(picker):
    return [" ".join(cell.split()) for (cell,) in cells(picker.listing)]


@pytest.mark.parametrize(
    "route", [CURRENT, OPUS, Route("openrouter", "not/listed"), Route("custom:atlas", "atlas-deep")]
)
async def test_three_enters_change_nothing(workspace, route):
    expected = Choice(route.provider.removeprefix("custom:"), route.model, None, Scope.SESSION)
    assert enter(start(workspace, route=route), "", "", "") == Pick(expected)


async def test_the_whole_ladder_is_offered_with_what_is_known_of_each_level(workspace):
    picker = start(workspace)
    enter(picker, "deepseek-v4-pro")
    assert ladder(picker) == [
        "minimal ▁ not listed for this model",
        "low ▂ not listed for this model",
        "medium ▃ not listed for this model",
        "high ▄",
        "xhigh ▅ not listed for this model",
        "max ▆",
        "ultra █ sent as max",
        "none (disable reasoning) not listed for this model",
        "Keep current (medium · global default)",
    ]


async def test_an_older_hermes_sends_ultra_as_it_is(workspace):
    picker = start(workspace, modern=False)
    enter(picker, "atlas-deep")
    assert ladder(picker)[6:] == ["ultra █", "none (disable reasoning)", "Keep current (high · model override)"]


async def test_none_is_not_offered_where_reasoning_cannot_be_disabled(workspace):
    picker = start(workspace)
    enter(picker, "gpt5 mini")
    assert [line.split()[0] for line in ladder(picker)] == [*LEVELS, "Keep"]


@pytest.mark.parametrize(
    ("query", "level"),
    [*((level, level) for level in LEVELS), ("h", "high"), ("l", "low"), ("n", "none"), ("off", "none"), ("k", None)],
)
async def test_a_level_is_found_by_its_start(workspace, query, level):
    assert enter(start(workspace), "opus48", query).choice.effort == level


async def test_step_three_is_skipped_only_where_there_is_known_to_be_no_reasoning(workspace):
    assert enter(start(workspace), "gpt-4-turbo") == Pick(Choice("openrouter", "openai/gpt-4-turbo"))
    assert enter(unknown := start(workspace), "brand-new") is None
    assert unknown.step is Step.EFFORT


async def test_step_one_ranks_connected_providers_then_models_then_the_rest(tmp_path):
    rows = [*usual_rows(), row("big", "Big", [f"atlas-{number}" for number in range(5000)])]
    picker = start(await loaded(ScriptedWorkspace(tmp_path, rows=rows)))
    picker.listing.search("atlas")
    assert picker.listing.current.slug == "atlas"
    picker.listing.search("minimax")
    assert [line for line in cells(picker.listing) if isinstance(line, str)] == ["Models", "Needs a key", "Not listed"]


async def test_an_unlisted_id_can_be_used_on_a_named_provider_and_starred(workspace):
    typed = Route("openrouter", "acme/new-1:free")
    assert enter(start(workspace), "openrouter", typed.model, "").choice.route == typed
    picker = start(workspace)
    picker.listing.search("/".join(typed))
    picker.toggle_favourite()
    assert workspace.models.saved.favourites == [Favourite(*typed)]
    assert enter(picker, "", "").choice.route == typed


async def test_a_search_also_finds_what_only_models_dev_lists(tmp_path):
    workspace = await loaded(ScriptedWorkspace(tmp_path, rows=[row("openrouter", "OpenRouter", [OPUS.model])]))
    for steps in ([], ["openrouter"]):
        assert enter(start(workspace), *steps, "opus48", "h").choice.route == OPUS
        assert enter(start(workspace), *steps, "gpt5 mini", "h") == Pick(
            Choice("openrouter", "openai/gpt-5-mini", "high")
        )
    picker = start(workspace)
    enter(picker, "openrouter")
    assert len(picker.listing) == 1
    for unusable in ("turbo", "tiny-chat"):
        picker.search(unusable)
        assert "More from models.dev" not in cells(picker.listing)


async def test_an_id_that_would_read_as_a_flag_is_refused(workspace):
    with pytest.raises(UsageError, match="flag"):
        enter(start(workspace), "x --global")


async def test_erasing_a_search_returns_to_what_is_in_force(workspace):
    enter(picker := start(workspace), "", "")
    for query in ("u", ""):
        picker.search(query)
    assert picker.listing.current == KEEP


async def test_starring_does_not_move_the_list(workspace):
    picker = start(workspace)
    picker.listing.search("claude")
    picker.listing.step(1)
    picker.listing.step(1)
    order, third = [line[0].removesuffix(" ★") for line in cells(picker.listing)], picker.listing.current
    picker.toggle_favourite()
    assert [line[0].removesuffix(" ★") for line in cells(picker.listing)] == order
    assert enter(picker, "", "").choice.route == third == workspace.models.saved.favourites[0].route


async def test_a_favourite_that_loses_its_star_stays_until_the_picker_reopens(workspace):
    workspace.models.saved.add(favourite := Favourite(*OPUS, "high"))
    picker = start(workspace)
    picker.listing.jump(0)
    picker.toggle_favourite()
    assert (picker.listing.current, workspace.models.saved.favourites) == (favourite, [])
    assert "Favourites" not in cells(start(workspace).listing)


async def test_the_last_effort_and_fast_setting_are_where_the_cursor_starts(workspace):
    route = Route("openrouter", "openai/gpt-5.4")
    workspace.models.remember(Choice(*route, "xhigh"), True)
    workspace.models.remember(Choice(*CURRENT, "low"), False)
    assert enter(start(workspace, fast=False), "openrouter", "", "").choice == Choice(*route, "xhigh", fast=True)
    enter(in_force := start(workspace), "", "")
    assert in_force.listing.current == KEEP


async def test_two_copies_keep_each_others_favourites_and_ids_stay_whole(workspace):
    before = workspace.home.config.read_bytes()
    one, other = Saved(workspace.home), Saved(workspace.home)
    odd, opus = Favourite("custom:lab", "tiny3.1:8b-q4", "none"), Favourite(*OPUS, "high")
    one.add(odd)
    other.add(opus)
    one.remember(Choice(*CURRENT), False)
    one.move(opus, -1)
    other.reload()
    assert (other.favourites, other.recents[0].route) == ([opus, odd], CURRENT)
    assert workspace.home.config.read_bytes() == before


@pytest.mark.parametrize("damage", ['{"format": 1, "favourites": [{"provider"', '{"format": 1, "favourites": [7]}'])
async def test_a_damaged_favourites_file_is_kept_aside(workspace, damage):
    workspace.home.data.mkdir()
    (workspace.home.data / "choices.json").write_text(damage)
    workspace.models.saved.add(Favourite(*OPUS))
    assert [path.read_text() for path in workspace.home.data.glob("choices.json.damaged-*")] == [damage]
    assert workspace.models.saved.favourites == [Favourite(*OPUS)]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("", ["atlas-mini", "atlas-large"]),
        ("opus48", [f"{OPUS.model} --provider openrouter", f"{OPUS.model}-fast --provider openrouter"]),
        ("--provider openrouter gpt5m", ["openai/gpt-5-mini"]),
        ("x --provider ", ["atlas", "openrouter"]),
        ("x --reasoning m", ["minimal", "medium"]),
        ("x --once --", ["--provider", "--reasoning"]),
        ("x --g", ["--global"]),
        *((complete, []) for complete in ("atlas-mini", "x --reasoning high", "x --once", "x ", "-")),
    ],
)
async def test_completion(workspace, text, first):
    found = [completion.text for completion in complete_model(text, workspace.models.catalogue, "atlas")]
    assert found[:2] == first
