"""The chat's keys and slash commands. Any other slash command goes to the gateway."""

from __future__ import annotations

from tui.commands.command import Command

_SCOPES = "[--session|--once|--global]"


def _chat(id_: str, help_: str, keys: str = "", slash: str = "", usage: str = "", hint: str = "") -> Command:
    return Command(id_, "chat", help_, id_, keys, slash, usage, hint)


COMMANDS = (
    _chat("model", "Pick provider, model and effort", "ctrl+o", "model", f"[NAME] [--provider P] [--reasoning LEVEL] {_SCOPES}", "pick a model"),
    _chat("reasoning", "Pick the effort, or how reasoning shows", "ctrl+t", "reasoning", f"[LEVEL|default|show|hide|full] {_SCOPES}", "effort"),
    _chat("next_effort", "Next effort level for this session", "shift+tab", "next-effort"),
    _chat("back", "Back to the previous model and effort", "f2", "back", hint="previous model"),
    _chat("use", "Switch to a favourite", slash="use", usage="N"),
    *(Command(f"use_{n}", "chat", f"Favourite {n}", f"use('{n}')", f"alt+{n}") for n in range(1, 10)),
    _chat("fast", "Fast mode, where the route has it", slash="fast", usage="[on|off]"),
    _chat("routing", "Models and efforts of all tasks", "f3", "routing", "[TASK]", "routing"),
    _chat("preset", "Apply a routing preset", slash="preset", usage="NAME"),
    _chat("doctor", "Find silent failures", "f4", "doctor", hint="doctor"),
    _chat("spend", "Tokens and cost per task", slash="spend"),
    _chat("submit", "Send, or queue while Hermes is busy", "enter"),
    _chat("steer", "Tell the running turn something", "ctrl+s", "steer", "TEXT"),
    _chat("interrupt", "Stop the turn, and take back what waits", "escape", "interrupt"),
    _chat("cancel", "Clear the draft, else stop the turn; twice to quit", "ctrl+c"),
    _chat("edit", "Write the draft in $EDITOR", "ctrl+g", "prompt editor"),
    _chat("attach", "Attach an image or a file to the next prompt", slash="attach image", usage="[PATH]"),
    _chat("new", "New conversation, on the defaults", slash="new clear reset"),
    _chat("resume", "Find and resume a conversation", "ctrl+r", "sessions resume switch", "[ID|TITLE]", "conversations"),
    _chat("title", "Show or set the title", slash="title", usage="[TITLE]"),
    _chat("undo", "Take back the last turn", slash="undo"),
    _chat("retry", "Run the last prompt again", slash="retry"),
    _chat("compress", "Summarise the context to make room", slash="compress compact", usage="[FOCUS]"),
    _chat("branch", "Go on in a copy of this conversation", slash="branch fork", usage="[TITLE]"),
    _chat("usage", "Tokens used in this conversation", slash="usage"),
    _chat("status", "Model, effort, conversation and gateway", slash="status"),
    _chat("copy", "Copy the last reply", slash="copy", usage="[N]"),
    _chat("yolo", "Run commands without approval, in this session", slash="yolo", usage="[on|off]"),
    _chat("reconnect", "Try the gateway again", slash="reconnect"),
    _chat("details", "Unfold or fold reasoning and tool calls", "f5", "details"),
    Command("page_up", "chat", "Scroll up a page", "scroll_pages(-1)", "pageup"),
    Command("page_down", "chat", "Scroll down a page", "scroll_pages(1)", "pagedown"),
    Command("line_up", "chat", "Scroll up a line", "scroll_rows(-1)", "shift+up"),
    Command("line_down", "chat", "Scroll down a line", "scroll_rows(1)", "shift+down"),
    _chat("first_message", "Scroll to the start", "ctrl+home"),
    _chat("last_message", "Scroll to the end", "ctrl+end"),
    _chat("redraw", "Redraw the screen", "ctrl+l", "redraw"),
    _chat("theme", "Choose a colour theme", slash="theme skin", usage="[NAME]"),
    _chat("palette", "Search all commands", "ctrl+p", "commands"),
    _chat("help", "Keys and commands", "f1", "help", hint="help"),
    _chat("leave", "Quit, if the draft is empty", "ctrl+d"),
    Command("suspend", "app", "Suspend, back to the shell", "app.suspend_process", "ctrl+z"),
    Command("quit", "app", "Quit", "app.quit", "ctrl+q", "quit exit"),
)  # fmt: skip
