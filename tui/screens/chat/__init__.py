"""The chat: its screen, and a module for each group of commands, loaded when one of them is first used."""
