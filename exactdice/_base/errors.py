"""The errors that exactdice raises."""

_CONTEXT = 36  # characters shown on each side of a caret, so that the line fits 80 columns


class DiceError(Exception):
    """The base of every error that exactdice raises on purpose."""


class InputError(DiceError, ValueError):
    """An argument, option or file makes no sense."""


class NotationError(InputError):
    """The text is not dice notation, or has more than one reading.

    ``position`` is the index in ``text`` of the cause, if it has a place. Where it has two
    ``readings``, each is its meaning in words and the whole text respelled to have that one.
    """

    readings: tuple[tuple[str, str], ...] = ()

    def __init__(
        self, cause: str, text: str = "", position: int | None = None, hint: str = ""
    ) -> None:
        super().__init__(cause, text, position, hint)
        self.cause = cause
        self.text = text
        self.position = position
        self.hint = hint

    def __str__(self) -> str:
        lines = [self.cause]
        if self.position is not None:
            start, stop = max(0, self.position - _CONTEXT), self.position + _CONTEXT
            before = ("..." if start else "") + self.text[start : self.position]
            after = self.text[self.position : stop] + ("..." if stop < len(self.text) else "")
            lines += [printable(before + after), " " * len(before) + "^"]
        if self.hint:
            lines.append(self.hint)
        return "\n  ".join(lines)


class TooExpensive(DiceError):
    """The answer would take more time or memory than the budget allows.

    ``seconds`` and ``memory`` (bytes) are the estimates, and ``budget`` is a value of the
    ``budget`` argument that covers them. All three are None when a fixed limit was passed.
    """

    def __init__(
        self,
        message: str,
        seconds: float | None = None,
        memory: float | None = None,
        budget: str | None = None,
    ) -> None:
        super().__init__(message)
        self.seconds = seconds
        self.memory = memory
        self.budget = budget


class Unsupported(DiceError):
    """The question has no exact answer here."""


class CheckFailed(DiceError):
    """Two independent methods disagreed, so no answer is given."""


def printable(text: str) -> str:
    """Blank out line breaks and control characters, keeping every position."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else " " for character in text)


def excerpt(text: str, width: int = 60) -> str:
    """Fit a user's text on part of one line."""
    if len(text) > width:
        tail = min(12, width // 3)
        text = f"{text[: width - 3 - tail]}...{text[-tail:]}"
    return printable(text)
