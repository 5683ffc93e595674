"""Whatever fails, the result is either every row counted once or an error."""

import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import assert_same
from pyspark import TaskContext
from pyspark.sql import functions as sf
from pyspark.sql.connect.dataframe import DataFrame as ConnectDataFrame

import blr_spark

FORMULA = "y ~ x * kind + far"


def interrupted(df, mishap, marker=None):
    """Return df in two partitions, of which the second meets a mishap midway: once if there is a marker, or always."""

    def relay(batches):
        for i, batch in enumerate(batches):
            if i == 6 and TaskContext.get().partitionId() == 1 and not (marker and marker.exists()):
                time.sleep(0.5)  # so that blr has taken in the earlier batches
                if marker:
                    marker.touch()
                mishap()
            yield batch

    return df.repartition(2).mapInArrow(relay, df.schema)


def test_executors_need_nothing_installed(spark, sales):
    def look(_):
        return importlib.util.find_spec("blr_spark").origin, shutil.which("blr")

    blr_spark.fit(sales.df, FORMULA)
    [(package, binary)] = spark.sparkContext.parallelize([0], 1).map(look).collect()
    assert ".zip/" in package and binary is None


def test_bad_row_fails_the_job_with_blrs_message(sales):
    df = sales.df.withColumn("w", sf.when(sf.col("id") == 4321, 0.0).otherwise(sf.col("w")))
    with pytest.raises(blr_spark.BlrError, match=r"^partition 0, row 4322: log\(w\) is -Inf, with w = 0, and must be"):
        blr_spark.fit(df, "far ~ log(w)")
    summary = blr_spark.fit(df, "far ~ log(w)", skip_bad=True).summary()
    assert (summary["rows"], summary["skipped"]) == (len(sales.table) - 1, 1)


def test_failed_source_is_retried_or_fails_the_job(sales, tmp_path):
    def fail():
        raise ConnectionError("the source went away")

    model = blr_spark.fit(interrupted(sales.df, fail, tmp_path / "failed"), FORMULA)
    assert (tmp_path / "failed").exists()
    assert_same([model.summary()], sales.fit(FORMULA))
    with pytest.raises(Exception, match="the source went away"):
        blr_spark.fit(interrupted(sales.df, fail), FORMULA)


def test_executor_killed_midway(spark, sales, tmp_path):
    application = spark.sparkContext.applicationId

    def kill_own_executor():
        daemon = Path(f"/proc/{os.getppid()}/stat").read_text()  # which forks Spark's Python workers
        executor = int(daemon.rpartition(")")[2].split()[1])
        command = Path(f"/proc/{executor}/cmdline").read_text()
        assert "CoarseGrainedExecutorBackend" in command and application in command
        (tmp_path / "executor").write_text(str(executor))
        os.kill(executor, signal.SIGKILL)

    model = blr_spark.fit(interrupted(sales.df, kill_own_executor, tmp_path / "killed"), FORMULA)
    assert not Path("/proc", (tmp_path / "executor").read_text()).exists()
    assert_same([model.summary()], sales.fit(FORMULA))


@pytest.mark.parametrize(
    ("variable", "message"),
    [
        ("PATH", "needs the blr binary, which is not on PATH.*BLR_BINARY"),
        ("BLR_BINARY", "BLR_BINARY is .*, which is not a program"),
        ("BLR_EXECUTOR_BINARY", "BLR_EXECUTOR_BINARY is .*, which is not a file"),
    ],
)
def test_missing_binary(sales, monkeypatch, tmp_path, variable, message):
    monkeypatch.setenv(variable, str(tmp_path / "nowhere"))
    with pytest.raises(blr_spark.BlrError, match=message):
        blr_spark.fit(sales.df, FORMULA)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (b"\xcf\xfa\xed\xfe", "Exec format error; if the executors are of another platform"),
        (b"#!/bin/sh\ncat >/dev/null\nprintf '{'\nkill -9 $$\n", "blr ended with status -9"),
    ],
)
def test_binary_that_fails_on_the_executors(sales, monkeypatch, tmp_path, program, message):
    (tmp_path / "blr").write_bytes(program)
    monkeypatch.setenv("BLR_BINARY", shutil.which("blr"))
    monkeypatch.setenv("BLR_EXECUTOR_BINARY", str(tmp_path / "blr"))
    with pytest.raises(blr_spark.BlrError, match=message):
        blr_spark.fit(sales.df, FORMULA)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("pyspark.__version__ = '3.5.1'", "needs Spark 4.1 or later.* this PySpark is 3.5.1, in /"),
        ("pyspark.__version__ = '4.0.0.dev2'", "needs Spark 4.1 or later"),
        ("pyspark.util.is_remote_only = lambda: True", "only the client of Spark Connect"),
    ],
)
def test_pyspark_that_will_not_do(change, message):
    program = f"import pyspark, pyspark.util; {change}; import blr_spark"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert re.search(f"ImportError: .*{message}", done.stderr)


def test_spark_connect_is_refused_by_name():
    df = object.__new__(ConnectDataFrame)  # it has no session, so nothing may be asked of it
    with pytest.raises(blr_spark.BlrError, match="from Spark Connect"):
        blr_spark.fit(df, FORMULA)
    with pytest.raises(blr_spark.BlrError, match="from Spark Connect"):
        blr_spark.predict(df, "m.blr")
