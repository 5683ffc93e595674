"""Takes the caller's kind of frame to Arrow, and results back to that kind."""

import contextlib
import os
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence, Sized
from typing import IO, Any, Literal, TypeAlias, get_args

import pyarrow as pa

Kind: TypeAlias = Literal["pandas", "polars", "pyarrow"]

# A pandas or polars DataFrame, or a pyarrow Table. Only pyarrow need be installed, so no type can name them.
Frame: TypeAlias = Any

# A batch has about this many cells, however the caller's rows are chunked, so that the bits cannot depend on that.
BATCH_CELLS = 1 << 19

# A frame of fewer cells is sent whole, which is quicker than asking which columns are read.
FEW_CELLS = 200_000


class Rows:
    """A table in memory. A subclass for each kind of frame converts its columns."""

    kind: Kind | None = None
    names: list[str]
    length: int

    def __init__(self, data: Any) -> None:
        self.data = data

    def column(self, index: int) -> Any:
        """Return a column as Arrow, or as a NumPy array of numbers."""
        raise NotImplementedError

    def is_small(self) -> bool:
        return self.length * len(self.names) < FEW_CELLS

    def batches(self, wanted: Collection[int] | None) -> Iterator[pa.RecordBatch]:
        """Yield at least one batch. Columns that are not wanted keep their names, and take no room."""
        columns = [self._readable(j) if wanted is None or j in wanted else None for j in range(len(self.names))]
        step = max(BATCH_CELLS // max(len(columns if wanted is None else wanted), 1), 1024)
        for start in range(0, max(self.length, 1), step):
            count = min(step, self.length - start)
            arrays = [pa.nulls(count) if c is None else _contiguous(c[start : start + count]) for c in columns]
            # A table with no columns needs one to count its rows by.
            yield pa.RecordBatch.from_arrays(arrays or [pa.nulls(count)], self.names or [""])

    def _readable(self, index: int) -> Any:
        """A column that Arrow has no type for is sent as binary, which blr refuses only if the formula reads it."""
        try:
            return self.column(index)
        except (pa.ArrowException, TypeError, UnicodeError):
            return pa.nulls(self.length, pa.binary())

    def send(self, pipe: IO[bytes], wanted: Collection[int] | None) -> None:
        stream = None
        for batch in self.batches(wanted):
            stream = stream or pa.ipc.new_stream(pipe, batch.schema)
            stream.write_batch(batch)

    def label(self, position: int) -> str:
        """Say how the caller finds a row."""
        return f"position {position}"

    def index_names(self) -> Sequence[object]:
        """Return the names that the caller may take for those of columns."""
        return []

    def beside(self, result: pa.Table, otherwise: Kind) -> Frame:
        """Return a table that has a row for each of these, as this kind of frame."""
        return convert(result, self.kind or otherwise)


class _Arrow(Rows):
    def __init__(self, data: pa.Table, kind: Kind | None) -> None:
        super().__init__(data)
        self.kind, self.names, self.length = kind, data.column_names, data.num_rows

    def column(self, index: int) -> Any:
        return self.data.column(index)


class _Stream(Rows):
    """Batches that can be read only once, and may not fit in memory. Their length is known once they are sent."""

    kind = "pyarrow"

    def __init__(self, data: pa.RecordBatchReader) -> None:
        super().__init__(data)
        self.names, self.length = data.schema.names, 0

    def is_small(self) -> bool:
        return False

    def batches(self, wanted: Collection[int] | None) -> Iterator[pa.RecordBatch]:
        yield from _Arrow(self.data.schema.empty_table(), None).batches(wanted)
        for batch in self.data:
            self.length += batch.num_rows
            yield from _Arrow(pa.Table.from_batches([batch]), None).batches(wanted)


class _Polars(Rows):
    kind = "polars"

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.names, self.length = data.columns, data.height

    def column(self, index: int) -> Any:
        import polars as pl

        series = self.data.to_series(index)
        if str(series.dtype) in ("Int128", "UInt128"):  # which Arrow lacks
            return series.cast(pl.String).to_arrow().cast(pa.decimal256(39))
        if series.dtype == pl.Object:
            raise TypeError("Arrow would hold the objects' addresses")
        return series.to_arrow()


class _Pandas(Rows):
    kind = "pandas"

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.names, self.length = [str(name) for name in data.columns], len(data)
        self._series = [series for _, series in data.items()]

    def column(self, index: int) -> Any:
        import numpy as np
        import pandas as pd

        series = self._series[index]
        if isinstance(series.dtype, pd.SparseDtype):
            series = series.sparse.to_dense()
        if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiu" and series.dtype.itemsize <= 8:
            # NaN is a missing value to blr, so nothing need look for it. Slices are converted while blr works.
            return series.to_numpy().astype(series.dtype.newbyteorder("="), copy=False)
        if isinstance(series.dtype, pd.CategoricalDtype):
            levels = series.cat.categories
            if levels.dtype.kind == "O":  # the intervals of pd.cut, periods, or a mixture
                levels = levels.map(str)
            codes = series.cat.codes.to_numpy()
            return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), _contiguous(pa.array(levels)))
        if series.dtype != object:
            return pa.array(series)
        with contextlib.suppress(pa.ArrowException, OverflowError):
            return pa.array(series)
        # Mixed values are read as the cells of a CSV file are, so that a message can name the one that is amiss.
        return pa.array(series.map(str).to_numpy(object), pa.string(), mask=series.isna().to_numpy())

    def label(self, position: int) -> str:
        return f"index {self.data.index[position : position + 1].tolist()[0]!r}"

    def index_names(self) -> Sequence[object]:
        return list(self.data.index.names)

    def beside(self, result: pa.Table, otherwise: Kind) -> Frame:
        frame = convert(result, "pandas")
        frame.index = self.data.index
        return frame


