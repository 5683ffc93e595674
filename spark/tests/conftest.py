"""One cluster for all tests, and the oracle: the blr command over the same rows in one process."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import SparkSession


@pytest.fixture(scope="session")
def spark():
    """A cluster whose executors have neither blr nor blr_spark, as on a real one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH", raising=False)
        path = [folder for folder in os.get_exec_path() if not shutil.which("blr", path=folder)]
        patch.setenv("PATH", os.pathsep.join(path))
        quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
        session = SparkSession.builder.config(
            map={
                "spark.driver.extraJavaOptions": quick_start,
                "spark.executor.extraJavaOptions": quick_start,
                "spark.log.level": "FATAL",
                "spark.locality.wait": 0,
                "spark.task.maxFailures": 2,
                "spark.sql.session.timeZone": "Asia/Tokyo",  # which no result may depend on
                "spark.sql.execution.arrow.maxRecordsPerBatch": 1000,
            }
        ).getOrCreate()
    assert session.sparkContext.master.startswith("local-cluster"), "run these tests with python/check spark"
    with session:
        yield session


class Rows:
    """A table, as a Parquet file that both Spark and the command read."""

    def __init__(self, spark, path, columns):
        self.table, self.path = pa.table(columns), path
        pq.write_table(self.table, path)
        self.df = spark.read.parquet(str(path))

    def fit(self, formula, *flags):
        """Return the command's summaries."""
        return [json.loads(line) for line in blr("fit", formula, self.path, "--format=json", *flags).splitlines()]


@pytest.fixture
def rows(spark, tmp_path):
    return lambda columns: Rows(spark, tmp_path / f"{len(list(tmp_path.iterdir()))}.parquet", columns)


@pytest.fixture(scope="session")
def sales(spark, tmp_path_factory):
    """Rows with nulls, a level that occurs once, and a column whose offset defeats float64 sums."""
    n, random = 20_000, np.random.default_rng(1)
    x, far = random.normal(size=n), 1e8 + random.normal(size=n)
    kind = random.choice(["a", "b", "c"], n).astype(object)
    kind[777] = "once"
    y = 3 + 2 * x - 0.5 * (far - 1e8) + (kind == "b") + 0.7 * x * (kind == "c") + random.normal(size=n)
    columns = {
        "id": np.arange(n),
        "y": pa.array(y, mask=np.arange(n) % 101 == 0),
        "x": pa.array(x, mask=np.arange(n) % 67 == 0),
        "far": far,
        "kind": pa.array(kind, mask=np.arange(n) % 89 == 0),
        "shop": pa.array(random.integers(1, 4, n), mask=np.arange(n) % 997 == 0),
        "w": random.uniform(0.5, 2, n),
        "at": pa.array(1_700_000_000_000_000 + np.arange(n) * 300_000_000, pa.timestamp("us", "UTC")),
    }
    return Rows(spark, Path(tmp_path_factory.mktemp("sales"), "sales.parquet"), columns)


def blr(*arguments):
    done = subprocess.run(["blr", *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def without_folds(summary):
    """Leave out what depends on the order of the rows, as folds of consecutive rows do."""
    kept = {name: value for name, value in summary.items() if name not in ("folds", "cv_rmse", "too_narrow", "errors")}
    kept["warnings"] = [text for text in kept["warnings"] if "robust intervals" not in text]
    kept["coefficients"] = [{k: v for k, v in c.items() if not k.startswith("robust_")} for c in kept["coefficients"]]
    return kept


def assert_same(got, want, digits=12):
    """Summaries agree in every word, and in every number to so many digits."""
    if isinstance(want, dict):
        if want.get("errors") == "textbook" or got.get("errors") == "textbook":
            got, want = without_folds(got), without_folds(want)
        assert got.keys() == want.keys()
        got, want = list(got.values()), list(want.values())
    if isinstance(want, list):
        for pair in zip(got, want, strict=True):
            assert_same(*pair, digits)
    else:
        assert got == (pytest.approx(want, rel=10.0**-digits, abs=1e-300) if isinstance(want, float) else want)
