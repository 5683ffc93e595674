"""A failure is an exception in Python's words, which changes nothing and leaves nothing behind."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from conftest import FORMULA

import blr


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x", {"half_lfe": 3}, r"^there is no option half_lfe=$"),
        ("y ~ x", {"noise_sd": "much"}, r'^noise_sd="much": '),
        ("y ~ x", {"level": 95}, r'^level="95": .*between 0 and 1'),
        ("y ~ x", {"prior": "nosuch=auto"}, "nosuch"),
        ("y ~ x", {"weights": "--skip-bad"}, 'there is no column "--skip-bad"'),
        ("y ~ x +", {}, r"y ~ x \+\n *\^"),
        ("y ~ log(id)", {}, r"^the DataFrame, row 1 \(index \d+\): log\(id\) is -Inf.*\(skip_bad=True would skip"),
    ],
)
def test_messages(sales, formula, options, message):
    with pytest.raises(blr.BlrError, match=message):
        blr.fit(sales, formula, **options)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda df: blr.fit(FORMULA, df), "the data come first"),
        (lambda df: blr.fit(df.to_numpy(), FORMULA), "and not ndarray"),
        (lambda df: blr.fit(df["y"], FORMULA), "and not Series"),
        (lambda df: blr.fit([], FORMULA), "and not list"),
        (lambda df: blr.fit(pl.from_pandas(df).lazy(), FORMULA), r"collect\(\)"),
        (lambda df: blr.fit(df, FORMULA, output="m.blr"), r"call save\(\)"),
        (lambda df: blr.stream(df, FORMULA, follow=True), "the command can follow"),
        (lambda df: blr.fit(df, FORMULA, weights=df["w"]), "weights takes the name of a column"),
        (lambda df: blr.merge([blr.Model(FORMULA)]), "merge takes models"),
    ],
)
def test_wrong_calls(sales, mistake, message):
    with pytest.raises(TypeError, match=message):
        mistake(sales)


def test_messages_speak_of_the_index(sales):
    with pytest.warns(blr.BlrWarning, match=rf"skipped the DataFrame, row 1 \(index {sales.index[0]}\): "):
        blr.stream(sales, "y ~ log(id)")
    with pytest.raises(blr.BlrError, match=r'no column "label".*reset_index\(\)'):
        blr.fit(sales, FORMULA, cluster="label")


def test_the_row_that_decides_a_fit_has_its_label_in_its_own_frame_only(sales):
    wild = sales.assign(y=sales["y"].mask(sales["id"] == 200, 9999))
    named = rf"decides the fit, at the DataFrame, row 201 \(index {sales.index[200]}\): "
    with pytest.warns(blr.BlrWarning, match=named):
        blr.fit(sales[250:], "y ~ x").update(wild[:250])
    with pytest.warns(blr.BlrWarning, match=named):
        model = blr.fit(wild[:250], "y ~ x")
    with pytest.warns(blr.BlrWarning, match="decides the fit, at the DataFrame, row 201: "):
        model.update(sales[250:])


def test_a_failure_changes_nothing(sales, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    model = blr.fit(sales, "y ~ log(w)")
    before, w = bytes(model), np.linspace(1, 2, 10**6)
    w[300_000] = 0  # blr stops while rows are still being sent
    with pytest.raises(blr.BlrError, match=r"row 300001 \(position 300000\)"):
        model.update(pa.table({"y": w, "w": w}))

    def batches(failure):
        yield pa.record_batch({"y": w[:9999], "w": w[:9999]})
        raise failure("the source went away")

    schema = pa.schema({"y": pa.float64(), "w": pa.float64()})
    for verb in model.update, model.stream, lambda rows: blr.stream(rows, "y ~ w", state=tmp_path / "s.blr"):
        for failure in ConnectionError, KeyboardInterrupt:
            with pytest.raises(failure, match="the source went away"):
                verb(pa.RecordBatchReader.from_batches(schema, batches(failure)))
    assert bytes(model) == before and not list(tmp_path.iterdir())


ENDLESS = """
import itertools, sys, numpy, pyarrow, blr
batch = pyarrow.record_batch({"x": numpy.arange(5000.0), "y": numpy.arange(5000.0) % 7})
rows = pyarrow.RecordBatchReader.from_batches(batch.schema, itertools.repeat(batch, 10**5))
model = blr.Model("y ~ x")
before = bytes(model)
try:
    getattr(model, sys.argv[1])(sys.argv[2] or rows, all_new=True)
except KeyboardInterrupt:
    print("unchanged" if bytes(model) == before else "changed", flush=True)
    sys.stdin.read()  # a notebook lives on
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it finds processes in /proc")
@pytest.mark.parametrize("signal_to", [os.kill, os.killpg], ids=["python alone", "all, as a terminal does"])
@pytest.mark.parametrize(("verb", "waiting"), [("update", False), ("stream", False), ("stream", True)])
def test_ctrl_c_leaves_no_process(tmp_path, signal_to, verb, waiting):
    (tmp_path / "temporary").mkdir()
    os.mkfifo(tmp_path / "silent")
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS, verb, str(tmp_path / "silent") if waiting else ""],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(tmp_path / "temporary")},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as python:
        try:
            deadline = time.monotonic() + 60
            while not any(f"\0{verb}\0" in line and "/blr\0" in line for line in children(python.pid)):
                assert python.poll() is None and time.monotonic() < deadline
                time.sleep(0.01)
            time.sleep(0.1)
            signal_to(python.pid, signal.SIGINT)
            assert python.stdout.readline() == b"unchanged\n"
            assert not children(python.pid) and not list((tmp_path / "temporary").iterdir())
        finally:
            os.killpg(python.pid, signal.SIGKILL)


def children(parent):
    """Return the command lines of a process's children, dead or alive."""
    lines = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # it has just ended
            if int((process / "stat").read_text().rpartition(")")[2].split()[1]) == parent:
                lines.append((process / "cmdline").read_text())
    return lines