def _contiguous(values: Any) -> pa.Array:
    if isinstance(values, pa.ChunkedArray):
        return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    return values if isinstance(values, pa.Array) else pa.array(values, from_pandas=False)


def _is(data: object, library: str, name: str) -> bool:
    """A library that has not been imported has made no object."""
    return isinstance(data, getattr(sys.modules.get(library), name, ()))


def source(data: object) -> Rows | list[str]:
    """Return rows in memory, or the paths of files."""
    if isinstance(data, Rows):
        return data
    if _is(data, "pandas", "DataFrame"):
        return _Pandas(data)
    if _is(data, "polars", "DataFrame"):
        return _Polars(data)
    if isinstance(data, pa.Table | pa.RecordBatch):
        return _Arrow(pa.table(data), "pyarrow")
    if isinstance(data, pa.RecordBatchReader):  # as it is, since Arrow's C interface would garble a KeyboardInterrupt
        return _Stream(data)
    if isinstance(data, Mapping):
        if any(isinstance(column, Mapping) or _is(column, "pandas", "Series") for column in data.values()):
            import pandas as pd  # whose rules join such columns by their labels

            return _Pandas(pd.DataFrame(dict(data)))
        return _Arrow(_table(data), None)
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        return _Arrow(_table(_by_column(data)), None)
    paths = data if isinstance(data, list | tuple) else [data]
    if paths and all(isinstance(path, str | os.PathLike) for path in paths):
        return [path_argument(path) for path in paths]
    if hasattr(data, "__arrow_c_stream__") and not _is(data, "pandas", "Series") and not _is(data, "polars", "Series"):
        return _Stream(pa.RecordBatchReader.from_stream(data))
    raise TypeError(
        "the data must be a pandas or polars DataFrame, an Arrow table or stream, dicts or a path, "
        f"and not {type(data).__name__}" + ("; call its collect()" if _is(data, "polars", "LazyFrame") else "")
    )


def _by_column(records: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}


def _table(columns: Mapping[Any, Any]) -> pa.Table:
    """A single value stands for a column of it."""
    whole = {name: c for name, c in columns.items() if isinstance(c, Sized) and not isinstance(c, str)}
    length = max(map(len, whole.values()), default=1)
    filled = {str(name): c if name in whole else [c] * length for name, c in columns.items()}
    return pa.table({name: _array(c) if isinstance(c, list) else c for name, c in filled.items()})


def _array(cells: list[Any]) -> pa.Array:
    """NaN and pandas' NA are missing, among text too."""
    if _is(next((cell for cell in cells if cell is not None), None), "numpy", "datetime64"):
        import numpy as np

        times = np.array(cells, "datetime64")  # Arrow has no unit above the second
        return pa.array(times.astype(np.promote_types(times.dtype, "datetime64[s]")))
    return pa.array(cells, from_pandas=True)


def lasting(data: object) -> Rows | list[str]:
    """Return a source that can be read again, and that later changes to the caller's frame do not reach."""
    rows = source(data)
    if isinstance(rows, _Stream):
        return _Arrow(rows.data.read_all(), "pyarrow")
    if isinstance(rows, _Polars):
        return _Polars(rows.data.clone())
    return _Pandas(rows.data.copy()) if isinstance(rows, _Pandas) else rows


def path_argument(path: Any) -> str:
    """Spell a path so that blr cannot take it for standard input."""
    text = os.path.expanduser(os.fsdecode(path))
    return os.path.join(os.curdir, text) if text == "-" else text


def header(names: Sequence[str]) -> bytes:
    """Return a table with the given columns and no rows."""
    sink = pa.BufferOutputStream()
    pa.ipc.new_stream(sink, pa.schema([(name, pa.null()) for name in names or [""]])).close()
    return bytes(sink.getvalue())


def aligned(bare: pa.Table, length: int) -> pa.Table:
    """Put each prediction in the place of its row. A row that blr left out gets nulls."""
    places, predictions = bare.column(0), bare.remove_column(0)
    if len(places) == length:
        return predictions
    import pyarrow.compute as pc

    return predictions.take(pc.index_in(pa.array(range(length), pa.int64()), value_set=places.combine_chunks()))


# The members of blr's results that count things. JSON spells a whole float as it does an integer.
_COUNTS = {"rows", "unbounded", "levels", "weights"}


def tabulate(records: Sequence[Mapping[str, Any]], kind: Kind) -> Frame:
    """Return JSON objects as the rows of a frame."""
    columns = {}
    for name, cells in _by_column(records).items():
        if name not in _COUNTS and all(cell is None or type(cell) in (int, float) for cell in cells):
            columns[name] = pa.array([cell if cell is None else float(cell) for cell in cells], pa.float64())
        else:
            columns[name] = pa.array(cells)
    return convert(pa.table(columns), kind)


def checked(kind: Kind | None) -> Kind | None:
    if kind is not None and kind not in get_args(Kind):
        raise ValueError(f"library is {kind!r}, and must be 'pandas', 'polars' or 'pyarrow'")
    return kind


def convert(table: pa.Table, kind: Kind) -> Frame:
    if checked(kind) == "pandas":
        return table.to_pandas()
    if kind == "polars":
        import polars as pl

        return pl.from_arrow(table)
    return table
