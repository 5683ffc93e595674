"""The peers in Python that do without polars. Each imports only what it needs."""

import os
import sys

import numpy as np
from command import cross_products, main, solve


def arrow(path):
    from pyarrow import csv, feather, json

    read = {"arrow": feather.read_table, "jsonl": json.read_json}.get(path.rpartition(".")[2], csv.read_csv)
    table = read(sys.stdin.buffer if path == "-" else path)
    # A tensor is the one way to numpy that does not import pandas.
    return solve(sum(cross_products(batch.to_tensor(row_major=False).to_numpy()) for batch in table.to_batches()))


def loadtxt(path):
    return solve(cross_products(np.loadtxt(path, delimiter=",", skiprows=1)))


def read_frame(path):
    import pandas as pd

    table = pd.read_csv(path, engine="pyarrow")
    return table.drop(columns="y"), table["y"]


def bayesian_ridge(path):
    from sklearn.linear_model import BayesianRidge

    model = BayesianRidge().fit(*read_frame(path))
    return [model.intercept_, *model.coef_]


def ols(path):
    from statsmodels.regression.linear_model import OLS
    from statsmodels.tools import add_constant

    x, y = read_frame(path)
    return OLS(y, add_constant(x)).fit(method="qr").params


def write_model(products, path):
    """Saves as safely as blr does, but in binary and with float64's digits."""
    with open(path + ".new", "wb") as file:
        np.save(file, products)
        file.flush()
        os.fsync(file.fileno())
    os.replace(path + ".new", path)


def save(path, model):
    products = cross_products(np.loadtxt(path, delimiter=",", skiprows=1))
    write_model(products, model)


def solve_with_inverse(products):
    """Standard errors need the inverse."""
    return np.linalg.inv(products[:-1, :-1]) @ products[:-1, -1]


def summary(model):
    return solve_with_inverse(np.load(model))


def merge(first, second, model):
    write_model(np.load(first) + np.load(second), model)


def merge_and_solve(first, second, model):
    """Does all that blr's merge does, which prints the weights of the result."""
    products = np.load(first) + np.load(second)
    write_model(products, model)
    return solve_with_inverse(products)


if __name__ == "__main__":
    main(globals())
