"""Spark's types and names reach blr as they are."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from conftest import assert_same
from pyspark.sql import functions as sf

import blr_spark

N = 120


def noise(seed):
    return np.random.default_rng(seed).normal(size=N)


def terms(model):
    return [c["term"] for c in model.summary()["coefficients"]]


def test_every_type(rows):
    def holes(values, kind, every):
        return pa.array([None if i % every == 1 else value for i, value in enumerate(values)], kind)

    start = dt.datetime(2024, 3, 1)
    data = rows(
        {
            "y": holes([Decimal(f"{v:.3f}") for v in noise(0)], pa.decimal128(9, 3), 31),
            "wide": holes([Decimal(f"{v:.20f}") for v in noise(1)], pa.decimal128(38, 20), 37),
            "single": holes(noise(2), pa.float32(), 41),
            "nan": np.where(np.arange(N) == 5, np.nan, noise(3)),
            "byte": holes((noise(4) * 20).astype(int), pa.int8(), 43),
            "flag": holes((noise(5) > 0).tolist(), pa.bool_(), 47),
            "word": holes(np.where(noise(6) > 0, 'né, "x"\ny', "東京").tolist(), pa.string(), 53),
            "day": holes([start.date() + dt.timedelta(int(v * 99)) for v in noise(7)], pa.date32(), 59),
            "instant": holes([start + dt.timedelta(v) for v in noise(8)], pa.timestamp("us", "UTC"), 61),
            "wall": holes([start + dt.timedelta(v) for v in noise(9)], pa.timestamp("us"), 67),
        }
    )
    model = blr_spark.fit(data.df.repartition(3), "y ~ .")
    assert_same([model.summary()], data.fit("y ~ ."))
    assert len(terms(model)) == 10


def test_odd_names_are_text_and_never_commands(rows, tmp_path):
    names = ["a.b", "two words", "größe", "x`y", "*", "-o", f"$(touch {tmp_path}/ran); '"]
    group, weight = 'by, "this"', "--help"
    columns = {name: noise(i) for i, name in enumerate(["Y", *names])}
    data = rows({**columns, group: np.arange(N) % 2, weight: np.abs(noise(20))})
    formula = f"y ~ . + I(`{names[-1]}`^2)"
    model = blr_spark.fit(data.df.repartition(2), formula, by=group, weights=weight)
    assert_same(model.summary(), data.fit(formula, '--by="by, ""this"""', f"--weights={weight}"))

    predicted = blr_spark.predict(data.df, model).toArrow()
    assert predicted.column_names[:-4] == data.table.column_names
    assert predicted["upper"].null_count == 0
    assert not (tmp_path / "ran").exists()


def test_strings_are_categories_in_every_partition(rows):
    # One partition has only digits, one only words, one both, and one only nulls.
    codes = ["007", "7"] * 15 + ["A1", "B2"] * 15 + ["7", "A1"] * 15 + [None] * 30
    data = rows({"y": noise(0), "code": codes, "place": np.arange(N, dtype=np.int32) // 30})
    model = blr_spark.fit(data.df.repartitionById(4, "place"), "y ~ code")
    assert terms(model) == ["(Intercept)", "code[7]", "code[A1]", "code[B2]"]
    want = data.fit("y ~ factor(code)")[0]["coefficients"]
    assert_same([c["estimate"] for c in model.summary()["coefficients"]], [c["estimate"] for c in want])


@pytest.mark.parametrize("value", ["1.5", "2024-01-31"])
def test_measurements_left_as_strings_are_refused(rows, value):
    df = rows({"y": noise(0), "size": ["1"] * (N - 1) + [value]}).df
    with pytest.raises(blr_spark.BlrError, match=f"strings such as '{value}'; cast it .* or write factor\\(size\\)"):
        blr_spark.fit(df, "y ~ size")
    assert terms(blr_spark.fit(df, "y ~ factor(size)")) == ["(Intercept)", f"factor(size)[{value}]"]


def test_only_needed_columns_are_computed(sales):
    df = sales.df.select("y", "x", sf.array(sf.raise_error("it was read").cast("int")).alias("list"))
    model = blr_spark.fit(df, "y ~ . - list")
    assert_same(model.summary()["coefficients"], sales.fit("y ~ x")[0]["coefficients"])
    assert blr_spark.predict(df, model).where("prediction is not null").count() == len(sales.table["x"].drop_null())
    with pytest.raises(blr_spark.BlrError, match="'list' is of type array<int>"):
        blr_spark.fit(df, "y ~ .")
