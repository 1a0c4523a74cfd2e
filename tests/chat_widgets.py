"""The chat's three widgets in a bare app, with no Hermes behind them."""

from textual.app import App

from tui import themes
from widgets.composer import Composer
from widgets.status_bar import StatusBar
from widgets.transcript import Transcript


class Chat(App):
    BINDINGS = [("enter", "send"), ("escape", "note('escape')"), ("ctrl+d", "note('ctrl+d')")]

    def __init__(self, **composer):
        super().__init__()
        self.transcript = Transcript("hermes-dial", [("Ctrl+O", "pick a model"), ("F1", "help")])
        self.composer = Composer("Ask Hermes", **composer)
        self.status = StatusBar()
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self.theme = themes.DARK.name
        self.sent = []
        self.noted = []

    def compose(self):
        yield from (self.transcript, self.composer, self.status)

    def on_key(self, event):
        if event.is_printable:
            self.composer.insert_text(event.character)

    def action_send(self):
        if (text := self.composer.submit()) is not None:
            self.sent.append(text)

    def action_note(self, what):
        self.noted.append(what)


def lines(widget):
    """What the widget has on the screen."""
    return [strip.text.rstrip() for strip in widget.render_lines(widget.outer_size.region)]


def shown(widget):
    return "\n".join(lines(widget))
