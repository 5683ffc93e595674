"""Times blr_spark.fit against MLlib's LinearRegression on the same Parquet files and cluster."""

import argparse
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.regression import LinearRegression
from pyspark.sql import SparkSession

import blr_spark

FILES = 10
TOLERANCE = 1e-9


def make_table(rows, names):
    """Return a folder of Parquet files, which is kept for the next run."""
    folder = Path(__file__).parents[1] / ".work" / f"spark-{rows}x{len(names)}"
    if not (folder / "_SUCCESS").exists():
        folder.mkdir(parents=True, exist_ok=True)
        random = np.random.default_rng(1)
        for part in range(FILES):
            x = random.normal(size=(len(names), len(range(part, rows, FILES))))
            y = 1 + np.linspace(1, 2, len(names)) @ x + random.normal(size=x.shape[1])
            pq.write_table(pa.table([y, *x], ["y", *names]), folder / f"part-{part}.parquet")
        (folder / "_SUCCESS").touch()
    return str(folder)


def with_blr(df, names):
    terms = blr_spark.fit(df, "y ~ " + " + ".join(names)).summary()["coefficients"]
    return [[term["estimate"] for term in terms], [term["std_error"] for term in terms]]


def with_mllib(df, names):
    features = VectorAssembler(inputCols=names, outputCol="features").transform(df)
    model = LinearRegression(labelCol="y", solver="normal").fit(features)
    return [[model.intercept, *model.coefficients], np.roll(model.summary.coefficientStandardErrors, 1)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--predictors", type=int, default=16)
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each, after one to warm up")
    arguments = parser.parse_args()
    names = [f"x{j}" for j in range(arguments.predictors)]
    path = make_table(arguments.rows, names)

    contenders = {"MLlib `LinearRegression`, normal solver": with_mllib, "`blr_spark.fit`": with_blr}
    seconds = {label: [] for label in contenders}
    with SparkSession.builder.config("spark.log.level", "ERROR").getOrCreate() as spark:
        cluster = f"Spark {spark.version}, `{spark.sparkContext.master}`"
        df = spark.read.parquet(path)
        for _ in range(1 + arguments.runs):
            answers = []
            for label, fit in contenders.items():
                start = time.perf_counter()
                answers.append(np.array(fit(df, names)))
                seconds[label].append(time.perf_counter() - start)
                print(f"{label}: {seconds[label][-1]:.2f} s", file=sys.stderr)
            difference = np.max(np.abs(answers[0] / answers[1] - 1))
            if not difference < TOLERANCE:
                raise SystemExit(f"the answers differ by {difference:.1e}:\n{answers[0]}\n{answers[1]}")

    print(f"{arguments.rows:,} rows of Parquet with {len(names)} predictors; {cluster}; median of {arguments.runs}.")
    print(f"Estimates and standard errors agree to a relative {difference:.0e}.\n")
    print("| Fit | Seconds | Fastest to slowest | MLlib's time over this |\n|---|--:|--:|--:|")
    peer = statistics.median(next(iter(seconds.values()))[1:])
    for label, (_, *runs) in seconds.items():
        median = statistics.median(runs)
        print(f"| {label} | {median:.2f} | {min(runs):.2f} to {max(runs):.2f} | {peer / median:.2f} |")


if __name__ == "__main__":
    main()
