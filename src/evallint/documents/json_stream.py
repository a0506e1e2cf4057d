"""JSON that is too large to hold, read one value at a time.

The streaming libraries refuse the bare NaN that Python's frameworks write, so this drives `json`.
"""

import codecs
import json
from collections.abc import Iterable, Iterator
from json.decoder import WHITESPACE  # type: ignore[attr-defined]
from typing import Any

MAX_VALUE_CHARACTERS = 100_000_000
_decode = json.JSONDecoder().raw_decode
_LONGEST_TOKEN = 12


class JsonStream:
    """Its methods raise ValueError for text that is not JSON, or that is past a limit."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = codecs.iterdecode(chunks, "utf-8-sig")
        self._text, self._at = "", 0
        self._line, self._counted_to = 1, 0

    def line(self) -> int:
        """The line on which the next value starts."""
        self.peek()
        return self._line_at(self._at)

    def peek(self) -> str:
        """The next character that is not white space. Empty at the end."""
        while (at := WHITESPACE.match(self._text, self._at).end()) == len(self._text):
            self._at = at
            if not self._read_more():
                return ""
        self._at = at
        return self._text[self._at]

    def value(self) -> Any:
        return self._value()[0]

    def text(self) -> str:
        """The next value as it is written."""
        start = self._value()[1]
        return self._text[start : self._at]

    def __iter__(self) -> Iterator[str]:
        """The keys of the object that comes next. The caller takes each one's value."""
        for _ in self._entries("{", "}"):
            if self.peek() != '"':
                raise self._error("expected a key", self._at)
            key = self.value()
            self._take(":")
            yield key

    def items(self) -> Iterator[Any]:
        return (self.value() for _ in self._entries("[", "]"))

    def end(self) -> None:
        if self.peek():
            raise self._error("extra data", self._at)

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._at += 1
                yield
        self._take(closing)

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._error(f"expected '{mark}'" if self.peek() else "the text ends early", self._at)
        self._at += 1

    def _value(self) -> tuple[Any, int]:
        self.peek()
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except RecursionError:
                raise self._error("the nesting is too deep", self._at) from None
            except json.JSONDecodeError as error:
                if error.pos < len(self._text) - _LONGEST_TOKEN and not error.msg.startswith("Unterminated"):
                    raise self._error(error.msg.removesuffix(" at"), error.pos) from None
                if not self._read_more():
                    raise self._error("the text ends early", len(self._text)) from None
            else:
                # A number may go on in the next chunk.
                if end < len(self._text) - _LONGEST_TOKEN or not self._read_more():
                    start, self._at = self._at, end
                    return value, start

    def _read_more(self) -> bool:
        """What is held doubles, so a long value is not parsed again for each chunk."""
        held = len(self._text) - self._at
        if held > MAX_VALUE_CHARACTERS:
            raise self._error(f"one value is larger than {MAX_VALUE_CHARACTERS // 10**6} MB", self._at)
        more, size = [], 0
        for chunk in self._chunks:
            more.append(chunk)
            if (size := size + len(chunk)) > min(held, MAX_VALUE_CHARACTERS - held):
                break
        if more:
            self._line_at(self._at)
            self._text = "".join([self._text[self._at :], *more])
            self._at = self._counted_to = 0
        return bool(more)

    def _line_at(self, offset: int) -> int:
        self._line += self._text.count("\n", self._counted_to, offset)
        self._counted_to = offset
        return self._line

    def _error(self, reason: str, offset: int) -> ValueError:
        return ValueError(f"{reason[:1].lower()}{reason[1:]} at line {self._line_at(offset):,}")
