"""Runs blr, never through a shell, and turns its failures into exceptions."""

import contextlib
import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, cast

from pyspark import SparkFiles, TaskContext


class BlrError(Exception):
    """blr refused the call or the data, or could not be run."""


def flags(**options: object) -> list[str]:
    """Spell options as blr's flags. None and False leave a flag out, and a list repeats it."""
    return [
        f"--{name.replace('_', '-')}={item}"
        for name, value in options.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None and item is not False
    ]


def run(command: Sequence[str], stdin: bytes = b"") -> bytes:
    """Return what a command writes. What it says beside that becomes a warning."""
    with _start(command, subprocess.PIPE) as process:
        output, messages = process.communicate(stdin)
    _check(process, messages)
    if messages:
        warnings.warn(messages.decode(errors="replace").strip(), stacklevel=2)
    return output


@contextlib.contextmanager
def pipes(command: Sequence[str], cores: int) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yield a command's input and output, and end only once it has succeeded.

    The block raises EOFError or BrokenPipeError if the command ends early; the caller gets the command's reason.
    """
    env = {**os.environ, "GOMAXPROCS": str(cores)}
    with tempfile.TemporaryFile() as messages:  # a pipe could fill, and stall blr
        process = _start(command, messages, env)
        stdin, stdout = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        try:
            yield stdin, stdout
            stdin.close()
            process.wait()
        except (BrokenPipeError, EOFError):
            # Spark's own input may raise these too. blr then ends well, and they stand.
            process.stdin = None
            _close(stdin)
            process.communicate()
            messages.seek(0)
            _check(process, messages.read())
            raise
        finally:
            process.kill()
            process.wait()
            _close(stdin)
            stdout.close()
        messages.seek(0)
        _check(process, messages.read())


@contextlib.contextmanager
def files(*models: bytes) -> Iterator[list[str]]:
    """Yield the paths of private, temporary copies of some models."""
    # Spark may kill a task outright, and clears up only its own folders.
    parent = SparkFiles.getRootDirectory() if TaskContext.get() else None
    with tempfile.TemporaryDirectory(prefix="blr-", dir=parent) as folder:
        paths = [Path(folder, f"{i}.blr") for i in range(len(models))]
        for path, model in zip(paths, models, strict=True):
            path.write_bytes(model)
        yield [str(path) for path in paths]


def _start(
    command: Sequence[str], messages: int | IO[bytes], env: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=messages, env=env)
    except OSError as error:
        raise BlrError(
            f"cannot run {command[0]}: {error.strerror}; "
            "if the executors are of another platform than the driver, name their build in BLR_EXECUTOR_BINARY"
        ) from error


def _close(pipe: IO[bytes]) -> None:
    with contextlib.suppress(BrokenPipeError):
        pipe.close()


def _check(process: subprocess.Popen[bytes], messages: bytes) -> None:
    if process.returncode != 0:
        # Reports of skipped rows may come before the failure.
        failure = ("\n" + messages.decode(errors="replace")).rpartition("\nblr: ")[2].strip()
        raise BlrError(failure or f"blr ended with status {process.returncode} and no message")
