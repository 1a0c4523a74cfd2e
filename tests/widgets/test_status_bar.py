from tests.chat_widgets import Chat, shown
from widgets.status_bar import Pill

MODEL = "borealis · accounts/fireworks/models/qwen3-235b-a22b-thinking-2507-preview"
PILLS = [
    Pill(MODEL, action="app.note('model')", shrinks=True),
    Pill("effort xhigh", "warning", note="global", action="app.note('effort')"),
    Pill("12% of 200k", optional=True),
    Pill("● ready", "success", right=True),
]


async def test_the_model_gives_way_and_the_effort_never_does():
    app = Chat()
    async with app.run_test(size=(140, 5)) as pilot:
        app.status.show(PILLS)
        assert f"{MODEL} │ effort xhigh · global │ 12% of 200k" in shown(app.status)
        await pilot.resize_terminal(60, 5)
        assert shown(app.status) == "  boreali…g-2507-preview │ effort xhigh · global │ ● ready"
        for width in range(16, 140):
            assert "effort xhig" in "".join(text for text, _ in app.status.rows(width, 1)[0])


async def test_each_pill_runs_its_own_action():
    app = Chat()
    async with app.run_test(size=(60, 5)) as pilot:
        app.status.show(PILLS)
        for text in ("global", "preview", "ready", "│"):
            await pilot.click(app.status, (shown(app.status).index(text), 0))
        assert app.noted == ["effort", "model"]


async def test_a_name_is_only_text():
    app = Chat()
    async with app.run_test():
        app.status.show([Pill("[bold red]x[/]\x1b[2J\ny")])
        assert shown(app.status) == "  [bold red]x[/] y"
