"""The screen of `hermes-dial model`: the picker for the default model, with no chat behind it."""

from __future__ import annotations

from collections.abc import Callable

from tui.screens.picker import PickerScreen, open_effort
from tui.screens.routing import picking
from tui.screens.routing.editor import Editor
from tui.screens.routing.table import open_routing
from tui.state.picker import Extra, Pick, Picker
from widgets.spans import Line, plain

_EFFORT = Extra("Reasoning effort for the current model…", "effort", "Change only the default effort.")
_TASKS = Extra("Configure auxiliary models…", "tasks", "The model and effort of each background task.")


class DefaultModelScreen(PickerScreen):
    """The app ends once a pick is saved. `report` is then told what the default is."""

    def __init__(self, report: Callable[[str], object]) -> None:
        self._report = report
        self._editor = Editor(self.app, tell=self._leave)
        request = picking.request_for(self._editor, self._editor.routing.lane("main"))
        super().__init__(Picker(self._editor.workspace.models, request._replace(first_rows=[_EFFORT, _TASKS])))

    def on_mount(self) -> None:
        self._editor.start(self._editor.load(), in_order=False)

    async def finish(self, pick: Pick) -> None:
        if pick.extra == _EFFORT.value:
            await open_effort(self.app, self.finish, self.picker.request)
        elif pick.extra == _TASKS.value:
            await open_routing(self.app)
        else:
            await picking.settle_main(self._editor, pick.choice, self._editor.save)

    def _leave(self, message: Line) -> None:
        self._report(f"{plain(message)} {self._editor.routing.lane('main').summary}")
        self.app.exit()
