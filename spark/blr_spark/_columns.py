"""Picks the columns of a DataFrame that a model reads, and sends them to blr as Arrow.

Their kinds come from Spark's schema and never from the values, so that all partitions agree.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sf

from ._process import BlrError, binary, files, flags, run

STRINGS = (types.StringType, types.CharType, types.VarcharType)
READABLE = (
    *STRINGS,
    types.NumericType,
    types.BooleanType,
    types.DateType,
    types.TimestampType,
    types.TimestampNTZType,
    types.DayTimeIntervalType,
    types.NullType,
)

# Strings that are more likely a measurement left uncast than a label. Digits alone are a code, as they are to blr.
MEASUREMENT = r"^\s*([-+]?(\d*[.,]\d+([eE][-+]?\d+)?|\d+[eE][-+]\d+)\s*$|-\d+\s*$|\d{4}-\d\d-\d\d([T ]\d\d:|\s*$))"


class Field(NamedTuple):
    """A column that a model reads."""

    name: str
    kind: str  # "number", "text" or "time"; "unknown" if the formula leaves that to the data

    def column(self) -> Column:
        return sf.col(_quoted(self.name))


def header(names: Sequence[str]) -> bytes:
    """Return a table with the given columns and no rows."""
    sink = pa.BufferOutputStream()
    pa.ipc.new_stream(sink, pa.schema([(name, pa.null()) for name in names])).close()
    return bytes(sink.getvalue())


def needed(df: DataFrame, model: bytes, *, predict: bool) -> list[Field]:
    """Ask blr which columns the model reads, and check that their types will do."""
    with files(model) as paths:
        lines = run(
            [binary(), "spark", "columns", *paths, *flags(predict=predict, name="the DataFrame")], header(df.columns)
        )
    kinds = {entry["index"]: entry["kind"] for entry in map(json.loads, lines.splitlines())}
    fields = []
    for index, kind in sorted(kinds.items()):
        name, held = df.schema[index].name, df.schema[index].dataType
        if not isinstance(held, READABLE):
            raise BlrError(
                f"column {name!r} is of type {held.simpleString()}, not numbers, text or times; "
                "select its parts as columns, or leave it out of the formula"
            )
        if isinstance(held, STRINGS) and kind in ("number", "time"):
            target = "double" if kind == "number" else "timestamp"
            raise BlrError(f"column {name!r} holds strings, where the model needs {kind}s; cast it to {target}")
        fields.append(Field(name, kind))
    return fields


def send(fields: Sequence[Field], batches: Iterable[Sequence[pa.Array]], pipe: IO[bytes]) -> Iterator[int]:
    """Write batches to a pipe as one Arrow stream, and yield each one's length once it has left."""
    names, stream = [field.name for field in fields], None
    for arrays in batches:
        batch = pa.record_batch([_declared(*pair) for pair in zip(fields, arrays, strict=True)], names)
        stream = stream or pa.ipc.new_stream(pipe, batch.schema)
        stream.write_batch(batch)
        pipe.flush()
        yield batch.num_rows


def _declared(field: Field, values: pa.Array) -> pa.Array:
    """Turn strings into a dictionary, which blr takes for categories whatever they look like."""
    if not (pa.types.is_string(values.type) or pa.types.is_large_string(values.type)):
        return values
    encoded = values.dictionary_encode()
    if field.kind == "unknown":
        doubtful = encoded.dictionary.filter(pc.match_substring_regex(encoded.dictionary, MEASUREMENT))
        if len(doubtful) > 0:
            raise BlrError(
                f"column {field.name!r} holds strings such as {doubtful[0].as_py()!r}; cast it to double or timestamp, "
                f"or write factor({_quoted(field.name)}) if they are categories"
            )
    return encoded


def _quoted(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else "`" + name.replace("`", "``") + "`"
