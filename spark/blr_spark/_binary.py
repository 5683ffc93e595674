"""Takes the blr binary and this package to the executors, and runs it there."""

import atexit
import contextlib
import hashlib
import io
import os
import shutil
import subprocess
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import IO, cast

from pyspark import SparkContext, SparkFiles, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.classic.dataframe import DataFrame as ClassicDataFrame

from ._process import BlrError, binary, files, run, running

_shipping = threading.Lock()

_OTHER_PLATFORM = "; if the executors are of another platform than the driver, name their build in BLR_EXECUTOR_BINARY"


def check_classic(df: object) -> None:
    """Refuse a DataFrame whose session cannot ship files."""
    if isinstance(df, ClassicDataFrame):
        return
    if isinstance(df, DataFrame):
        raise BlrError(
            "this DataFrame is from Spark Connect, which has no SparkContext to take the blr binary to the executors; "
            "run the job in a classic session, with no remote() or SPARK_REMOTE"
        )
    raise TypeError(f"blr_spark takes a Spark DataFrame, and not {type(df).__name__}; the package blr takes others")


class Shipped:
    """The binary, as a task finds it on its executor."""

    def __init__(self, context: SparkContext) -> None:
        source = Path(os.environ.get("BLR_EXECUTOR_BINARY") or binary())
        if not source.is_file():
            raise BlrError(f"BLR_EXECUTOR_BINARY is {str(source)!r}, which is not a file")
        self._name = _ship(context, context.addFile, source.read_bytes())
        _ship(context, context.addPyFile, _archive(), ".zip")

    def merge(self, models: Sequence[bytes]) -> bytes:
        with _files(*models) as paths:
            return run([SparkFiles.get(self._name), "merge", "--output=-", *paths], hint=_OTHER_PLATFORM)

    @contextlib.contextmanager
    def step(self, verb: str, model: bytes, options: Sequence[str]) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Run a verb on this task's partition and cores, and yield its input and output."""
        task = TaskContext.get()
        assert task is not None, "only a task has a partition"
        command = [SparkFiles.get(self._name), *verb.split(), f"--name=partition {task.partitionId()}", *options]
        env = {**os.environ, "GOMAXPROCS": str(task.cpus())}
        with (
            _files(model) as paths,
            running([*command, *paths], subprocess.PIPE, env=env, quiet=True, hint=_OTHER_PLATFORM) as process,
        ):
            yield cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)


def _files(*models: bytes) -> contextlib.AbstractContextManager[list[str]]:
    """Spark may kill a task outright, and clears up only its own folders."""
    return files(*models, parent=SparkFiles.getRootDirectory())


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
