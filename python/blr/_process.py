"""Runs the blr binary, never through a shell, and turns what it says into exceptions and warnings.

blr_spark has this file too, by a link, and ships it to executors. So it imports only the standard library.
"""

import contextlib
import csv
import datetime
import importlib.util
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import FrameType
from typing import IO, cast


class BlrError(Exception):
    """blr refused the call or the data, or could not be run."""


class BlrWarning(UserWarning):
    """What blr says beside a result, such as which rows it left out."""


def binary() -> str:
    """Return the path of the binary: BLR_BINARY, or else the one in the blr wheel, or else the one on PATH."""
    if named := os.environ.get("BLR_BINARY"):
        if path := shutil.which(named):
            return path
        raise BlrError(f"BLR_BINARY is {named!r}, which is not a program that can be run")
    package = importlib.util.find_spec("blr")
    for folder in (package and package.submodule_search_locations) or []:
        if (carried := Path(folder, "bin", "blr.exe" if os.name == "nt" else "blr")).is_file():
            return str(carried)
    if path := shutil.which("blr"):
        return path
    raise BlrError(
        f"{__package__} needs the blr binary, which is not on PATH; "
        "build it with 'CGO_ENABLED=0 go build ./cmd/blr' and put it there, or give its path in BLR_BINARY"
    )


# The flags that take a list by being repeated, since an item may have commas of its own. The others split at commas.
_REPEATED = {"formula", "group", "hold", "prior", "show"}

# The flags that name one column, where other libraries take its values.
_COLUMNS = {"cluster", "id", "time", "weights"}


def flags(**options: object) -> list[str]:
    """Spell options as blr's flags. None leaves one out, and a mapping gives KEY=VALUE for each entry."""
    spelt = []
    for name, value in options.items():
        if name in _COLUMNS and isinstance(value, Iterable) and not isinstance(value, str):
            raise TypeError(f"{name} takes the name of a column, so make those values a column of the data")
        if isinstance(value, Mapping):
            texts = [f"{key}={_text(item)}" for key, item in value.items()]
        elif isinstance(value, Iterable) and not isinstance(value, str):
            texts = [_text(item) for item in value]
            texts = texts if name in _REPEATED or not texts else [_joined(texts)]
        else:
            texts = [] if value is None else [_text(value)]
        spelt += [f"--{name.replace('_', '-')}={text}" for text in texts]
    return spelt


def _text(value: object) -> str:
    if type(value).__name__ in ("bool", "bool_"):  # NumPy's too; a switch takes the names of the levels
        return str(value).upper()
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():f}".rstrip("0").rstrip(".") + "s"
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:  # a count may be written 1e4
        return str(int(value))
    if isinstance(value, list | tuple):  # the key of a group
        return _joined([_text(item) for item in value])
    return "none" if value is None else str(value)


def _joined(texts: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(texts)
    return line.getvalue().removesuffix("\r\n")


def run(
    command: Sequence[str],
    stdin: bytes | Callable[[IO[bytes]], None] = b"",
    hint: str = "",
    reword: Callable[[str], str] = str,
) -> bytes:
    """Return what a command writes, given its input or a function that writes that."""
    with tempfile.TemporaryFile() as output:  # a pipe would fill while the input is still being written
        with running(command, output, hint=hint, reword=reword) as process:
            pipe = cast(IO[bytes], process.stdin)
            stdin(pipe) if callable(stdin) else pipe.write(stdin)
        output.seek(0)
        return output.read()


@contextlib.contextmanager
def running(
    command: Sequence[str],
    output: int | IO[bytes],
    *,
    env: Mapping[str, str] | None = None,
    quiet: bool = False,
    hint: str = "",
    reword: Callable[[str], str] = str,
) -> Iterator["subprocess.Popen[bytes]"]:
    """Yield a command's process, and end only once it has succeeded. However the block ends, no process is left.

    The block may raise EOFError or BrokenPipeError if the command ends early; the caller gets the command's reason.
    What a command says beside its result becomes a warning, unless quiet. The hint follows a failure to start it.
    Each message passes through reword.
    """
    with tempfile.TemporaryFile() as messages:  # a pipe could fill, and stall blr
        try:
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=messages, env=env)
        except OSError as error:
            raise BlrError(f"cannot run {command[0]}: {error.strerror}{hint}") from error
        stdin = cast(IO[bytes], process.stdin)
        try:
            _widen(stdin)
            yield process
            stdin.close()
            process.wait()
        except (EOFError, OSError):  # Windows has a plain OSError for a broken pipe
            # The source of the rows may raise these too. blr then ends well, and they stand.
            process.stdin = None
            _close(stdin)
            process.communicate()
            _check(process, messages, reword)
            raise
        finally:
            process.kill()
            process.wait()
            _close(stdin)
            _close(process.stdout)
        notes = [note for note in _check(process, messages, reword) if not _RECAP.match(note)]
        if notes and not quiet:
            _warn("\n".join(note.removeprefix("warning: ") for note in notes))


