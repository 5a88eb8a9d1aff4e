"""Where a command's words go. Under --json, standard output carries one object and nothing else."""

import json
import os
import shlex
import sys
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout, suppress
from io import TextIOWrapper
from pathlib import Path
from typing import Any


class Output:
    """One command's outcome. Its work runs inside a `with` block, and `deliver` or `fail` ends it.

    Attributes:
        as_json: Whether --json was given.
        command: The command as it was typed, without --json.
        resumable: The folder of a run that has begun, which a failure's message offers to resume.
    """

    def __init__(self, as_json: bool, command: str) -> None:
        self.as_json = as_json
        self.command = command
        self.resumable: Path | None = None
        self._value: Any = None
        self._show: Callable[[], None] = lambda: None
        self._stack = ExitStack()

    def __enter__(self) -> None:
        """While work goes on, whatever users' code or its workers print goes to standard error."""
        with suppress(OSError, ValueError):  # streams that are not files
            if sys.stdout.fileno() == 1:
                saved = os.dup(1)
                self._stack.callback(os.close, saved)
                self._stack.callback(os.dup2, saved, 1)
                os.dup2(2, 1)
        self._stack.enter_context(redirect_stdout(sys.stderr))

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def set(self, value: Any, show: Callable[[], None]) -> None:
        """The command's outcome as JSON, and the way to show it to a person."""
        self._value = value
        self._show = show

    def deliver(self) -> None:
        """Print what was `set`."""
        if self.as_json:
            from simstudy.files import to_json

            sys.stdout.write(to_json(self._value))
        else:
            if isinstance(sys.stdout, TextIOWrapper):
                sys.stdout.reconfigure(errors="replace")
            self._show()
        sys.stdout.flush()

    def fail(self, code: int, message: str) -> int:
        """Print why the command failed, and give back its exit code."""
        if self.resumable and code != 2:
            command = shlex.join(["simstudy", "resume", str(self.resumable)])
            message += f" Finished replications are stored. Continue with: {command}"
        print(f"simstudy: {message.strip()}", file=sys.stderr)
        if self.as_json:
            print(json.dumps({"error": message.strip(), "exit_code": code}))
        return code
