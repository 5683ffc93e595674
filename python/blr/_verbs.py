"""Runs one of the command's verbs on a model or a formula, and perhaps a table."""

import contextlib
import json
import re
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO, Any, cast

import pyarrow as pa

from . import _frames
from ._frames import Frame, Kind, Rows
from ._process import BlrError, binary, flags, run, running

# The flags that are about the command's own input and output, each with what takes its place.
_INSTEAD = {
    "output": "call save() on the model, or on the figure that plot() returns",
    "format": "convert or write the frame that is returned",
    "follow": "the command can follow a log; here, call Model.stream with each batch of new rows",
    "state": "call save() on the model",
    "save_every": "call save() on the model",
    "help": "see help(blr)",
}

_NAME = "the DataFrame"


def call(
    verb: str,
    arguments: Sequence[str],
    options: Mapping[str, object],
    data: Rows | list[str] | None = None,
    *,
    reader: str | None = None,
    before: bytes | None = None,
    **own: object,
) -> bytes:
    """Return a verb's output, given the caller's options and this package's own.

    reader is the path of the model, or the formula, that will read the data; by default the last argument.
    before is the file of a model that is to learn the data, and is empty for a new one.
    """
    for name in options.keys() & _INSTEAD.keys():
        raise TypeError(f"there is no option {name!r} in Python: {_INSTEAD[name]}")
    command = [binary(), *verb.split(), *flags(**options), *flags(**own)]
    if not isinstance(data, Rows):
        return run([*command, "--", *arguments, *(data or [])])
    wanted = None if data.is_small() else _wanted(verb, reader or arguments[-1], options, data)
    command += [f"--name={_NAME}", "--", *arguments, "-"]
    return run(command, lambda pipe: data.send(pipe, wanted), reword=lambda message: _located(message, data, before))


def _located(message: str, data: Rows, before: bytes | None) -> str:
    """Say where the caller finds a row or a column that a message names. blr counts rows from 1."""
    if any(f'there is no column "{name}"' in message for name in data.index_names()):
        return message + " (it is in the index, and reset_index() makes it a column)"

    def labelled(at: re.Match[str]) -> str:
        # A model remembers the row that decides its fit, which may be one of an earlier frame.
        if at["remembered"] and (before is None or json.dumps(at["place"]).encode() in before):
            return at[0]
        return f"{at[0]} ({data.label(int(at['row']) - 1)})"

    return re.sub(
        rf"(?:^(?:skipped )?|(?P<remembered>the fit, at ))(?P<place>{_NAME}, row (?P<row>\d+))", labelled, message
    )


def _wanted(verb: str, reader: str, options: Mapping[str, object], data: Rows) -> set[int] | None:
    """Return the places of the columns that a verb may read, or None for all."""
    if "columns" in options:
        return None
    # Several half-lives make several models, which read the same columns.
    spelt = flags(**({**options, "half_life": None} if verb == "score" else options))
    asking = [binary(), "python", "columns", *spelt, *flags(predict=verb == "predict"), "--", reader]
    try:
        read = {field["index"] for field in lines(run(asking, _frames.header(data.names)))}
    except BlrError:
        return None  # the verb itself judges the call, and may need less
    # An option may name a column for the verb's own use, as report_by does.
    named = {value.casefold() for value in options.values() if isinstance(value, str)}
    return read | {j for j, name in enumerate(data.names) if name.casefold() in named}


def predictions(
    verb: str, arguments: Sequence[str], options: Mapping[str, object], data: Rows | list[str], kind: Kind, **own: Any
) -> Frame:
    """Return a prediction for each of the rows in memory, or a file's rows with their predictions."""
    output = call(verb, arguments, options, data, format="arrow", bare=isinstance(data, Rows), **own)
    table = pa.ipc.open_stream(output).read_all()
    if isinstance(data, Rows):
        return data.beside(_frames.aligned(table, data.length), kind)
    return _frames.convert(table, kind)


@contextlib.contextmanager
def claimed(path: str) -> Iterator[Callable[[bytes], object]]:
    """Hold the command's lock on a model file, and yield what takes the model that is to replace it."""
    with running([binary(), "python", "claim", "--", path], subprocess.PIPE) as process:
        if not cast(IO[bytes], process.stdout).readline():
            raise EOFError
        try:
            yield cast(IO[bytes], process.stdin).write
        except BaseException:
            process.communicate()  # blr then removes the lock's file, which a kill would leave
            raise


def lines(output: bytes) -> list[Any]:
    """Read JSON Lines."""
    return [json.loads(line) for line in output.splitlines()]
