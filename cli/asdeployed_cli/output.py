"""Writing to a terminal or a pipe. Names come from users' files and accounts, so none is taken for markup."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from threading import current_thread, main_thread
from typing import TextIO, TypeVar

from rich.console import Console, RenderableType
from rich.progress import track
from rich.table import Table
from rich.text import Text

from asdeployed.model.releases import Release

# In a pipe, a row is one line however long it is.
UNLIMITED = 100_000
PROGRESS_EVERY = 50
UNITS = (("d", 86400), ("h", 3600), ("m", 60), ("s", 1))
STYLES = {
    **dict.fromkeys(("deployed", "in_sync", "absorbed", "ok", "adopted", "protected", "undone"), "green"),
    **dict.fromkeys(
        (
            "deploying",
            "rolled_back",
            "unknown",
            "warning",
            "tag_moved",
            "skipped",
            "put_back",
            "conflict",
            "partial",
        ),
        "yellow",
    ),
    **dict.fromkeys(("failed", "at_risk", "reverted", "image_missing", "claimed_twice", "error"), "bold red"),
    **dict.fromkeys(("deleted", "superseded", "unmanaged", "note", "allowed"), "dim"),
    "ahead": "bold cyan",
    **dict.fromkeys(("behind", "differs", "unread"), "yellow"),
}

Cell = str | Text
T = TypeVar("T")


def printable(text: str) -> str:
    """One line, with nothing in it that a terminal would act on."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def line(*parts: Cell) -> Text:
    return Text.assemble(*(printable(part) if isinstance(part, str) else part for part in parts))


def coloured(word: str) -> Text:
    """A status, mark or level, in the colour of its meaning."""
    return Text(printable(word), STYLES.get(word, ""))


def several(cells: Iterable[Cell]) -> Text:
    """One above the other in a terminal. In a pipe, one field with no spaces."""
    return Text("\n" if _is_terminal() else ",").join(map(line, cells)) or Text("-")


def images(by_container: Mapping[str, str]) -> Text:
    """A terminal has no room for the registry or a whole digest."""
    short = re.compile(r"\A[^/]*\.[^/]*/|(?<=@sha256:[0-9a-f]{12})[0-9a-f]+")
    shown = {name: short.sub("", image) if _is_terminal() else image for name, image in by_container.items()}
    return several(f"{name}={shown[name]}" if len(shown) > 1 else shown[name] for name in sorted(shown))


def release(deployed: Release) -> Text:
    """Its images, under the version and the weights if it has those."""
    traffic = deployed.traffic
    if traffic is None:
        return images(deployed.images)
    shares = [f"version:{version}={100 * share:g}%" for version, share in sorted(traffic.weights.items())]
    return several(
        [f"version:{traffic.version}", *shares, *([images(deployed.images)] if deployed.images else [])]
    )


def code(text: str) -> str:
    """A Markdown code span that no text can end."""
    text = printable(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def age(seconds: float) -> str:
    unit, size = next((each for each in UNITS if seconds >= each[1]), UNITS[-1])
    return f"{max(0, int(seconds // size))}{unit}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def table(rows: Iterable[Sequence[Cell]], headings: Sequence[str] = (), *, folding: Set[int]) -> Table:
    """In a narrow terminal, the columns at `folding` take more lines. Nothing is cut off."""
    grid = Table(box=None, pad_edge=False, show_header=bool(headings))
    rows = list(rows)
    for index in range(len(headings or rows[0])):
        grid.add_column(
            Text(headings[index]) if headings else "", overflow="fold", no_wrap=index not in folding
        )
    for row in rows:
        grid.add_row(*map(line, row))
    return grid


def with_progress(
    steps: Iterable[T], description: str, total: int, every: int = PROGRESS_EVERY
) -> Iterator[T]:
    """On standard error: a bar in a terminal, and in a log a line now and then."""
    if current_thread() is not main_thread():
        # The one that waits for the others shows it.
        yield from steps
        return
    console = Console(stderr=True)
    if console.is_terminal:
        yield from track(steps, description, total, console=console, transient=True)
        return
    for done, step in enumerate(steps, 1):
        if done % every == 0:
            tell(f"{description}: {done} of {total}")
        yield step


def show(*items: RenderableType) -> None:
    _render(sys.stdout, items)


def tell(*items: RenderableType) -> None:
    """For what is not part of the result."""
    _render(sys.stderr, items)


def warn(message: str) -> None:
    tell(line(coloured("warning"), f": {message}"))


def show_json(**fields: object) -> None:
    write(json.dumps({"format": 1, **fields}, indent=2) + "\n")


def write(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except BrokenPipeError:
        # The reader has had enough, as `head` does. The exit code must still be the command's own.
        _discard(stream)
    except OSError as error:
        _discard(stream)
        if stream is not sys.stderr:
            raise OSError(error.errno, error.strerror, "standard output") from error


def _discard(stream: TextIO) -> None:
    """Python would try what is buffered again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def write_lines(text: str) -> None:
    """As they are to a pipe, which may lead to `patch`."""
    lines = (printable(each.expandtabs().removesuffix("\r")) for each in text.split("\n"))
    write("\n".join(lines) if _is_terminal() else text)


def _is_terminal() -> bool:
    return Console().is_terminal


def _render(stream: TextIO, items: Iterable[RenderableType]) -> None:
    console = Console(file=stream)
    if not console.is_terminal:
        console.width = UNLIMITED
    with console.capture() as captured:
        for item in items:
            is_text = isinstance(item, Cell)
            console.print(line(item) if isinstance(item, str) else item, soft_wrap=is_text)
    write("".join(f"{row.rstrip()}\n" for row in captured.get().splitlines()), stream)
