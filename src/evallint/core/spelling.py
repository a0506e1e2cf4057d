"""Finding the word that was meant, and putting words into a sentence."""

from collections.abc import Iterable
lazy from difflib import get_close_matches

_SEPARATORS = str.maketrans("", "", "_- ")
_LONGEST_WORD = 100
_MOST_SUGGESTIONS = 20


def fold(word: str) -> str:
    return word.casefold().translate(_SEPARATORS)


def nearest(word: str, choices: Iterable[str], *, likeness: float = 0.7) -> str | None:
    """The choice that `word` most probably stands for, if any is close."""
    if len(word) > _LONGEST_WORD:
        return None
    typed = fold(word)
    folded = {fold(choice): choice for choice in sorted(choices, reverse=True)}
    if typed in folded:
        return folded[typed]
    close = get_close_matches(typed, folded, n=1, cutoff=likeness)
    return folded[close[0]] if close else None


def did_you_mean(word: object, choices: Iterable[str]) -> str:
    """A question to use as help, or nothing when no choice is close."""
    if not isinstance(word, str):
        return ""
    known = list(choices)
    # `length` for `len`, or `holm` for `Holm-Bonferroni`.
    stems = (c for c in sorted(known) if min(len(c), len(word)) > 2 and _shares_stem(fold(c), fold(word)))
    meant = nearest(word, known) or next(stems, None)
    return f"did you mean '{meant}'?" if meant is not None else ""


def _shares_stem(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


def listing(words: Iterable[str], conjunction: str = "and", *, most: int = 8) -> str:
    """`a, b and c`, cut short where it would be too long to read."""
    items = list(words)
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 file`, `2 files`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


class Suggester:
    """`did_you_mean` for many words. Each costs a pass over the choices, so only the first few get one."""

    def __init__(self, choices: Iterable[str]) -> None:
        self.choices = list(choices)
        self._given: dict[str, str] = {}

    def __call__(self, word: str) -> str:
        if word not in self._given and len(self._given) < _MOST_SUGGESTIONS:
            self._given[word] = did_you_mean(word, self.choices)
        return self._given.get(word, "")
