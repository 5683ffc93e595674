"""Times the package blr against the usual Python for the same job, on DataFrames in memory.

bench/run python
"""

import argparse
import time

import numpy as np
import pandas as pd
import polars as pl
import statsmodels.formula.api as smf
from sklearn.linear_model import LinearRegression

import blr


def make(rows, width, levels=0):
    random = np.random.default_rng(1)
    df = pd.DataFrame({f"x{j}": random.normal(size=rows) for j in range(width)})
    df["y"] = 1 + df.to_numpy() @ np.linspace(1, 2, width) + random.normal(size=rows)
    if levels:
        codes = random.integers(levels, size=rows)
        df["g"] = np.array([f"level {i:03}" for i in range(levels)])[codes]
        df["y"] += codes
    return df, "y ~ " + " + ".join(name for name in df if name != "y")


def fit(rows, width, levels=0, kind=lambda df: df):
    """Each side gives its estimates, which are compared in order of size since the two order terms differently."""
    df, formula = make(rows, width, levels)
    ours = kind(df)
    return (
        lambda: blr.fit(ours, formula),
        lambda: smf.ols(formula, df).fit(),
        lambda model, peer: (np.sort(model.coefficients()["estimate"]), np.sort(peer.params)),
    )


def predict(rows, width):
    df, formula = make(rows, width)
    learned, _ = make(1000, width)
    model, peer = blr.fit(learned, formula), smf.ols(formula, learned).fit()
    return (
        lambda: model.predict(df),
        lambda: peer.get_prediction(df).conf_int(obs=True),
        lambda ours, theirs: (ours[["lower", "upper"]], theirs),
    )


def regressor(rows, width):
    df, _ = make(rows, width)
    y, X = df.pop("y").to_numpy(), np.ascontiguousarray(df)
    return (
        lambda: blr.Regressor().fit(X, y),
        lambda: LinearRegression().fit(X, y),
        lambda ours, theirs: (ours.coef_, theirs.coef_),
    )


OLS, INTERVALS = "statsmodels `ols`", "statsmodels `get_prediction`"
CONTESTS = {
    "fit": ("`blr.fit`, pandas, 1 million rows by 16", OLS, lambda: fit(10**6, 16)),
    "polars": ("the same from polars", OLS, lambda: fit(10**6, 16, kind=pl.from_pandas)),
    "levels": ("1 million rows by 4, and text of 50 levels", OLS, lambda: fit(10**6, 4, 50)),
    "medium": ("10,000 rows by 16", OLS, lambda: fit(10**4, 16)),
    "tiny": ("100 rows by 3", OLS, lambda: fit(100, 3)),
    "predict": ("`predict` with intervals, 1 million rows by 16", INTERVALS, lambda: predict(10**6, 16)),
    "predict-tiny": ("`predict`, 10 rows by 3", INTERVALS, lambda: predict(10, 3)),
    "regressor": ("`Regressor.fit`, 1 million rows by 16", "`LinearRegression`", lambda: regressor(10**6, 16)),
}


def race(ours, theirs, answers, seconds):
    """Take turns for so many seconds, and at least three; return each side's best time."""
    best, turns, end = [np.inf, np.inf], 0, time.perf_counter() + seconds
    while turns < 3 or time.perf_counter() < end:
        results = []
        for side, work in enumerate([ours, theirs]):
            start = time.perf_counter()
            results.append(work())
            best[side] = min(best[side], time.perf_counter() - start)
        turns += 1
    np.testing.assert_allclose(*answers(*results), rtol=1e-8, atol=1e-8)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=CONTESTS, default=list(CONTESTS), help="the rows to measure")
    parser.add_argument("--seconds", type=float, default=4, help="to spend on each")
    arguments = parser.parse_args()
    print("| Work | Against | blr | The other | Ratio |\n|---|---|--:|--:|--:|")
    for name in arguments.rows:
        work, peer, prepare = CONTESTS[name]
        ours, theirs = race(*prepare(), arguments.seconds)
        ratio = f"**{theirs / ours:.1f}×** as fast"  # noqa: RUF001
        print(f"| {work} | {peer} | {1e3 * ours:,.1f} ms | {1e3 * theirs:,.1f} ms | {ratio} |", flush=True)
    print("\nEach time is the best of several calls, and blr's includes starting its process. All agree to 8 digits.")


if __name__ == "__main__":
    main()