@contextlib.contextmanager
def files(*models: bytes, parent: str | None = None) -> Iterator[list[str]]:
    """Yield the paths of private, temporary copies of some models. An error speaks of the models, not the paths."""
    with tempfile.TemporaryDirectory(prefix="blr-", dir=parent) as folder:
        paths = [os.path.join(folder, f"{i}.blr") for i in range(len(models))]
        for path, model in zip(paths, models, strict=True):
            Path(path).write_bytes(model)
        try:
            yield paths
        except BlrError as error:
            for i, path in enumerate(paths):
                error.args = (str(error).replace(path, f"model {i + 1}" if len(paths) > 1 else "the model"),)
            raise


def _widen(pipe: IO[bytes]) -> None:
    """Let a pipe hold a batch of rows, so that its two ends work side by side. It works as it is, too."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)


def _close(pipe: IO[bytes] | None) -> None:
    with contextlib.suppress(OSError):
        if pipe:
            pipe.close()


def _check(process: "subprocess.Popen[bytes]", messages: IO[bytes], reword: Callable[[str], str]) -> list[str]:
    """Return what a process that has ended said, or raise the last of that if it failed."""
    messages.seek(0)
    texts = re.split(r"(?m)^blr: ", messages.read().decode(errors="replace"))
    said = [reword(_respelt(text)) for text in texts if text]
    if process.returncode == 0:
        return said
    if said and process.returncode in (1, 2):  # otherwise it was killed, and its last words are not the reason
        raise BlrError(said[-1])
    raise BlrError(f"blr ended with status {process.returncode} and no message")


# What the command says only to sum up a result for a person. It is no cause for a warning.
_RECAP = re.compile(r"(in all, )?rows scored: |half-life \S+ has the best log score")

# A flag in a message, with its value if one follows; or else quoted text, which is the user's own.
_MENTION = re.compile(
    r'"(?:\\.|[^"\\\n])*"|`[^`\n]*`|(?<![^\s(])--(?P<name>[a-z][a-z0-9-]*)'
    r"(?: (?P<value>auto|ard|flat|mean|response|robust|binomial|poisson|negative-binomial|student"
    r"|[dmy]{3}|windows-1252)\b| (?P<number>\d+(?:\.\d+)?)\b)?"
)
_SWITCHES = {
    *("adapt", "all_new", "backslash_quotes", "each_level", "keep_na", "keep_totals"),
    *("each_pair", "learn", "lower_is_better", "skip_bad", "surprise", "textbook"),
}


def _respelt(message: str) -> str:
    """Name the flags in a message as keywords: skip_bad=True, prior='auto' or time=."""

    def keyword(mention: re.Match[str]) -> str:
        if not mention["name"]:
            return mention[0]
        name = mention["name"].replace("-", "_")
        value = repr(mention["value"]) if mention["value"] else mention["number"]
        return f"{name}={value or ('True' if name in _SWITCHES else '')}"

    message = re.sub(r"\nSee 'blr .*--help'\.", "", message.strip())
    message = re.sub(r'^invalid argument (".*") for "(?:-., )?(--[a-z0-9-]+)" flag', r"\2\1", message)
    return _MENTION.sub(keyword, re.sub(r"^unknown flag:", "there is no option", message))


def _warn(note: str) -> None:
    """Warn at the line that called into this package."""
    frame: FrameType | None = sys._getframe()
    depth = 1
    while frame and (frame.f_globals.get("__package__") == __package__ or frame.f_globals is vars(contextlib)):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(note, BlrWarning, stacklevel=depth)
