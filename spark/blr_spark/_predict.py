"""Adds predictions to a DataFrame, whose other columns stay in the JVM."""

import itertools
import json
import os
import uuid
import warnings
from collections.abc import Iterator
from typing import Literal

import pyarrow as pa
from pyspark.sql import DataFrame, types
from pyspark.sql import functions as sf
from pyspark.sql.pandas.functions import arrow_udf

from . import _binary, _columns
from ._model import Model, load
from ._process import BlrError, binary, files, flags, run


def predict(
    df: DataFrame,
    model: Model | str | os.PathLike[str],
    *,
    level: float = 0.95,
    interval: Literal["prediction", "mean"] = "prediction",
    threshold: float | None = None,
    prefix: str = "",
    skip_bad: bool = False,
) -> DataFrame:
    """Return the DataFrame with the doubles prediction, std_error, lower and upper added, each after `prefix`.

    A `threshold` adds p_above. A row that lacks an input gets nulls, and a prediction that the data do not
    determine runs from -inf to inf. `model` may be the path of a model file on the driver.

    Raises:
        BlrError: for a wrong option, or columns that do not suit the model. A bad row fails the action that meets it.
    """
    _binary.check_classic(df)
    data = bytes(model if isinstance(model, Model) else load(model))
    added = ["prediction", "std_error", "lower", "upper"] + ([] if threshold is None else ["p_above"])
    for name in df.columns:
        if name.lower() in [(prefix + new).lower() for new in added]:
            raise BlrError(f"the DataFrame already has a column {name!r}; rename it, or pass prefix='blr_'")
    fields = _columns.needed(df, data, predict=True)
    options = flags(level=level, interval=interval, threshold=threshold, skip_bad=skip_bad, format="arrow", bare=True)
    with files(data) as paths:  # a trial on no rows finds a wrong option now, and not in every task
        run([binary(), "predict", *paths, *options], _columns.header(df.columns))

    weights = json.loads(data)["options"].get("weights")
    if weights and interval == "prediction" and weights.lower() not in map(str.lower, df.columns):
        warnings.warn(
            f"a new observation's noise depends on its weight, and the DataFrame has no column {weights!r}, "
            "so there will be no intervals; add the column, or pass interval='mean'",
            stacklevel=2,
        )

    # Even a model that reads no column needs one to count the rows by.
    inputs = [field.column() for field in fields] or [sf.lit(0)]
    fields = fields or [_columns.Field("row", "number")]
    context = df.sparkSession.sparkContext
    shipped, shared = _binary.Shipped(context), context.broadcast(data)

    def predictions(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
        for first in itertools.islice(batches, 1):  # an empty partition has none
            with shipped.step("predict", shared.value, options) as (rows, output):
                answers = None
                # blr reads a whole batch before it answers, so taking turns cannot deadlock.
                for count in _columns.send(fields, (b.flatten() for b in itertools.chain([first], batches)), rows):
                    if count > 0:
                        try:
                            answers = answers or pa.ipc.open_stream(output)
                            answer = _receive(answers, count)
                        except (pa.ArrowInvalid, StopIteration) as error:
                            raise EOFError("blr ended before it had answered every row") from error
                        yield answer

    schema = types.StructType([types.StructField(name, types.DoubleType()) for name in added])
    # Spark would compute a deterministic function again for each filter on its result.
    function = arrow_udf(predictions, schema).asNondeterministic()  # type: ignore[call-overload]
    row = sf.struct([column.alias(f"c{i}") for i, column in enumerate(inputs)])
    result = f"blr_{uuid.uuid4().hex}"
    parts = [sf.col(result)[name].alias(prefix + name) for name in added]
    return df.select("*", function(row).alias(result)).select("*", *parts).drop(result)


def _receive(answers: pa.RecordBatchReader, count: int) -> pa.StructArray:
    """Read some rows' predictions, which blr may have cut into several batches."""
    batches = []
    while count > 0:
        batches.append(answers.read_next_batch().remove_column(0))
        count -= batches[-1].num_rows
    return pa.concat_arrays([batch.to_struct_array() for batch in batches])
