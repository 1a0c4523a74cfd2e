"""The keys of every list, and those that the picker adds. No letter is a command: letters always search."""

from tui.commands.command import Command

COMMANDS = (
    Command("list.accept", "list", "Choose the row under the cursor", "accept", "enter"),
    Command("list.back", "list", "Clear the search, then go back", "back", "escape"),
    Command("list.close", "list", "Close", "close", "ctrl+c"),
    Command("list.up", "list", "Previous row", "step(-1)", "up,ctrl+p"),
    Command("list.down", "list", "Next row", "step(1)", "down,ctrl+n"),
    Command("list.page_up", "list", "Previous page", "turn_page(-1)", "pageup"),
    Command("list.page_down", "list", "Next page", "turn_page(1)", "pagedown"),
    Command("list.first", "list", "First row", "end(-1)", "home"),
    Command("list.last", "list", "Last row", "end(1)", "end"),
    Command("list.erase", "list", "Erase a letter", "erase", "backspace"),
    Command("list.erase_word", "list", "Erase a word", "erase_word", "ctrl+w,alt+backspace"),
    Command("list.erase_all", "list", "Erase the search", "erase_all", "ctrl+u"),
    Command("picker.scope", "picker", "Next scope: session, once, global", "next_scope(1)", "tab"),
    Command("picker.scope_back", "picker", "Previous scope", "next_scope(-1)", "shift+tab"),
    Command("picker.global", "picker", "Global scope on or off", "toggle_global", "ctrl+g"),
    Command("picker.favourite", "picker", "Add or remove a favourite", "favourite", "ctrl+f"),
    Command("picker.favourite_up", "picker", "Move a favourite up", "move_favourite(-1)", "shift+up"),
    Command("picker.favourite_down", "picker", "Move a favourite down", "move_favourite(1)", "shift+down"),
    Command("picker.refresh", "picker", "Ask every provider again", "ask_again", "ctrl+r"),
    Command("picker.disconnect", "picker", "Disconnect a provider", "disconnect", "ctrl+d"),
)
