"""Fuzzy search that ranks like fzf, except that a literal match always beats scattered letters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from frizbee import Haystacks, Match, Matcher, Pattern

# People type version numbers loosely: `opus48`, `4.8` and `4-8` all mean `opus-4.8`.
_SEPARATORS = str.maketrans("", "", "-._")


class Matches:
    """Positions of the texts that match, best first. Only as many as are looked at get ranked."""

    def __init__(self, count: int, ranking: Iterator[int], *, literal: bool) -> None:
        self.literal = literal
        """Whether the best match holds every word of the query unbroken."""
        self._count = count
        self._ranking = ranking
        self._ranked: list[int] = []

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, rank: int) -> int:
        self._ranked.extend(islice(self._ranking, max(0, rank + 1 - len(self._ranked))))
        return self._ranked[rank]


class Index:
    """Texts prepared for many searches. Equal matches keep their order, unless `shortest_first`."""

    def __init__(self, texts: Sequence[str], *, shortest_first: bool = False) -> None:
        self._order: Sequence[int] = range(len(texts))
        if shortest_first:
            name_lengths = [len(text) - text.rfind("/") for text in texts]
            self._order = sorted(self._order, key=name_lengths.__getitem__)
        encodable = [texts[position].encode(errors="replace").decode() for position in self._order]
        self._texts = Haystacks(encodable)
        self._squeezed = Haystacks([text.replace("-", "").replace(".", "").replace("_", "") for text in encodable])

    def search(self, query: str) -> Matches:
        """Every text that holds each word's letters in order: as typed, then unbroken, then scattered."""
        words = query.split()
        squeezed = [word.translate(_SEPARATORS) or word for word in words]
        everything = _matcher(squeezed, literal=False).match_list(self._texts)
        as_typed = _matcher(words, literal=True).match_list(self._texts)

        @lru_cache(1)
        def unbroken() -> set[int]:
            return {match.index for match in _matcher(squeezed, literal=True).match_list(self._squeezed)}

        def ranking() -> Iterator[Match]:
            yield from as_typed
            seen = {match.index for match in as_typed}
            rest = [match for match in everything if match.index not in seen]
            yield from sorted(rest, key=lambda match: match.index not in unbroken())

        positions = (self._order[match.index] for match in ranking())
        return Matches(len(everything), positions, literal=bool(as_typed or unbroken()))


def matched_runs(query: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the stretches of `text` to highlight start and end. Words that it does not hold are passed over."""
    lowered = text.lower()
    for word in query.lower().replace("/", " ").split():
        if (start := lowered.find(word)) >= 0:
            yield start, start + len(word)
        elif match := _word_matcher(word).match_one_indices(text, 0):
            encoded = text.encode()  # frizbee counts UTF-8 bytes
            letters = {len(encoded[:offset].decode(errors="ignore")) for offset in match.indices}
            starts = sorted(letter for letter in letters if letter - 1 not in letters)
            yield from zip(starts, sorted(letter + 1 for letter in letters if letter + 1 not in letters), strict=True)


def _matcher(words: Sequence[str], *, literal: bool) -> Matcher:
    # One Pattern per word, because frizbee's own query syntax reads ! ^ $ ' as operators.
    patterns = [Pattern(word) for word in words]
    return Matcher.from_patterns(patterns, casing="ignore", matching="substring" if literal else "fuzzy")


@lru_cache(16)
def _word_matcher(word: str) -> Matcher:
    return _matcher([word.translate(_SEPARATORS) or word], literal=False)
