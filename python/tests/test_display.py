"""What a notebook is shown."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from conftest import FORMULA, command
from IPython.core.formatters import DisplayFormatter

import blr

MARKUP = "<img src=x onerror=alert(1)></pre>&amp;"


def shown(result):
    return DisplayFormatter().format(result)[0]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_users_text_stays_text(sales):
    sales = sales.replace({"kind": {"a": "!", "b": MARKUP}})
    model = blr.fit(sales, FORMULA)
    for result in model, model.summary(), model.contrast("kind"), blr.fit(sales.dropna(), "y ~ x", by="kind").summary():
        page = Page(shown(result)["text/html"])
        assert page.tags == ["pre"] and MARKUP in page.text == shown(result)["text/plain"] == str(result)
    svg = ElementTree.fromstring(shown(model.plot(format="svg", title=MARKUP))["image/svg+xml"])
    assert MARKUP in "".join(svg.itertext()) and not [node for node in svg.iter() if node.tag.endswith("img")]


def test_a_summary_is_of_the_model_as_it_was(sales):
    model = blr.fit(sales[:200], FORMULA)
    text, summary = str(model), model.summary()
    assert str(model.update(sales[200:])) != text == str(summary)


def test_many_groups_are_cut_short(sales):
    model = blr.fit(sales.assign(id=sales["id"] // 8), "w ~ 1", by="id")
    assert repr(model).count("\n") == 200 < str(model).count("\n") and "more lines" in shown(model)["text/html"]


def test_figures(sales, file, tmp_path):
    options = {"size": (500, 300), "xlim": (-1, 1), "hold": {"kind": "b"}, "seed": 1}
    figure = blr.plot(sales, FORMULA, **options)
    sales["y"] = 0.0  # which must not reach a figure that is drawn again
    flags = ["--size=500x300", "--xlim=-1,1", "--hold=kind=b", "--seed=1"]
    for ending in "png", "svg":
        command("plot", "predictive", FORMULA, file, *flags, "-o", tmp_path / f"want.{ending}")
        figure.save(tmp_path / f"got.{ending}")
        assert (tmp_path / f"got.{ending}").read_bytes() == (tmp_path / f"want.{ending}").read_bytes()
    assert base64.b64decode(shown(figure)["image/png"]) == bytes(figure) == (tmp_path / "want.png").read_bytes()
    with pytest.raises(blr.BlrError, match=r"\.png"):
        figure.save(tmp_path / "figure.jpg")
    assert not (tmp_path / "figure.jpg").exists()

    model = blr.fit(file, "y ~ x")
    with pytest.raises(blr.BlrError, match=r"needs rows, as in plot\('trace', data\)"):
        model.plot("trace")
    assert bytes(model.plot(format="pdf")).startswith(b"%PDF") and "image/png" in shown(model.plot(format="pdf"))
    with pytest.warns(blr.BlrWarning, match="every=190 would cover"):
        animation = blr.plot(file, "y ~ x", "posterior", format="gif", frames=3)
    assert base64.b64decode(shown(animation)["image/gif"]).startswith(b"GIF89a")


def test_the_figure_of_a_contrast(file, tmp_path):
    model = blr.fit(file, FORMULA)
    model.save(tmp_path / "m.blr")
    command("contrast", tmp_path / "m.blr", "kind", "--against=a", "-o", tmp_path / "want.png")
    assert bytes(model.plot("contrast", what="kind", against="a")) == (tmp_path / "want.png").read_bytes()
    with pytest.raises(TypeError, match="what='arm'"):
        model.plot("contrast")
