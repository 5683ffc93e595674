"""Whatever holds the rows, blr reads the same values, and the result is of the caller's kind."""

import datetime
import decimal
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import FORMULA
from pandas.testing import assert_frame_equal

import blr


def arrow(df):
    return pa.Table.from_pandas(df, preserve_index=False)


def chunked(df):
    return pa.concat_tables([arrow(df[i : i + 7].astype({"kind": "category"})) for i in range(0, len(df), 7)])


@pytest.fixture(params=["whole", "pruned"])
def sending(request, monkeypatch):
    """Small frames go whole in one batch; large ones in many, with only the columns that are read."""
    if request.param == "pruned":
        monkeypatch.setattr("blr._frames.FEW_CELLS", 0)
        monkeypatch.setattr("blr._frames.BATCH_CELLS", 0)


@pytest.mark.filterwarnings("ignore:trust the robust")
@pytest.mark.usefixtures("sending")
@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda df: df.convert_dtypes(), pd.DataFrame),
        (lambda df: df.convert_dtypes(dtype_backend="pyarrow"), pd.DataFrame),
        (lambda df: df.astype(object), pd.DataFrame),
        (lambda df: df.astype({"kind": "category", "x": "Sparse[float]", "y": ">f8"}), pd.DataFrame),
        (pl.from_pandas, pl.DataFrame),
        (lambda df: pl.from_pandas(df).cast({"kind": pl.Categorical}), pl.DataFrame),
        (arrow, pa.Table),
        (chunked, pa.Table),
        (lambda df: arrow(df).combine_chunks().to_batches()[0], pa.Table),
        (lambda df: chunked(df).to_reader(), pa.Table),
        (lambda df: arrow(df).to_pydict(), pa.Table),
        (lambda df: arrow(df).to_pylist(), pa.Table),
    ],
)
def test_each_kind_of_frame(sales, make, kind):
    sales = pd.concat([sales.assign(x=sales["x"] + i / 99) for i in range(3)])
    want = blr.fit(sales, FORMULA).predict(sales)
    model = blr.fit(make(sales), FORMULA)
    got = model.predict(make(sales))
    assert type(got) is type(model.sample()) is type(model.coefficients()) is kind
    assert_frame_equal(got if kind is pd.DataFrame else got.to_pandas().set_index(sales.index), want, rtol=1e-12)


def test_paths(sales, file):
    sales[:100].to_csv(file.with_name("a.csv"), index=False)
    sales[100:].to_csv(file.with_name("b.csv"), index=False)
    model = blr.fit([file.with_name("a.csv"), str(file.with_name("b.csv"))], FORMULA, library="polars")
    got = model.predict(file)
    assert got.columns == [*sales.columns, "prediction", "std_error", "lower", "upper"]
    np.testing.assert_allclose(got["prediction"], blr.fit(sales, FORMULA).predict(sales)["prediction"])
    assert model.predict({"x": [0, 1], "kind": "b"}).height == 2 and model.predict({"x": 0, "kind": "abc"}).height == 1


@pytest.mark.usefixtures("sending")
def test_an_index_of_any_kind_and_no_rows_or_columns(sales):
    model = blr.fit(sales, FORMULA)
    for rows in sales.set_index(["at", "shop"]), sales.set_index("at")[::-3], sales[:0], sales[sales["x"].isna()]:
        got = model.predict(rows)
        assert got.index.identical(rows.index) and list(got.dtypes) == [float] * 4
    assert blr.fit(sales, "y ~ 1").predict(sales[[]])["prediction"].tolist() == pytest.approx([sales["y"].mean()] * 400)
    with pytest.warns(blr.BlrWarning):
        assert blr.fit(sales[:0], FORMULA).summary()["rows"] == 0
    assert len(blr.stream(sales[:0], FORMULA)) == 0


@pytest.mark.usefixtures("sending")
def test_columns_that_are_not_read_may_hold_anything(sales):
    odd = sales.assign(things=object(), complex=1j, lists=[[1, "a"]] * 400, huge=10**30, bytes=b"\xff")
    odd["surrogate"] = pd.Series("\ud800", odd.index, object)
    odd = pd.concat([odd, odd["w"]], axis=1)
    assert blr.fit(odd, FORMULA).summary() == blr.fit(sales, FORMULA).summary()
    objects = pl.from_pandas(sales).with_columns(things=pl.Series([object()] * 400), wide=pl.col("id").cast(pl.Int128))
    assert (
        blr.fit(objects, "y ~ wide").coefficients()["estimate"][1] == blr.fit(sales, "y ~ id").coefficients().iloc[1, 1]
    )
    for rows, column in (odd, "complex"), (objects, "things"):
        with pytest.raises(blr.BlrError, match=f'column "{column}" holds nested or binary data'):
            blr.fit(rows, f"y ~ {column}")
    with pytest.raises(blr.BlrError, match='there is no column "knd"; the nearest names are kind'):
        blr.fit(odd, "y ~ knd")


