"""scikit-learn's own checks, and its own least squares, judge the estimator."""

import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import blr


@pytest.fixture
def rows():
    random = np.random.default_rng(1)
    X = random.normal(size=(60, 3))
    return X, X @ [1, 2, 3] + 4 + random.normal(size=60), random.uniform(0.5, 2, 60)


@pytest.mark.filterwarnings("ignore::blr.BlrWarning", "ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks():
    results = check_estimator(blr.Regressor())
    # That check runs only if SciPy was started with SCIPY_ARRAY_API set.
    assert {r["check_name"] for r in results if r["status"] != "passed"} <= {"check_array_api_input"}
    assert len(results) > 50
    check_dataframe_column_names_consistency("Regressor", blr.Regressor())


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_it_is_least_squares_in_any_number_of_parts(rows, fit_intercept):
    X, y, w = rows
    peer, ours = LinearRegression(fit_intercept=fit_intercept), blr.Regressor(fit_intercept=fit_intercept)
    peer.fit(np.r_[X, X[:40]], np.r_[y, y[:40]], np.r_[w[:40], np.ones(20), w[:40]])
    ours.partial_fit(X[:40], y[:40], w[:40]).partial_fit(X[40:], y[40:]).partial_fit(X[:40], y[:40], w[:40])
    np.testing.assert_allclose([*ours.coef_, ours.intercept_], [*peer.coef_, peer.intercept_])


def test_return_std(rows):
    X, y, w = rows
    peer = sm.WLS(y, sm.add_constant(X), w).fit().get_prediction(sm.add_constant(X), weights=1)
    got = blr.Regressor().fit(X, y, w).predict(X, return_std=True)
    np.testing.assert_allclose(got, [peer.predicted_mean, peer.se_obs])
    with pytest.raises(ValueError, match="began without sample_weight"):
        blr.Regressor().fit(X, y).partial_fit(X, y, w)


@pytest.mark.parametrize("terms", ["x + kind + (1 | shop)", "."])
def test_terms_read_a_dataframe_as_it_is(sales, terms):
    sales = sales.dropna(subset="y")[["x", "kind", "shop", "y", "w"]]
    X = sales[["x", "kind", "shop"]]
    ours = blr.Regressor(terms, options={"half_life": 500}).fit(X, sales["y"], sales["w"])
    want = blr.fit(sales, f"y ~ {terms}", half_life=500, weights="w").predict(sales)["prediction"]
    np.testing.assert_allclose(ours.predict(X), want)


def test_features_keep_their_names(sales):
    X = sales[["id", "shop", "w"]].set_axis(["unit price", "a`b", "Unnamed: 0"], axis=1)
    ours = blr.Regressor().fit(X, sales["w"] + sales["id"])
    np.testing.assert_allclose(ours.coef_, [1, 0, 1], atol=1e-9)
    assert "unit price" in str(ours.model_)


@pytest.mark.filterwarnings("ignore:the data contradict")
def test_in_a_search(rows):
    X, y, _ = rows
    priors = {"regressor__prior": ["normal(0,0.001)", "auto"]}
    search = GridSearchCV(make_pipeline(StandardScaler(), blr.Regressor()), priors, cv=2).fit(X, y)
    assert search.best_params_ == {"regressor__prior": "auto"}
