"""Predictions on Spark are the command's, to the bit, beside rows that are left as they were."""

import io
import math

import pyarrow as pa
import pyarrow.csv
import pytest
from conftest import blr
from pyspark.errors import PythonException
from pyspark.sql import functions as sf

import blr_spark

ADDED = ["prediction", "std_error", "lower", "upper"]


@pytest.fixture(scope="module")
def saved(sales):
    """The path of a model that the command fitted."""
    path = sales.path.with_suffix(".blr")
    blr("fit", "y ~ x + far + kind", sales.path, "--by=shop", "-o", path)
    return path


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, []),
        ({"level": 0.5, "interval": "mean", "threshold": 0}, ["--level=0.5", "--interval=mean", "--threshold=0"]),
    ],
)
def test_equals_the_command(sales, saved, options, flags):
    want = pyarrow.csv.read_csv(io.BytesIO(blr("predict", saved, sales.path, *flags).encode()))
    df = sales.df.repartitionById(4, (sf.col("id") % 3).cast("int"))  # the last is empty
    got = blr_spark.predict(df, saved, **options).toArrow().sort_by("id")
    assert got.column_names == want.column_names
    for name in got.column_names[len(df.columns) :]:
        assert got[name].type == pa.float64()
        assert got[name].to_pylist() == want[name].to_pylist()


def test_nulls_infinities_and_untouched_columns(spark, saved):
    df = spark.sql("""
        select *, 1e8 as far, map('k', array(1.50)) as nested, X'00ff' as raw, cast(x as float) as single, 1 as twin,
               'b' as twin, parse_json('{"a": 1}') as variant, timestamp_ntz'2024-01-31 09:30:00.000001' as wall
        from values (0.5, 'a', 1), (null, 'a', 1), (0.5, 'new', 1), (0.5, 'a', 99) as t(x, kind, shop)
    """).withMetadata("x", {"unit": "m"})
    result = blr_spark.predict(df, blr_spark.load(saved))
    assert result.schema[:-4] == df.schema
    assert result.select(df["x"]).columns == ["x"]
    known, missing, new_level, new_group = got = result.collect()
    assert [repr(row[:-4]) for row in got] == [repr(tuple(row)) for row in df.collect()]
    assert known.lower < known.prediction < known.upper < math.inf
    assert missing[-4:] == (None,) * 4
    assert new_level[-2:] == new_group[-2:] == (-math.inf, math.inf)


def test_model_that_reads_no_column(sales):
    model = blr_spark.fit(sales.df, "y ~ 1")
    got = blr_spark.predict(sales.df.select("id"), model).groupBy("prediction").count().collect()
    assert got == [(model.summary()["coefficients"][0]["estimate"], len(sales.table))]


def test_column_of_untyped_nulls(sales, saved):
    for name in ["x", "kind", "shop"]:
        df = sales.df.limit(5).withColumn(name, sf.lit(None))
        assert [row[-4:] for row in blr_spark.predict(df, saved).collect()] == [(None,) * 4] * 5


def test_weighted_model_on_rows_without_a_weight(sales):
    model, df = blr_spark.fit(sales.df, "y ~ x", weights="w"), sales.df.where("id = 1").drop("w")
    with pytest.warns(UserWarning, match="has no column 'w'"):
        [observation] = blr_spark.predict(df, model).collect()
    [mean] = blr_spark.predict(df, model, interval="mean").collect()
    assert observation[-4:] == (mean.prediction, None, None, None)
    assert mean.lower < mean.prediction < mean.upper


def test_reading_only_the_first_rows(sales, saved):
    assert len(blr_spark.predict(sales.df, saved).head(3)) == 3


def test_added_names_never_shadow_a_column(sales, saved):
    once = blr_spark.predict(sales.df, saved)
    with pytest.raises(blr_spark.BlrError, match=r"already has a column 'prediction'.*prefix"):
        blr_spark.predict(once, saved)
    assert blr_spark.predict(once, saved, prefix="b.").columns == once.columns + ["b." + name for name in ADDED]


def test_transformed_response_is_pointed_out(sales):
    with pytest.warns(UserWarning, match=r"on the scale of log\(w\)"):
        blr_spark.predict(sales.df, blr_spark.fit(sales.df, "log(w) ~ x"))


def test_bad_row(sales, saved):
    df = sales.df.withColumn("x", sf.when(sf.col("id") == 4321, math.inf).otherwise(sf.col("x")))
    with pytest.raises(PythonException, match=r"partition 0, row 4322: x is \+Inf, and must be finite"):
        blr_spark.predict(df, saved).collect()
    got = blr_spark.predict(df, saved, skip_bad=True).where("id in (4321, 4322)").collect()
    assert [row.prediction is None for row in got] == [True, False]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda df: df.drop("far"), {}, 'no column "far"'),
        (lambda df: df.withColumn("x", df.x.cast("string")), {}, "'x' holds strings, where the model needs numbers"),
        (lambda df: df, {"level": 95}, "must lie between 0 and 1"),
        (lambda df: df, {"interval": "confidence"}, "must be prediction or mean"),
    ],
)
def test_wrong_call_is_refused_at_once(sales, saved, change, options, message):
    with pytest.raises(blr_spark.BlrError, match=message):
        blr_spark.predict(change(sales.df), saved, **options)
