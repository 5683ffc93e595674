"""The peer's side of the benchmark, and the maker of its inputs.

Each command prints numbers, one a line, for comparison with blr's.
"""

import sys

import numpy as np
import polars as pl

PREDICTORS = [f"x{j}" for j in range(1, 17)]


def make(path, rows, digits, levels):
    """Writes an input. With 0 digits its numbers are unrounded, and with 0 levels it has no category."""
    rows, digits, levels = int(rows), int(digits), int(levels)
    rng = np.random.default_rng(1)
    x = rng.normal(size=(rows, len(PREDICTORS)))
    y = 1 + x @ np.linspace(-1, 1, len(PREDICTORS)) + rng.normal(size=rows)
    table = pl.DataFrame(x, schema=PREDICTORS).with_columns(y=y)
    if levels:
        level = rng.integers(levels, size=rows)
        table = table.with_columns(y=y + rng.normal(size=levels)[level], g="g" + pl.Series(level).cast(pl.String).str.zfill(3))
    if digits:
        table = table.with_columns(pl.col(pl.Float64).round(digits))
    if path.endswith(".parquet"):
        table.write_parquet(path)
    else:
        table.write_csv(path)


def read(path):
    return pl.read_parquet(path) if path.endswith(".parquet") else pl.read_csv(path)


def cross_products(table):
    """Returns those of [1 X y], with no copy of the table to hold the ones."""
    z = table.select(*PREDICTORS, "y").to_numpy()
    sums = z.sum(axis=0)
    return np.block([[len(z), sums], [sums[:, None], z.T @ z]])


def solve(table):
    products = cross_products(table)
    return np.linalg.solve(products[:-1, :-1], products[:-1, -1])


def fit(path):
    return solve(read(path))


def save(path, model):
    """Saves a model with its quantile of t, so that predict is spared the import of scipy."""
    from scipy import stats

    products = cross_products(read(path))
    inverse = np.linalg.inv(products[:-1, :-1])
    weights = inverse @ products[:-1, -1]
    df = products[0, 0] - len(weights)
    variance = (products[-1, -1] - weights @ products[:-1, -1]) / df
    np.savez(model, weights=weights, cov=variance * inverse, variance=variance, quantile=stats.t.ppf(0.975, df))


def predict(model, path):
    m, table = np.load(model), read(path)
    weights, cov, x = m["weights"], m["cov"], table.select(PREDICTORS).to_numpy()
    mean = weights[0] + x @ weights[1:]
    error = np.sqrt(m["variance"] + cov[0, 0] + x @ (2 * cov[0, 1:]) + np.einsum("ij,ij->i", x @ cov[1:, 1:], x))
    reach = m["quantile"] * error
    table.with_columns(prediction=mean, std_error=error, lower=mean - reach, upper=mean + reach).write_csv(sys.stdout.buffer)


def totals(path):
    """Sums up a file of predictions."""
    added = pl.read_csv(path, columns=["prediction", "std_error", "lower", "upper"])
    return [len(added), *added.select(pl.all().abs().sum()).row(0)]


def last_prediction(path):
    return pl.scan_csv(path, schema_overrides={"prediction": pl.Float64}).select(pl.col("prediction").last()).collect().row(0)


def foresee_last(path):
    """Predicts the last row from all the others."""
    table = read(path)
    return [solve(table[:-1]) @ [1, *table.select(PREDICTORS).row(-1)]]


def slopes_within(path):
    """Returns the slopes of the fit with an intercept for each level."""
    numbers = pl.col(pl.Float64)
    return solve(read(path).with_columns(numbers - numbers.mean().over("g")))[1:]


def fit_groups(path):
    return np.concatenate([solve(group) for group in read(path).sort("g").partition_by("g")])


if __name__ == "__main__":
    answer = globals()[sys.argv[1]](*sys.argv[2:])
    if answer is not None:
        print(*(repr(float(x)) for x in answer), sep="\n")
