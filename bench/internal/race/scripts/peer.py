"""The peer made of polars and numpy."""

import sys
from itertools import combinations

import numpy as np
import polars as pl
from command import cross_products, main, solve

PREDICTORS = pl.col(r"^x\d+$")


def read(path):
    if path == "-":
        return pl.read_csv(sys.stdin.buffer)
    readers = {"parquet": pl.read_parquet, "arrow": pl.read_ipc, "jsonl": pl.read_ndjson, "xlsx": pl.read_excel}
    return readers.get(path.rpartition(".")[2], pl.read_csv)(path)


def products_of(table):
    weights = table["w"].to_numpy() if "w" in table.columns else None
    return cross_products(table.select(PREDICTORS, "y").to_numpy(), weights)


def fit(path):
    return solve(products_of(read(path)))


def fit_lazily(path):
    """Reads only the columns of the model."""
    return solve(products_of(pl.scan_csv(path).select(PREDICTORS, "y").collect()))


def fit_unquoting(path):
    """Reads a file whose numbers are in quotes."""
    with open(path) as file:
        names = file.readline().rstrip().replace('"', "").split(",")
    return solve(products_of(pl.read_csv(path, schema=dict.fromkeys(names, pl.Float64))))


def fit_pairs(path):
    """Fits the predictors and the products of every two."""
    table = read(path)
    names = table.select(PREDICTORS).columns
    pairs = [(pl.col(a) * pl.col(b)).alias(f"{a}:{b}") for a, b in combinations(names, 2)]
    return solve(cross_products(table.select(PREDICTORS, *pairs, "y").to_numpy()))


def save(path, model):
    """Saves a model with its quantile of t, so that predict is spared the import of scipy."""
    from scipy import stats

    products = products_of(read(path))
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
    return [solve(products_of(table[:-1])) @ [1, *table.select(PREDICTORS).row(-1)]]


def slopes_within(path):
    """Returns the slopes of the fit with an intercept for each level."""
    numbers = pl.col(pl.Float64, pl.Int64)
    return solve(products_of(read(path).with_columns(numbers - numbers.mean().over("g"))))[1:]


def fit_groups(path):
    """Fits each group by a product of matrices, which suits large groups."""
    table = read(path).sort("g")
    z = table.select(pl.lit(1.0), PREDICTORS, "y").to_numpy()
    ends = table["g"].rle().struct.field("len").cum_sum().to_numpy()
    return solve(np.array([group.T @ group for group in np.split(z, ends[:-1])]))


def fit_small_groups(path):
    """Fits each group by grouped sums, which suits small groups."""
    table = read(path).select("g", pl.lit(1.0), PREDICTORS.cast(pl.Float64), "y")
    columns = [pl.col(name) for name in table.columns[1:]]
    i, j = np.triu_indices(len(columns))
    terms = [(columns[a] * columns[b]).sum().alias(f"{a}:{b}") for a, b in zip(i, j, strict=True)]
    sums = table.lazy().group_by("g").agg(terms).sort("g").drop("g").collect().to_numpy()
    products = np.empty((len(sums), len(columns), len(columns)))
    products[:, i, j] = products[:, j, i] = sums
    return solve(products)


if __name__ == "__main__":
    main(globals())
