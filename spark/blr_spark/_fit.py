"""Learns each partition where it lies, and merges the summaries in a tree."""

import contextlib
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark import RDD, StorageLevel
from pyspark.sql import DataFrame

from . import _binary, _columns, _outcomes
from ._model import Model
from ._process import BlrError, binary, files, flags, run

# The most summaries that one task, or the driver, merges.
FAN_IN = 16

# A summary, after the number of the partition that holds it.
Summary = tuple[int, bytes]


def fit(
    df: DataFrame,
    formula: str,
    by: str | Sequence[str] | None = None,
    *,
    family: str | None = None,
    outcomes: Sequence[str] | None = None,
    prior: str | Sequence[str] | None = None,
    noise_sd: float | None = None,
    weights: str | None = None,
    half_life: str | float | None = None,
    time: str | None = None,
    window: str | int | None = None,
    cluster: str | None = None,
    errors: str | None = None,
    skip_bad: bool = False,
) -> Model:
    """Learn a model from a DataFrame, with the result of one `blr fit` over the same rows.

    The options are the command's flags. A DataFrame's rows have no order, so `window` and `half_life`
    need `time`. It takes one pass, or with a `family` several, for which it persists the columns that it reads.

    Raises:
        BlrError: for a wrong formula or option, before any job starts, or for a bad row.
    """
    _binary.check_classic(df)
    if (window is not None or half_life is not None) and not time:
        raise BlrError(
            "Spark cannot forget by the order of rows, since nothing says how the rows of partitions interleave; "
            "go by the clock, as with half_life='7d' or window=500, and time='column'"
        )
    blr = binary()
    options = flags(
        by=_listed(by),
        family=family,
        outcomes=outcomes,
        prior=prior,
        noise_sd=noise_sd,
        weights=weights,
        half_life=half_life,
        time=time,
        window=window,
        cluster=cluster,
        errors=errors,
    )

    def start(*more: str) -> bytes:
        """Return the model that every partition starts from, in which "." stands for the DataFrame's columns."""
        return run([blr, "fit", "--output=-", *options, *more, "--", formula], _columns.header(df.columns))

    model = start()
    fields = _columns.needed(df, model, predict=False)
    shipped = _binary.Shipped(df.sparkSession.sparkContext)
    rows = df.select([field.column().alias(f"c{i}") for i, field in enumerate(fields)])
    if family is None:
        shares = _pass(rows, fields, model, shipped, skip_bad)
    else:
        with _persisted(rows):
            if words := _outcomes.settle(rows, fields, model):
                model = start(*flags(outcomes=words))
            verdict = b"again"
            while verdict == b"again":
                with files(model, *_pass(rows, fields, model, shipped, skip_bad)) as paths:
                    verdict, _, model = run([blr, "spark", "advance", *paths]).partition(b"\n")
        shares = [model]
    with files(*shares) as paths:
        return Model(run([blr, "merge", "--output=-", *paths]))


@contextlib.contextmanager
def _persisted(rows: DataFrame) -> Iterator[None]:
    """Keep rows that are read more than once, unless the caller already keeps the same."""
    if rows.storageLevel != StorageLevel.NONE:
        yield
        return
    rows.persist()
    try:
        yield
    finally:
        rows.unpersist()


def _pass(
    rows: DataFrame, fields: Sequence[_columns.Field], model: bytes, shipped: _binary.Shipped, skip_bad: bool
) -> list[bytes]:
    """Go over the rows once, and return a few models that add up to the pass after the model's last."""

    def learn(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        batches = iter(batches)
        for first in itertools.islice(batches, 1):  # an empty partition has none
            with shipped.step("spark learn", model, flags(skip_bad=skip_bad)) as (pipe, result):
                for _ in _columns.send(fields, (b.columns for b in itertools.chain([first], batches)), pipe):
                    pass
                pipe.close()
                summary = result.read()
            yield pa.record_batch([pa.array([summary], pa.binary())], ["summary"])

    learned = rows.mapInArrow(learn, "summary binary")
    try:
        # A summary is its task's result and no side effect, so Spark keeps that of one attempt.
        summaries = _reduce(learned.selectExpr("spark_partition_id()", "summary").rdd, shipped)
    except Exception as error:
        if found := re.search(r"\bBlrError: (.+)", str(error)):
            raise BlrError(found[1]) from error
        raise
    if summaries:
        return _in_order(summaries)
    with files(model) as paths:  # no partition had a row
        return [run([binary(), "spark", "learn", *paths], _columns.header([field.name for field in fields]))]


def _reduce(summaries: "RDD[Any]", shipped: _binary.Shipped) -> list[Summary]:
    """Merge on the executors until few enough summaries are left for the driver."""

    def merge(node: int, children: Iterable[Summary]) -> Iterator[Summary]:
        if arrived := list(children):
            yield node, shipped.merge(_in_order(arrived))

    while (count := summaries.getNumPartitions()) > FAN_IN:
        nodes = summaries.partitionBy(math.ceil(count / FAN_IN), lambda child: child // FAN_IN)
        summaries = nodes.mapPartitionsWithIndex(merge)
    return summaries.collect()


def _in_order(summaries: Sequence[Summary]) -> list[bytes]:
    """Merging goes by the order of partitions, so that the bits do not depend on which task ended first."""
    return [summary for _, summary in sorted(summaries)]


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or [])
