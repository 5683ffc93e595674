"""Settles which of a response's two words is yes, which a partition that holds only one cannot tell."""

import json
from collections.abc import Sequence
from typing import IO

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from . import _columns
from ._process import BlrError, binary, files, run

# Enough for two words in every letter case.
MOST_WORDS = 100


def settle(rows: DataFrame, fields: Sequence[_columns.Field], model: bytes) -> list[str] | None:
    """Return the words for no and yes, if the model needs them. The rows have a column for each field."""
    with files(model) as paths:
        name = run([binary(), "spark", "response", *paths]).decode()
    places = [i for i, field in enumerate(fields) if field.name.casefold() == name.casefold()]
    at = min(places, key=lambda i: fields[i].name != name, default=None)
    if at is None or not isinstance(rows.schema[at].dataType, _columns.STRINGS):
        return None
    counts = rows.groupBy(rows[at].alias("word")).count().dropna().orderBy(sf.desc("count"), "word")
    words = [row["word"] for row in counts.limit(MOST_WORDS).collect()]

    def send(pipe: IO[bytes]) -> None:
        for _ in _columns.send([_columns.Field("y", "text")], [[pa.array(words, pa.string())]], pipe):
            pass

    try:
        heard = run([binary(), "fit", "y ~ 1", "--family=binomial", "--output=-"], send)
    except BlrError as error:
        raise BlrError(
            f"column {fields[at].name!r} holds {', '.join(map(repr, words[:5]))}{', ...' * (len(words) > 5)}, "
            "which does not tell the words for no and yes; name them in that order with outcomes=[NO, YES]"
        ) from error
    settled: list[str] | None = json.loads(heard)["options"].get("outcomes")
    return settled
