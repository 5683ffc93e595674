"""With a family, the passes of a fit run on the cluster, and end at R's answer.

Each pass is a job, so these take only some of the references. The command's tests take all through the same steps.
"""

import json
import os
from pathlib import Path

import pyarrow.csv
import pytest
from conftest import blr
from pyspark import StorageLevel
from pyspark.sql import functions as sf

import blr_spark

MODELS = Path(__file__).parents[3] / "shared" / "data" / "models"


def cached(spark):
    return not spark._jsparkSession.sharedState().cacheManager().isEmpty()


@pytest.mark.skipif(not MODELS.is_dir() and not os.environ.get("CI"), reason="the reference data are absent")
@pytest.mark.parametrize(("file", "partitions"), [("default.csv", 7), ("insurance.csv", 1)])
def test_equals_r(spark, rows, file, partitions):
    want = next(case for case in json.loads((MODELS / "expected.json").read_text()) if case["file"] == file)
    table = pyarrow.csv.read_csv(MODELS / file)
    # Sorted by the response, most partitions hold only one of its words.
    df = rows(table).df.repartitionByRange(partitions, *table.column_names)
    summary = blr_spark.fit(df, want["formula"], family=want["kind"]).summary()
    assert [c["estimate"] for c in summary["coefficients"]] == pytest.approx(want["estimate"], rel=1e-6)
    assert [c["std_error"] for c in summary["coefficients"]] == pytest.approx(want["std_error"], rel=1e-4)
    assert not cached(spark)


def test_words_are_settled_once_and_rows_computed_once(spark, tmp_path):
    computed = spark.sparkContext.accumulator(0)

    def word(i):
        computed.add(1)
        return ("spam" if i < 10 else None if i == 10 else "ham",)

    df = spark.createDataFrame(spark.sparkContext.parallelize(range(41), 2).map(word), "Kind string")
    model = blr_spark.fit(df, "kind ~ 1", family="binomial")
    summary = model.summary()
    assert (summary["yes"], summary["rows"], summary["skipped"], computed.value) == ("spam", 40, 1, 41)
    assert summary["coefficients"][0]["ratio"]["estimate"] == pytest.approx(10 / 30)

    model.save(tmp_path / "mail.blr")
    (tmp_path / "more.csv").write_text("kind\nspam\n")
    assert json.loads(blr("update", tmp_path / "mail.blr", tmp_path / "more.csv", "--format=json"))["rows"] == 41


def test_a_third_word_stops_and_leaves_the_callers_cache(spark):
    df = spark.range(0, 3, 1, 1).select(sf.concat(sf.lit("w"), "id").alias("y")).persist()
    with pytest.raises(blr_spark.BlrError, match=r"'y' holds 'w0', 'w1', 'w2', which .* outcomes="):
        blr_spark.fit(df, "y ~ 1", family="binomial")
    assert df.storageLevel != StorageLevel.NONE
    df.unpersist()


def test_no_rows(sales):
    assert blr_spark.fit(sales.df.where("false"), "shop ~ x", family="poisson").summary()["rows"] == 0
