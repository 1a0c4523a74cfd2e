"""The keys of the doctor and spend screens."""

from tui.commands.command import Command

COMMANDS = (
    Command("doctor.test", "doctor", "Test every route, or stop the test", "test", "ctrl+r", hint="test live"),
    Command("doctor.fix", "doctor", "Apply every fix, after a diff", "fix", "ctrl+f", hint="fix all"),
    Command("spend.period", "spend", "A day, a week, a month or a year", "period", "tab", hint="period"),
)