def test_columns_that_only_options_name_are_sent(sales, monkeypatch):
    def results():
        model = blr.fit(sales, "Y ~ x", weights="w", time="at", half_life="9d", id="id")
        clustered = blr.fit(sales, "y ~ x", cluster="id")
        figure = blr.plot(sales, "y ~ x", "forecast", x="AT", format="svg")
        return bytes(model), bytes(clustered), model.score(sales, report_by="shop").to_dict(), bytes(figure)

    whole = results()
    monkeypatch.setattr("blr._frames.FEW_CELLS", 0)
    assert results() == whole


@pytest.mark.parametrize(
    ("column", "terms"),
    [
        (pd.cut([1, 2, 8, 9, 1, 9], [0, 5, 10]), ["x[(5, 10]]"]),
        (pd.Categorical([10, 10, 20, 20, 10, None]), ["x[20]"]),
        (["01", "01", "02", "02", "01", None], ["x[02]"]),
        (["NA", "NA", "ZA", "ZA", "NA", None], ["x[ZA]"]),
        ([True, False, True, False, None, True], ["x[TRUE]"]),
        ([decimal.Decimal(i) / 4 for i in range(6)], ["x"]),
        ([1, 2.5, "3.5", None, 5, 7], ["x"]),
        ([datetime.date(2024, 1, i + 1) for i in range(6)], ["x"]),
        (pd.date_range("2024", periods=6, tz="Asia/Tokyo"), ["x"]),
        (pd.period_range("2024", periods=6, freq="M"), ["x"]),
        (pd.to_timedelta(range(6), "h"), ["x"]),
        (np.arange(6, dtype=np.float16), ["x"]),
    ],
)
def test_what_a_column_of_pandas_means(column, terms):
    df = pd.DataFrame({"x": column, 0: [1, 3, 2, 5, 4, 7]})
    assert blr.fit(df, "`0` ~ x").coefficients()["term"].tolist() == ["(Intercept)", *terms]


@pytest.mark.filterwarnings("ignore::blr.BlrWarning")
@pytest.mark.parametrize(
    ("formula", "options"),
    [("y ~ factor(shop)", {}), ("y ~ (1 | shop)", {}), ("y ~ 1", {"by": "shop"}), ("y ~ 1", {"cluster": "shop"})],
)
def test_nan_among_numbered_levels_is_missing(sales, formula, options):
    """One missing value turns a column of integers into floats."""
    sales = sales.assign(shop=sales["shop"].where(sales["id"] % 10 > 0))
    got, want = (blr.fit(rows, formula, **options) for rows in (sales, sales.astype({"shop": "Int64"})))
    assert got.summary() == want.summary()


@pytest.mark.parametrize("make", [pd.DataFrame.to_dict, lambda df: {"y": df["y"], "x": df["x"].sort_values()}])
def test_columns_with_labels_are_joined_by_them(sales, make):
    rows = sales[["y", "x"]].dropna().set_index(sales.dropna(subset=["y", "x"])["id"] * 3)
    slope, intercept = np.polyfit(rows["x"], rows["y"], 1)
    got = blr.fit(make(rows), "y ~ x").predict(make(rows))["prediction"]
    assert got.to_dict() == pytest.approx((intercept + slope * rows["x"]).to_dict())


@pytest.mark.parametrize("unit", ["M", "D", "h", "s", "ns"])
def test_numpys_times_in_dicts(sales, unit):
    model, day = blr.fit(sales, "y ~ at"), np.datetime64("2024-02-01", unit)
    want = model.predict({"at": [datetime.date(2024, 2, 1), None]})
    assert_frame_equal(model.predict({"at": day}), want[:1])
    assert_frame_equal(model.predict([{"at": day}, {"at": None}]), want)


@pytest.mark.filterwarnings("ignore::blr.BlrWarning")
def test_uuids_are_their_text(sales):
    ids = sales["shop"].map(lambda shop: uuid.UUID(int=shop << 70 | 10) if shop > 1 else None)
    got, want = (sales.assign(shop=shop) for shop in (ids, ids.map(str, na_action="ignore")))
    for formula, options in ("y ~ x", {"cluster": "shop"}), ("y ~ shop", {}):
        assert blr.fit(got, formula, **options).summary() == blr.fit(want, formula, **options).summary()


@pytest.mark.filterwarnings("ignore::blr.BlrWarning")
@pytest.mark.parametrize(
    "spell",
    [
        lambda shop: pd.Timestamp("2024-01-01") + pd.to_timedelta(shop, "D"),
        lambda shop: pd.Timestamp("2024-01-01") + pd.to_timedelta(6 * shop, "h"),
        lambda shop: pd.Timestamp("2024-01-01", tz="Asia/Tokyo") + pd.to_timedelta(shop, "D"),
    ],
)
def test_times_are_the_same_levels_in_a_frame_and_in_its_csv(sales, tmp_path, spell):
    timed, path = sales.assign(shop=spell(sales["shop"])), tmp_path / "timed.csv"
    timed.to_csv(path, index=False)
    want = blr.fit(sales, "y ~ x + factor(shop)").predict(sales)
    assert_frame_equal(blr.fit(path, "y ~ x + factor(shop)").predict(timed), want)
    assert blr.fit(path, "y ~ x", cluster="shop").update(timed, all_new=True).summary()["folds"] == 8
    assert len(blr.fit(path, FORMULA, by="shop").contrast("kind", group=timed["shop"].iloc[0])) == 1
