"""One conversation: its turns, its model and effort, and its recovery."""
