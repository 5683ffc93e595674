"""Each verb gives what the command gives, to the bit."""

import copy
import datetime
import io
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import statsmodels.formula.api as smf
from conftest import FORMULA, command, command_csv, command_json
from pandas.testing import assert_frame_equal

import blr

ADDED = ["prediction", "std_error", "lower", "upper"]


@pytest.fixture
def saved(file):
    command("fit", FORMULA, file, "-o", file.with_name("m.blr"))
    return file.with_name("m.blr")


def test_agrees_with_statsmodels(sales):
    model, peer = blr.fit(sales, FORMULA), smf.ols("y ~ x + C(kind)", sales.reset_index()).fit()
    ours = model.coefficients().set_index("term").loc[["(Intercept)", "kind[b]", "kind[c]", "x"]]
    np.testing.assert_allclose(ours[["estimate", "std_error"]], np.c_[peer.params, peer.bse], rtol=1e-10)
    new = sales.dropna()
    np.testing.assert_allclose(model.predict(new)[["lower", "upper"]], peer.get_prediction(new).conf_int(obs=True))


def test_yes_and_no_agree_with_statsmodels(sales):
    sales = sales.dropna().assign(sold=lambda df: df["y"] > 4)
    model, peer = blr.fit(sales, "sold ~ x", family="binomial"), smf.logit("I(1 * sold) ~ x", sales).fit(disp=False)
    np.testing.assert_allclose(model.coefficients()[["estimate", "std_error"]], np.c_[peer.params, peer.bse], rtol=1e-4)
    got = model.predict(sales)
    assert got.index.equals(sales.index) and (got["lower"] > 0).all() and (got["upper"] < 1).all()
    np.testing.assert_allclose(got["prediction"], peer.predict(sales), atol=0.01)
    assert blr.stream(sales, "sold ~ x", family="binomial")["prediction"][50:].between(0, 1).all()


@pytest.mark.filterwarnings("ignore::blr.BlrWarning")
@pytest.mark.parametrize(
    ("formula", "options", "flags"),
    [
        (FORMULA, {"weights": "w", "prior": None, "skip_bad": False}, ["--weights=w"]),
        ("y ~ x + (1 | shop)", {}, []),
        (FORMULA, {"cluster": "shop"}, ["--cluster=shop"]),
        (FORMULA, {"errors": "robust"}, ["--errors=robust"]),
        ("I(y > 4) ~ x + kind", {"family": "binomial"}, ["--family=binomial"]),
        ("shop ~ x + kind", {"family": "poisson", "cluster": "id"}, ["--family=poisson", "--cluster=id"]),
        (FORMULA, {"family": "student"}, ["--family=student"]),
        ("y ~ x", {"by": ["kind", "shop"]}, ["--by=kind,shop"]),
        (FORMULA, {"prior": ["auto", "x=normal(0,1)"]}, ["--prior=auto", "--prior=x=normal(0,1)"]),
        (
            FORMULA,
            {"prior": {"x": "normal(0,1)"}, "noise_sd": np.float64(2)},
            ["--prior=x=normal(0,1)", "--noise-sd=2"],
        ),
        (FORMULA, {"half_life": pd.Timedelta("2D"), "time": "at"}, ["--half-life=172800s", "--time=at"]),
        (FORMULA, {"window": 5e1, "na": [3, "a"]}, ["--window=50", "--na=3,a"]),
        (
            FORMULA,
            {"time": "at", "half_life": "7d", "max_time": datetime.date(2024, 1, 9), "skip_bad": True},
            ["--time=at", "--half-life=7d", "--max-time=2024-01-09", "--skip-bad"],
        ),
    ],
)
def test_options_are_the_flags(sales, file, formula, options, flags):
    summary = blr.fit(sales, formula, **options).summary(0.8)
    assert (summary if "by" in options else [summary]) == command_json("fit", formula, file, "--level=0.8", *flags)


def test_two_updates_or_a_merge_equal_one_fit(sales):
    def weights(model):  # but for the robust errors, whose folds follow the inputs
        return model.coefficients()[["term", "estimate", "std_error"]]

    whole = weights(blr.fit(sales, FORMULA))
    first, second = blr.Model(FORMULA).update(sales[:150]), blr.fit(sales[150:], FORMULA)
    assert_frame_equal(weights(blr.merge(first, second)), whole, rtol=1e-12)
    assert first.update(sales[150:]) is first
    assert_frame_equal(weights(first), whole, rtol=1e-12)


