"""Finds the blr binary on the driver, and takes it and this package to the executors."""

import atexit
import contextlib
import hashlib
import io
import os
import shutil
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import IO

from pyspark import SparkContext, SparkFiles, TaskContext

from ._process import BlrError, files, pipes

_shipping = threading.Lock()


def local() -> str:
    """Return the path of the driver's binary."""
    named = os.environ.get("BLR_BINARY")
    if path := shutil.which(named or "blr"):
        return path
    if named:
        raise BlrError(f"BLR_BINARY is {named!r}, which is not a program that can be run")
    raise BlrError(
        "blr_spark needs the blr binary, which is not on PATH; "
        "build it with 'CGO_ENABLED=0 go build ./cmd/blr' and put it there, or give its path in BLR_BINARY"
    )


class Shipped:
    """The binary, as a task finds it on its executor."""

    def __init__(self, context: SparkContext) -> None:
        source = Path(os.environ.get("BLR_EXECUTOR_BINARY") or local())
        if not source.is_file():
            raise BlrError(f"BLR_EXECUTOR_BINARY is {str(source)!r}, which is not a file")
        self._name = _ship(context, context.addFile, source.read_bytes())
        _ship(context, context.addPyFile, _archive(), ".zip")

    @property
    def path(self) -> str:
        return SparkFiles.get(self._name)

    @contextlib.contextmanager
    def step(self, verb: str, model: bytes, options: Sequence[str]) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Run one of the steps of `blr spark` on this task's partition and cores."""
        task = TaskContext.get()
        assert task is not None, "only a task has a partition"
        command = [self.path, "spark", verb, f"--name=partition {task.partitionId()}", *options]
        with files(model) as paths, pipes([*command, *paths], task.cpus()) as ends:
            yield ends


def _archive() -> bytes:
    """Return this package as a zip file, whose bytes depend on its source alone."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for file in resources.files(__package__).iterdir():
            if file.name.endswith(".py"):
                archive.writestr(zipfile.ZipInfo(f"{__package__}/{file.name}"), file.read_bytes())
    return content.getvalue()


def _ship(context: SparkContext, add: Callable[[str], None], content: bytes, suffix: str = "") -> str:
    """Hand Spark a file once, and return its name. Spark never replaces a file, so the content decides the name."""
    name = f"blr-{hashlib.sha256(content).hexdigest()[:16]}{suffix}"
    with _shipping:
        if not any(file.endswith(name) for file in context.listFiles):
            folder = tempfile.mkdtemp(prefix="blr-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)  # an executor that joins late still fetches it
            path = Path(folder, name)
            path.write_bytes(content)
            path.chmod(0o755)
            add(str(path))
    return name
