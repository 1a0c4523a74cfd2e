"""Two small screens that ask the user something. Each closes with the answer, or with None on Esc."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar

from gateway_client.errors import DialError
from tui.screens.list_screen import ListScreen
from widgets.filter_list import Page
from widgets.listing import Listing, Row, Section
from widgets.spans import Line, Span, Tone

T = TypeVar("T")

_LONGEST_ANSWER = 16_384
_DIFF_TONES: dict[str, Tone] = {"+": "good", "-": "bad", "@": "muted"}


class Question(ListScreen[str], Generic[T]):
    """A few answers, given as label and value, under a body of text. The cursor starts on `default`, or the first."""

    def __init__(self, title: str, body: Sequence[Line], answers: Mapping[str, T], default: str = "") -> None:
        super().__init__(Listing([Section("", list(answers), lambda label: Row([label]))]))
        self.listing.select(default)
        self._heading, self._body, self._answers = title, body, answers

    def page(self) -> Page:
        hints = [("Enter", "choose"), ("Esc", "cancel")] if self._answers else [("Esc", "close")]
        return Page(self._heading, self.listing, prompt=None, body=self._body, empty="", hints=hints)

    async def choose(self, item: str) -> None:
        await self.app.close(self._answers[item])


class TextPrompt(ListScreen[str]):
    """One line of text. `check` raises a `DialError` to refuse it; the user then sees why, and can correct it.

    Spaces round the text are dropped, unless it must be `exact`, as a password must.
    """

    def __init__(
        self,
        title: str,
        body: Sequence[Line] = (),
        *,
        prompt: str = "> ",
        text: str = "",
        masked: bool = False,
        exact: bool = False,
        check: Callable[[str], object] = lambda _: None,
    ) -> None:
        super().__init__(Listing())
        self.listing.query = text
        self._heading, self._body, self._prompt, self._masked, self._check = title, body, prompt, masked, check
        self._exact, self._refusal = exact, ""

    def page(self) -> Page:
        return Page(
            self._heading,
            self.listing,
            prompt=self._prompt,
            masked=self._masked,
            body=[Span(self._refusal, "bad"), *self._body] if self._refusal else self._body,
            empty="",
            hints=[("Enter", "accept"), ("Esc", "cancel"), ("Ctrl+U", "clear")],
        )

    def search(self, query: str) -> None:
        if len(query) > _LONGEST_ANSWER:
            self._refusal = f"That is too long: at most {_LONGEST_ANSWER:,} characters fit here."
        else:
            self.listing.query, self._refusal = query, ""
        self.redraw()

    async def action_accept(self) -> None:
        text = self.listing.query if self._exact else self.listing.query.strip()
        try:
            self._check(text)
        except DialError as error:
            self._refusal = str(error)
            self.redraw()
        else:
            await self.app.close(text)

    async def action_back(self) -> None:
        await self.action_close()


def diff_lines(diff: str) -> list[Line]:
    """A unified diff as the body of a question."""
    return [Span(line, _DIFF_TONES.get(line[:1], "plain")) for line in diff.splitlines()]
