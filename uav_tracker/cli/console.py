"""Progress bars and messages, on standard error, and tables."""

import logging
import sys
from collections.abc import Mapping, Sequence

from rich import progress
from rich.console import Console


class _MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up for each message: while a bar is shown, rich's stand-in prints above it.
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def show_messages() -> None:
    logger = logging.getLogger("uav_tracker")
    logger.handlers = [_MessageHandler()]
    logger.setLevel(logging.INFO)


def progress_bars() -> progress.Progress:
    console = Console(stderr=True)
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        refresh_per_second=4,
        disable=not console.is_terminal,
    )


def text_table(rows: Sequence[Mapping[str, object]]) -> str:
    """A Markdown table that also reads well in a terminal."""
    cells = [
        [f"{value:.1f}" if isinstance(value, float) else str(value) for value in row.values()]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(rows[0], *cells, strict=True)]
    lines = [list(rows[0]), ["-" * width for width in widths], *cells]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
