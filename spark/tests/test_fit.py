"""A fit on Spark is one fit over the same rows, however they are split."""

import json

import numpy as np
import pytest
from conftest import assert_same, blr
from pyspark.sql import functions as sf

import blr_spark

FORMULA = "y ~ x * kind + far"


@pytest.mark.parametrize("partitions", [1, 7, 200])
def test_equals_one_fit(sales, partitions):
    model = blr_spark.fit(sales.df.repartition(partitions), FORMULA)
    assert_same([model.summary()], sales.fit(FORMULA))


def test_equals_least_squares(sales):
    y, x, w = sales.table.select(["y", "x", "w"]).drop_null().to_pandas().to_numpy().T
    want = np.linalg.lstsq(np.c_[np.ones_like(x), x] * np.sqrt(w)[:, None], y * np.sqrt(w))[0]
    summary = blr_spark.fit(sales.df.repartition(3), "y ~ x", weights="w").summary()
    assert [c["estimate"] for c in summary["coefficients"]] == pytest.approx(want, rel=1e-12)
    assert (summary["rows"], summary["skipped"]) == (len(y), len(sales.table) - len(y))


@pytest.mark.filterwarnings("ignore:blr. rows skipped because they are in no group")
@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"by": "shop"}, ["--by=shop"]),
        ({"by": ["shop", "kind"], "noise_sd": 2}, ["--by=shop,kind", "--noise-sd=2"]),
        ({"prior": ["normal(0,1)", "x=normal(1,0.01)"]}, ["--prior=normal(0,1)", "--prior=x=normal(1,0.01)"]),
        ({"cluster": "shop"}, ["--cluster=shop"]),
        ({"cluster": "id"}, ["--cluster=id"]),
        ({"half_life": "3d", "time": "at"}, ["--half-life=3d", "--time=at"]),
        ({"window": 500, "time": "at"}, ["--window=500", "--time=at"]),
        ({"window": "3d", "time": "at"}, ["--window=3d", "--time=at"]),
    ],
)
def test_options_are_the_flags(sales, options, flags):
    summary = blr_spark.fit(sales.df.repartition(5), "y ~ x + w", **options).summary(level=0.8)
    assert_same(summary if "by" in options else [summary], sales.fit("y ~ x + w", "--level=0.8", *flags))


def test_tree_of_several_levels_with_empty_branches(spark, sales, monkeypatch):
    monkeypatch.setattr(blr_spark._fit, "FAN_IN", 2)
    df = sales.df.repartitionById(11, sf.when(sf.col("id") % 2 == 0, 10).otherwise(sf.col("id") % 3).cast("int"))
    spark.sparkContext.setJobGroup("tree", "")
    assert_same([blr_spark.fit(df, FORMULA).summary()], sales.fit(FORMULA))
    tracker = spark.sparkContext.statusTracker()
    stages = sorted(tracker.getJobInfo(max(tracker.getJobIdsForGroup("tree"))).stageIds)
    assert [tracker.getStageInfo(stage).numTasks for stage in stages[-4:]] == [11, 6, 3, 2]


def test_partitions_of_nulls_and_of_one_level(sales):
    # Whole partitions lack y, x or kind, and each level of kind is on one partition only.
    place = "case when y is null then 0 when x is null then 1 when kind is null then 2 else 3 + ascii(kind) % 5 end"
    model = blr_spark.fit(sales.df.repartitionById(9, sf.expr(place)), FORMULA)
    assert_same([model.summary()], sales.fit(FORMULA))


@pytest.mark.parametrize(("keep", "skipped"), [("false", 0), ("id < 0", 0), ("y is null", 199)])
def test_no_usable_rows(sales, keep, skipped):
    summary = blr_spark.fit(sales.df.where(keep), "y ~ x").summary()
    assert (summary["rows"], summary["skipped"], summary["noise_sd"]) == (0, skipped, None)


def test_saved_file_is_an_ordinary_model(sales, tmp_path):
    path, rest = tmp_path / "a model.blr", tmp_path / "rest.csv"
    model = blr_spark.fit(sales.df.where("id < 9000").repartition(2), FORMULA)
    model.save(path)
    assert bytes(blr_spark.load(path)) == bytes(model) == path.read_bytes()
    assert str(model) == blr("summary", path).rstrip()

    sales.table[9000:].to_pandas().to_csv(rest, index=False)
    assert_same([json.loads(blr("update", path, rest, "--format=json"))], sales.fit(FORMULA))
    with pytest.raises(blr_spark.BlrError, match="is not a blr model, and would be lost"):
        model.save(rest)
    with pytest.raises(blr_spark.BlrError, match="not a blr model file"):
        blr_spark.load(rest)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ knd", {}, 'no column "knd"; the nearest names are kind'),
        ("y ~ x +", {}, "y ~ x \\+"),
        ("--help", {}, "is no formula"),
        ("y ~ x", {"prior": "wide"}, "wide"),
        ("y ~ x", {"by": "shops"}, 'no column "shops"'),
        ("kind ~ x", {}, "'kind' holds strings, where the model needs numbers; cast it to double"),
        ("y ~ x", {"half_life": 500}, "nothing says how the rows of partitions interleave"),
        ("y ~ x", {"window": 500}, "nothing says how the rows of partitions interleave"),
    ],
)
def test_wrong_call_starts_no_job(sales, formula, options, message):
    df = sales.df.where(sf.raise_error("a job was started").isNull())
    with pytest.raises(blr_spark.BlrError, match=message):
        blr_spark.fit(df, formula, **options)
