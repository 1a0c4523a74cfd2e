"""The chat's keys and slash commands. Any other slash command goes to the gateway."""

from __future__ import annotations

from tui.commands.command import Command

_SCOPES = "[--session|--once|--global]"


def _chat(function: str, help_: str, keys: str = "", slash: str = "", usage: str = "", hint: str = "") -> Command:
    """`function` is `module.name` in `tui.screens.chat`. It is given the chat and the words after the command."""
    return Command(function.partition(".")[2], "chat", help_, f"run('{function}')", keys, slash, usage, hint)


COMMANDS = (
    _chat("switching.model", "Pick provider, model and effort", "ctrl+o", "model", f"[NAME] [--provider P] [--reasoning LEVEL] {_SCOPES}", "pick a model"),
    _chat("switching.reasoning", "Pick the effort, or how reasoning shows", "ctrl+t", "reasoning", f"[LEVEL|default|show|hide|full] {_SCOPES}", "effort"),
    _chat("switching.next_effort", "Next effort level for this session", "shift+tab", "next-effort"),
    _chat("switching.back", "Back to the previous model and effort", "f2", "back", hint="previous model"),
    _chat("switching.use", "Switch to a favourite, as Alt+1…9 do", slash="use", usage="N"),
    *(Command(f"use_{n}", "chat", "", f"run('switching.use', '{n}')", f"alt+{n}") for n in range(1, 10)),
    _chat("switching.fast", "Fast mode, where the route has it", slash="fast", usage="[on|off]"),
    _chat("menus.routing", "Models and efforts of all tasks", "f3", "routing", "[TASK]", "routing"),
    _chat("menus.preset", "Apply a routing preset", slash="preset", usage="[NAME]"),
    _chat("menus.doctor", "Find silent failures", "f4", "doctor", hint="doctor"),
    _chat("menus.spend", "Tokens and cost per task", slash="spend"),
    _chat("writing.submit", "Send, or queue while Hermes is busy", "enter"),
    _chat("writing.queue", "Queue a prompt", slash="queue q", usage="TEXT"),
    _chat("writing.steer", "Tell the running turn something", "ctrl+s", "steer", "TEXT"),
    _chat("writing.interrupt", "Stop the turn, and take back what waits", "escape", "interrupt"),
    _chat("writing.cancel", "Clear the draft, else stop the turn; twice to quit", "ctrl+c"),
    _chat("writing.edit", "Write the draft in $EDITOR", "ctrl+g", "prompt editor compose"),
    _chat("writing.attach", "Attach an image or a file to the next prompt", slash="attach image", usage="[PATH]"),
    _chat("writing.paste_image", "Attach the image on the clipboard", "alt+v", "paste"),
    _chat("conversation.new", "New conversation, on the defaults", slash="new clear reset"),
    _chat("conversation.resume", "Find and resume a conversation", "ctrl+r", "sessions resume switch", "[ID|TITLE]", "conversations"),
    _chat("conversation.title", "Show or set the title", slash="title", usage="[TITLE]"),
    _chat("conversation.undo", "Take back the last turn", slash="undo"),
    _chat("conversation.retry", "Run the last prompt again", slash="retry"),
    _chat("conversation.compress", "Summarise the context to make room", slash="compress compact", usage="[FOCUS]"),
    _chat("conversation.branch", "Go on in a copy of this conversation", slash="branch fork", usage="[TITLE]"),
    _chat("conversation.usage", "Tokens used since this conversation was opened", slash="usage"),
    _chat("conversation.status", "Model, effort, conversation and gateway", slash="status"),
    _chat("conversation.copy", "Copy the last reply, or the Nth last", slash="copy", usage="[N]"),
    _chat("conversation.save", "Save the conversation to a file", slash="save"),
    _chat("conversation.yolo", "Run commands without approval, in this session", slash="yolo", usage="[on|off]"),
    _chat("forwarding.background", "Run a prompt beside this conversation", slash="background bg btw", usage="TEXT"),
    _chat("forwarding.agents", "Subagents and commands that are running", slash="agents tasks"),
    _chat("forwarding.stop", "End the commands that run in the background", slash="stop"),
    _chat("forwarding.reload", "Have Hermes read .env, skills and MCP servers again", slash="reload reload-mcp reload-skills"),
    _chat("forwarding.reconnect", "Try the gateway again", slash="reconnect"),
    _chat("viewing.details", "Unfold or fold reasoning and tool calls", "f5", "details verbose"),
    _chat("viewing.page_up", "Scroll up a page", "pageup"),
    _chat("viewing.page_down", "Scroll down a page", "pagedown"),
    _chat("viewing.line_up", "Scroll up a line", "shift+up"),
    _chat("viewing.line_down", "Scroll down a line", "shift+down"),
    _chat("viewing.first_message", "Scroll to the start", "ctrl+home", "history"),
    _chat("viewing.last_message", "Scroll to the end", "ctrl+end"),
    _chat("viewing.redraw", "Redraw the screen", "ctrl+l", "redraw"),
    _chat("menus.theme", "Choose a colour theme", slash="theme skin", usage="[NAME]"),
    _chat("menus.palette", "Search all commands", "ctrl+p", "palette"),
    _chat("menus.help", "Keys and commands", "f1", "help", hint="help"),
    _chat("writing.leave", "Quit, if the draft is empty", "ctrl+d"),
    Command("suspend", "app", "Suspend, back to the shell", "app.suspend_process", "ctrl+z"),
    Command("quit", "app", "Quit", "app.quit", "ctrl+q", "quit exit"),
)  # fmt: skip
