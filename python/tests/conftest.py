"""Some rows, and the oracle: the command itself, over the same rows in a file."""

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

FORMULA = "y ~ x + kind"


@pytest.fixture
def sales():
    """Rows with missing values, under an index that is neither sorted nor unique."""
    n, random = 400, np.random.default_rng(1)
    x, kind, shop = random.normal(size=n), random.choice(["a", "b", "c"], n), random.integers(1, 9, n)
    y = 3 + 2 * x + (kind == "b") + shop / 4 + random.normal(size=n)
    df = pd.DataFrame({"id": np.arange(n), "y": y, "x": x, "kind": kind, "shop": shop, "w": random.uniform(0.5, 2, n)})
    df["at"] = pd.date_range("2024-01-01", periods=n, freq="h")
    df.loc[5::37, "y"] = df.loc[7::41, "x"] = df.loc[9::43, "kind"] = None
    return df.set_index(pd.Index(random.integers(100, 300, n), name="label"))


@pytest.fixture
def file(sales, tmp_path):
    sales.to_parquet(tmp_path / "sales.parquet", index=False)
    return tmp_path / "sales.parquet"


def command(*arguments):
    done = subprocess.run([sys.executable, "-m", "blr", *arguments], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def command_json(*arguments):
    return [json.loads(line) for line in command(*arguments, "--format=json").splitlines()]


def command_csv(*arguments):
    return pd.read_csv(io.BytesIO(command(*arguments)), float_precision="round_trip")