def test_rows_count_once(sales):
    model = blr.fit(sales, FORMULA)
    before = model.summary()
    with pytest.warns(blr.BlrWarning, match=r"replays rows.*\(all_new=True would") as caught:
        model.update(sales)
    assert caught[0].filename == __file__ and model.summary()["rows"] == before["rows"]
    with pytest.raises(blr.BlrError, match="cannot merge model 1 and model 2"):
        model.merge(model)
    assert model.update(sales, all_new=True).summary()["rows"] == 2 * before["rows"]


def test_threads_lose_no_update(sales):
    model = blr.Model("w ~ id")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(model.update, [sales[i::8] for i in range(8)]))
    assert model.summary()["rows"] == len(sales)


def test_predict(sales, file, saved):
    got = blr.load(saved).predict(sales, level=0.5, interval="mean", threshold=4)
    want = command_csv("predict", saved, file, "--level=0.5", "--interval=mean", "--threshold=4")
    assert got["prediction"].isna().sum() == sales[["x", "kind"]].isna().any(axis=1).sum() > 0
    assert_frame_equal(got, want[[*ADDED, "p_above"]].set_index(sales.index), check_exact=True)


@pytest.mark.filterwarnings("error")
def test_stream(sales, file, tmp_path):
    want = command_csv("stream", FORMULA, file, "--surprise")[[*ADDED, "surprise"]].set_index(sales.index)
    assert_frame_equal(blr.stream(sales, FORMULA, surprise=True), want, check_exact=True)
    model = blr.Model(FORMULA)
    for stream in model.stream, lambda rows, **more: blr.stream(rows, FORMULA, state=tmp_path / "s.blr", **more):
        assert_frame_equal(pd.concat([stream(sales[i : i + 200], surprise=True) for i in (0, 200)]), want)
    assert bytes(blr.load(tmp_path / "s.blr")) == bytes(model)
    with pytest.raises(blr.BlrError, match="the state of another model"):
        blr.stream(sales, "y ~ w", state=tmp_path / "s.blr")


def test_streams_on_one_state_take_turns(sales, tmp_path):
    sales, state = sales.dropna(), tmp_path / "s.blr"
    table = pa.Table.from_pandas(sales[:100])

    def batches():  # another writer comes while these rows are being read
        other = pool.submit(blr.stream, sales[100:], FORMULA, state=state)
        assert not wait([other], timeout=0.5).done
        yield from table.to_batches()

    with ThreadPoolExecutor() as pool:
        blr.stream(pa.RecordBatchReader.from_batches(table.schema, batches()), FORMULA, state=state)
    assert blr.load(state).summary()["rows"] == len(sales)
    before = state.read_bytes()
    with pytest.raises(blr.BlrError, match="kind"):
        blr.stream(sales[["y", "x"]], FORMULA, state=state)
    assert state.read_bytes() == before and list(tmp_path.iterdir()) == [state]
    with pytest.raises(blr.BlrError, match="cannot write"):
        blr.stream(sales, FORMULA, state=tmp_path / "nowhere" / "s.blr")


@pytest.mark.parametrize(("options", "again"), [({"id": "id"}, [3, 300, 4, 301, 302]), ({}, [*range(100), 300, 301])])
def test_rows_that_a_stream_leaves_out_keep_their_places(sales, options, again):
    sales = sales.dropna().assign(id=lambda df: np.arange(len(df)))
    model = blr.fit(sales[:100], FORMULA, **options)
    rows = sales.iloc[again]
    want = copy.copy(model).stream(rows[rows["id"] >= 300])
    with pytest.warns(blr.BlrWarning, match="learned before"):
        got = model.stream(rows)
    assert got.index.equals(rows.index) and got[(rows["id"] < 300).to_numpy()].isna().all(axis=None)
    assert_frame_equal(got[(rows["id"] >= 300).to_numpy()], want)


@pytest.mark.filterwarnings("error")
def test_score_sample_and_contrast(sales, file, saved):
    model = blr.load(saved)
    assert model.score(file, report_by="shop").to_pylist() == command_json("score", saved, file, "--report-by=shop")
    scores = blr.score(sales, FORMULA, half_life=[50, None])
    assert scores.to_dict("records") == command_json("score", FORMULA, file, "--half-life=50,none")
    assert model.sample(3, seed=7).to_pylist() == command_json("sample", saved, "-n3", "--seed=7")
    contrast = model.contrast("kind", against="a", lower_is_better=True)
    flags = ["--against=a", "--lower-is-better"]
    assert [contrast] == command_json("contrast", saved, "kind", *flags)
    assert str(contrast) == command("contrast", saved, "kind", *flags).decode().rstrip()
    assert contrast.frame("pairs").to_pylist() == contrast["pairs"]
    weights = {row["term"]: row["estimate"] for row in model.summary()["coefficients"]}
    assert model.contrast("-kind[b]")["expression"]["estimate"] == pytest.approx(-weights["kind[b]"])


