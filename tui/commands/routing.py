"""The keys of the routing screens, beside those that every list has."""

from tui.commands.command import Command

COMMANDS = (
    Command("routing.effort", "routing", "Change only the row's effort", "effort", "ctrl+t"),
    Command("routing.settings", "routing", "Timeout, endpoint and the row's other settings", "settings", "ctrl+e"),
    Command("routing.clear", "routing", "Put the row back to its default, or remove it", "clear", "ctrl+d"),
    Command("routing.up", "routing", "Move a fallback up", "move(-1)", "shift+up"),
    Command("routing.down", "routing", "Move a fallback down", "move(1)", "shift+down"),
    Command("routing.test", "routing", "Test the row with one tiny request", "test", "ctrl+r"),
    Command("routing.try", "routing", "Pick a model, and test it before saving", "try", "ctrl+y"),
    Command("routing.presets", "routing", "Presets", "presets", "ctrl+s"),
)
