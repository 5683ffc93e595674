"""A model, held as the bytes of its file, and the verbs that make or use one."""

import contextlib
import json
import os
import random
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import _display, _frames
from ._display import Figure, Report, Reports
from ._frames import Frame, Kind, Rows
from ._process import BlrError, files
from ._verbs import call, claimed, lines, predictions


class Model(_display.Shown):
    """What has been learned. No process or file stays behind it, and a call that fails leaves it as it was.

    `Model(formula, **options)` has learned nothing yet. `bytes(model)` is the model file, and `Model(data)` takes
    one back. Each method's options are the flags of the command's verb of that name.

    Attributes:
        library: the kind of frame for a result that no input decides; at first that of the fitted data.
    """

    def __init__(self, formula: str | bytes, *, library: Kind | None = None, **options: object) -> None:
        if isinstance(formula, str):
            formula = call("python new", [formula], options)
        elif options or not isinstance(formula, bytes):
            raise TypeError("a Model is made of a formula and options, or of the bytes of a model file alone")
        self._data, self._library, self._learning = formula, _frames.checked(library), threading.Lock()

    def __bytes__(self) -> bytes:
        return self._data

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self._data,), {"_library": self._library}

    def __str__(self) -> str:
        """The summary as `blr summary` prints it."""
        return _text("summary", self._data, [], {})

    @property
    def library(self) -> Kind:
        return self._library or "pyarrow"

    @library.setter
    def library(self, kind: Kind) -> None:
        self._library = _frames.checked(kind)

    @property
    def formula(self) -> str:
        try:
            return str(json.loads(self._data)["formula"])
        except (ValueError, LookupError, TypeError) as error:
            raise BlrError("the model: this is not a blr model file") from error

    def update(self, data: object, **options: object) -> "Model":
        """Learn more rows, with the result of one fit over all of them. Returns this model."""
        with self._changing(data) as (path, rows):
            call("update", [path], options, rows, before=self._data, format="csv", scratch=True)
        return self

    def stream(self, data: object, **options: object) -> Frame:
        """Predict each row from all earlier ones, and then learn it. Returns what `predict` does."""
        return self._stream(data, self.formula, options)

    def _stream(self, data: object, formula: str, options: dict[str, object]) -> Frame:
        with self._changing(data) as (path, rows):
            return predictions("stream", [formula], options, rows, self.library, reader=path, state=path, scratch=True)

    @contextlib.contextmanager
    def _changing(self, data: object) -> Iterator[tuple[str, Rows | list[str]]]:
        """Yield a copy of the model file, and take it back if all goes well."""
        rows = _frames.source(data)
        with self._learning, files(self._data) as [path]:
            yield path, rows
            self._data, self._library = Path(path).read_bytes(), self._library or _kind(rows)

    def predict(self, data: object, **options: object) -> Frame:
        """Return prediction, std_error, lower and upper for each row, in the data's kind of frame and with its index.

        A row that lacks an input keeps its place, with nulls. For a path, the file's own columns come first.
        """
        with files(self._data) as paths:
            return predictions("predict", paths, options, _frames.source(data), self.library)

    def summary(self, level: float | None = None, **options: object) -> Any:
        """Return the JSON summary as a dict, or a list of them for a model with groups. It prints as a table."""
        return self._report("summary", [], {"level": level, **options})

    def coefficients(self, level: float | None = None, **options: object) -> Frame:
        """Return a frame with a row for each weight: any group's key, term, estimate, std_error and so on.

        With `each_level=True` the rows are the levels' own weights, and not the common ones.
        """
        return self.summary(level, **options).frame("levels" if options.get("each_level") else "coefficients")

    def contrast(self, what: str, **options: object) -> Any:
        """Compare a category's levels, or give an expression's interval, as JSON like `summary`."""
        return self._report("contrast", [what], options, warn=True)

    def _report(self, verb: str, arguments: list[str], options: dict[str, object], **own: Any) -> Report | Reports:
        data = self._data  # the text is made later, and must be of the model as it is now
        with files(data) as paths:
            objects = lines(call(verb, [*paths, *arguments], options, format="json", **own))
        return _display.report(objects, lambda: _text(verb, data, arguments, options), self.library)

    def score(self, data: object, **options: object) -> Frame:
        """Return how well the model predicts some rows: a frame of one row, or one for each that options ask for."""
        with files(self._data) as [path]:
            return _score(path, data, options, self.library)

    def sample(self, draws: int = 1, **options: object) -> Frame:
        """Return joint draws of the weights from the posterior, one a row."""
        with files(self._data) as paths:
            return _frames.tabulate(lines(call("sample", paths, options, draws=draws, format="json")), self.library)

    def plot(self, kind: str = "weights", data: object = None, *, format: str = "png", **options: object) -> Figure:
        """Draw one of the command's kinds of figure, or the kind "contrast" of `what`. The format "gif" animates."""
        return _plot(kind, self._data, data, format, options)

    def merge(self, *others: "Model", **options: object) -> "Model":
        """Return a new model that has learned this one's rows and the others'."""
        return merge(self, *others, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file: whole or not at all, and never over a file of another kind."""
        with files(self._data) as paths:
            call("merge", paths, {}, output=_frames.path_argument(path), format="json")


def fit(data: object, formula: str, *, library: Kind | None = None, **options: object) -> Model:
    """Learn a model from a DataFrame, an Arrow table or stream, a dict of columns, a path or a list of paths.

    The options are the flags of `blr fit`: `half_life="7d"` is `--half-life 7d`.
    """
    _check_formula(formula)
    rows = _frames.source(data)
    with files(b"") as [path]:
        # A summary in CSV has no room for its warnings, so blr says them aloud.
        call("fit", [formula], options, rows, before=b"", output=path, format="csv", scratch=True)
        return Model(Path(path).read_bytes(), library=library or _kind(rows))


def stream(
    data: object,
    formula: str,
    *,
    state: str | os.PathLike[str] | None = None,
    library: Kind | None = None,
    **options: object,
) -> Frame:
    """Predict each row from all earlier ones, as `Model.stream` does, with a new model.

    With `state`, go on from that model file if it exists, and save to it once all has gone well.
    Other writers wait meanwhile, as they do for the command.
    """
    _check_formula(formula)
    if state is None:
        return predictions("stream", [formula], options, _frames.source(data), library or "pyarrow", scratch=True)
    file = Path(state).expanduser()
    with claimed(_frames.path_argument(file)) as save:
        model = Model(file.read_bytes() if file.exists() else b"", library=library)
        result = model._stream(data, formula, options)
        save(bytes(model))
    return result


def score(data: object, formula: str, *, library: Kind = "pyarrow", **options: object) -> Frame:
    """Return how well a new model predicts each row from all earlier ones, as `Model.score` does."""
    _check_formula(formula)
    return _score(formula, data, options, library)


def plot(data: object, formula: str, kind: str = "predictive", *, format: str = "png", **options: object) -> Figure:
    """Draw a new model as it learns the data, as `Model.plot` does."""
    _check_formula(formula)
    return _plot(kind, formula, data, format, options)


def load(path: str | os.PathLike[str], *, library: Kind | None = None) -> Model:
    """Read and check a model file, whatever wrote it."""
    file = Path(path).expanduser().resolve(strict=True)
    return Model(call("merge", [str(file)], {}, output="-"), library=library)


def merge(first: Model, *others: Model, **options: object) -> Model:
    """Return a new model that has learned the rows of all these."""
    models = [first, *others]
    if not all(isinstance(model, Model) for model in models):
        raise TypeError("merge takes models, as in merge(a, b) or merge(*models); load() reads one from a file")
    with files(*map(bytes, models)) as paths:
        return Model(call("merge", paths, options, output="-"), library=first._library)


def _check_formula(formula: object) -> None:
    if not isinstance(formula, str):
        raise TypeError("the data come first, and then a formula such as 'y ~ x'")


def _kind(rows: Rows | list[str]) -> Kind | None:
    return rows.kind if isinstance(rows, Rows) else None


def _text(verb: str, model: bytes, arguments: list[str], options: dict[str, object]) -> str:
    with files(model) as paths:
        return call(verb, [*paths, *arguments], options).decode().rstrip()


def _score(subject: str, data: object, options: dict[str, object], otherwise: Kind) -> Frame:
    rows = _frames.source(data)
    return _frames.tabulate(lines(call("score", [subject], options, rows, format="json")), _kind(rows) or otherwise)


def _plot(kind: str, subject: str | bytes, data: object, format: str, options: dict[str, object]) -> Figure:
    rows = None if data is None else _frames.lasting(data)
    what = options.pop("what", None)
    if (kind == "contrast") != (what is not None) or (what and (rows is not None or isinstance(subject, str))):
        raise TypeError("a contrast is drawn from a model alone, as in model.plot('contrast', what='arm')")
    if not what and options.get("seed") is None:  # so that each format shows the same draws
        options["seed"] = random.SystemRandom().getrandbits(63)
    if isinstance(size := options.get("size"), list | tuple):
        options["size"] = "x".join(map(str, size))

    def draw(ending: str) -> bytes:
        with files(subject if isinstance(subject, bytes) else b"") as [path]:
            model = path if isinstance(subject, bytes) else subject
            verb, arguments = ("contrast", [model, str(what)]) if what else ("plot", [kind, model])
            output = Path(path).with_name(f"figure.{ending}")
            try:
                call(verb, arguments, options, rows, output=output, scratch=True)
            except BlrError as error:
                if rows is None and str(error).startswith("standard input: "):
                    raise BlrError(f"this figure needs rows, as in plot({kind!r}, data)") from None
                raise
            return output.read_bytes()

    return Figure(draw, format)