def test_a_contrast_warns_as_the_command_does(sales):
    rows = sales.assign(kind="a")
    for by, once in (None, "^kind has only one level"), ("shop", "(?m)^in 8 of the 8 groups.*has only one level"):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            model = blr.fit(rows, FORMULA, by=by)
        with pytest.warns(blr.BlrWarning, match=once):
            model.contrast("kind")


@pytest.mark.parametrize("no", [False, np.False_])
def test_a_truth_value_names_its_level(sales, no):
    rows = sales.assign(odd=sales["shop"] % 2 == 1)
    [pair] = blr.fit(rows, "y ~ odd").contrast("odd", against=no)["pairs"]
    assert pair["estimate"] == pytest.approx(rows.groupby("odd")["y"].mean().diff().iloc[1])
    assert [c["group"] for c in blr.fit(rows, FORMULA, by="odd").contrast("kind", group=no)] == [{"odd": "FALSE"}]


def test_a_groups_key_leads_its_weights(sales):
    weights = blr.fit(sales.rename(columns={"w": "term"}).assign(term="t"), "y ~ x", by=["shop", "term"]).coefficients()
    assert list(weights.columns[:4]) == ["shop", "term (group)", "term", "estimate"] and len(weights) == 16


def test_save_load_and_pickle(sales, saved, file, tmp_path, monkeypatch):
    model = blr.fit(sales, FORMULA)
    monkeypatch.chdir(tmp_path)
    for name in "-", "a ~ b.blr", "--help":
        model.save(name)
        assert bytes(blr.load(name)) == bytes(model) == saved.read_bytes()
    again = pickle.loads(pickle.dumps(model))
    assert bytes(again) == bytes(model) and again.library == "pandas" and again.formula == FORMULA
    assert pickle.loads(pickle.dumps(model.summary())) == model.summary()
    blr.Model("y ~ .").save("empty.blr")
    assert blr.load("empty.blr").update(sales[["x", "y"]]).summary()["rows"] > 0
    content = file.read_bytes()
    with pytest.raises(blr.BlrError, match="model"):
        model.save(file)
    with pytest.raises(blr.BlrError, match=r"sales\.parquet"):
        blr.load(file)
    with pytest.raises(FileNotFoundError):
        blr.load("nowhere.blr")
    assert file.read_bytes() == content


@pytest.mark.parametrize("format", ["arrow", "parquet"])
def test_the_commands_typed_output_is_what_pyarrow_reads(saved, tmp_path, format):
    columns = {
        "x": pa.array([0.1, None, 3], pa.float32()),
        "kind": ["a", "=1+1", None],
        "z": [2**63 - 1, None, -1],
        "unsigned": pa.array([2**64 - 1, 0, None], pa.uint64()),
        "money": pa.array(["-0.07", None, "1234567890123456.78"]).cast(pa.decimal128(18, 2)),
        "flag": [True, None, False],
        "day": pa.array([-1, None, 20_000], pa.date32()),
        "at": pa.array([1_700_000_000_123_456_789, -1, None], pa.timestamp("ns", "UTC")),
    }
    rows = pa.table(columns)
    pq.write_to_dataset(rows, tmp_path / "folder")
    for path in tmp_path / "folder", *(tmp_path / "folder").iterdir():
        written = command("predict", saved, path, "--format", format)
        got = pq.read_table(io.BytesIO(written)) if format == "parquet" else pa.ipc.open_stream(written).read_all()
        assert got.column_names == [*columns, *ADDED] and got.select(list(columns)).to_pydict() == rows.to_pydict()
        assert_frame_equal(got.select(ADDED).to_pandas(), command_csv("predict", saved, path)[ADDED], check_exact=True)


def test_frames_of_results(sales):
    model = blr.fit(sales, "y ~ x + (1 | shop)")
    assert model.coefficients(each_level=True).to_dict("records") == model.summary(each_level=True)["levels"]
    with pytest.raises(KeyError, match="each_level=True"):
        model.summary().frame("levels")
    model = blr.fit(sales.dropna().assign(y=lambda df: df["y"] > 4), FORMULA, family="binomial")
    weights, summary = model.coefficients(), model.summary()
    np.testing.assert_allclose(weights["ratio_lower"], np.exp(weights["lower"]))
    assert summary.frame("notes")["notes"].tolist() == summary["notes"] != []
    assert model.contrast("2*x").frame("expression")["estimate"].tolist() == [2 * weights["estimate"][1]]


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_missing_values_in_dicts(sales, missing):
    model = blr.fit(sales, FORMULA)
    got = model.predict([{"x": 1, "kind": "a"}, {"x": missing, "kind": "a"}, {"x": 1, "kind": missing}])
    assert got["prediction"].isna().tolist() == [False, True, True]
