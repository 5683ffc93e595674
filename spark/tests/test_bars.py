"""A formula with bars fits and predicts as the command does, however its levels are split."""

import io

import numpy as np
import pyarrow.csv
import pytest
from conftest import Rows, assert_same, blr
from pyspark.sql import functions as sf

import blr_spark

FORMULA = "y ~ x + (1 + x | user) + (1 | town)"


@pytest.fixture(scope="module")
def visits(spark, tmp_path_factory):
    """Users are whole numbers, and more than a dense summary holds."""
    n, users, random = 30_000, 5000, np.random.default_rng(1)
    x, user, town = random.normal(size=n), random.integers(users, size=n), random.integers(12, size=n)
    own = random.normal(size=(2, users))
    y = 3 + own[0, user] + (2 + own[:, user].mean(axis=0)) * x + town / 4 + random.normal(size=n)
    columns = {"id": np.arange(n), "y": y, "x": x, "user": user, "town": [f"t{t}" for t in town]}
    return Rows(spark, tmp_path_factory.mktemp("visits") / "visits.parquet", columns)


@pytest.mark.parametrize(("partitions", "key"), [(1, []), (20, []), (4, ["user"]), (5, ["town"])])
def test_equals_one_fit(visits, partitions, key):
    summary = blr_spark.fit(visits.df.repartition(partitions, *key), FORMULA).summary()
    assert [spread["levels"] > 4000 for spread in summary["spreads"]] == [True, True, True, False]
    assert_same([summary], visits.fit(FORMULA), digits=6)


def test_predicts_old_and_new_levels_as_the_command_does(visits, tmp_path):
    model, path = blr_spark.fit(visits.df.where(sf.col("user") >= 100).repartition(3), FORMULA), tmp_path / "m.blr"
    model.save(path)
    want = pyarrow.csv.read_csv(io.BytesIO(blr("predict", path, visits.path).encode()))
    got = blr_spark.predict(visits.df.repartition(3), model).toArrow().sort_by("id")
    for name in ["prediction", "std_error", "lower", "upper"]:
        assert got[name].to_pylist() == want[name].to_pylist()
    new, error = got["user"].to_numpy() < 100, got["std_error"].to_numpy()
    assert np.isfinite(error).all()
    assert error[new].mean() > 1.2 * error[~new].mean()
