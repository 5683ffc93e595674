"""A fitted model, held as the bytes of its file."""

import json
import os
from pathlib import Path
from typing import Any

from ._process import binary, flags, run


class Model:
    """What `fit` has learned. It holds no rows, and outlives the Spark session.

    `bytes(model)` is the model file, and `Model(data)` takes one back.
    """

    def __init__(self, data: bytes) -> None:
        self._data = data

    def __bytes__(self) -> bytes:
        return self._data

    def __str__(self) -> str:
        """The summary as `blr summary` prints it."""
        return self._run("summary", "-").decode().rstrip()

    def summary(self, level: float = 0.95) -> Any:
        """Return the JSON summary as a dict or, for a model with groups, a list with a dict for each."""
        lines = self._run("summary", "-", *flags(format="json", level=level)).splitlines()
        summaries = [json.loads(line) for line in lines]
        return summaries[0] if summaries and summaries[0]["group"] is None else summaries

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file on the driver's disk: whole or not at all, and never over a file of another kind."""
        self._run("merge", "-", *flags(output=Path(path).absolute(), format="json"))

    def _run(self, *arguments: str) -> bytes:
        return run([binary(), *arguments], self._data)


def load(path: str | os.PathLike[str]) -> Model:
    """Read and check a model file on the driver's disk, whatever wrote it."""
    return Model(run([binary(), "merge", "-", "--output=-"], Path(path).read_bytes()))
