"""The peers for yes/no outcomes and counts. Each stops as soon as it has five digits, and finds no standard errors."""

import os

from command import main


def read(path):
    import polars as pl

    table = pl.read_csv(path)
    return table.drop("y").to_numpy(), table["y"].to_numpy()


def glum(family, path):
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(family=family, alpha=0).fit(*read(path))
    return [model.intercept_, *model.coef_]


def sklearn(family, path, solver):
    from sklearn.linear_model import LogisticRegression, PoissonRegressor

    if family == "poisson":
        model = PoissonRegressor(alpha=0, solver=solver, tol=1e-7).fit(*read(path))
        return [model.intercept_, *model.coef_]
    model = LogisticRegression(C=float("inf"), solver=solver, tol=1e-7).fit(*read(path))
    return [model.intercept_[0], *model.coef_[0]]


def vw(path):
    from vowpalwabbit import Workspace

    Workspace(f"--data {path} --loss_function logistic --link logistic --predictions {os.devnull} --quiet").finish()


if __name__ == "__main__":
    main(globals())
