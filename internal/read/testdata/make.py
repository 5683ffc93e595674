"""Writes the sample files here, with the tools that people write theirs with.

Needs pyarrow, polars, duckdb and openpyxl. Run it in this folder.
"""

from datetime import date, datetime, timezone
from decimal import Decimal

import duckdb
import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl.utils.datetime import CALENDAR_MAC_1904


def column(first, last, kind):
    return pa.array([first, None, last], kind)


early, late = datetime(1969, 12, 31, 23, 59, 58, 500000), datetime(2024, 2, 29, 12, 30)
types = pa.table({
    "double": column(0.1, -2e300, pa.float64()),
    "single": column(0.5, -1.25, pa.float32()),
    "int8": column(-128, 127, pa.int8()),
    "int64": column(-1, 2**53 + 1, pa.int64()),
    "uint32": column(0, 2**32 - 1, pa.uint32()),
    "uint64": column(1, 2**64 - 1, pa.uint64()),
    "money": column(Decimal("-0.07"), Decimal("1234.50"), pa.decimal128(9, 2)),
    "precise": column(Decimal("-0.123456789012345678"), Decimal("0.3"), pa.decimal128(18, 18)),
    "wide": column(Decimal("-1.5"), Decimal("12345678901234567890.1"), pa.decimal128(38, 10)),
    "flag": column(True, False, pa.bool_()),
    "text": column('é, "b"', "=1+1", pa.string()),
    "code": column("007", "8", pa.string()),
    "level": column("b", "a", pa.string()).dictionary_encode(),
    "day": column(date(1969, 12, 31), date(2024, 2, 29), pa.date32()),
    "millis": column(early, late, pa.timestamp("ms")),
    "nanos": column(early, late, pa.timestamp("ns")),
    "zoned": column(early.replace(tzinfo=timezone.utc), late.replace(tzinfo=timezone.utc), pa.timestamp("us", "Asia/Tokyo")),
})

small = dict(write_statistics=False, store_schema=False)
pq.write_table(types, "types-pyarrow.parquet", **small)
pq.write_table(types, "types-int96.parquet", use_deprecated_int96_timestamps=True, use_dictionary=False,
               data_page_version="2.0", compression="gzip", **small)
pl.from_arrow(types).write_parquet("types-polars.parquet", statistics=False)
duckdb.sql("copy (select * from types) to 'types-duckdb.parquet'")
pl.from_arrow(types).write_ipc("types-polars.arrow", compression="lz4")
with pa.ipc.new_stream("types-pyarrow.arrows", types.schema) as out:
    out.write_table(types, max_chunksize=2)

# Layouts that only Arrow has, behind columns that blr must step over.
rare = pa.table({
    "list": pa.array([["a long string in a view"], None, []], pa.list_(pa.string_view())),
    "point": column({"a": 1}, {"a": 2}, pa.struct([("a", pa.int8())])),
    "nulls": pa.nulls(3),
    "half": column(-0.5, 2**-24, pa.float32()).cast(pa.float16()),
    "view": column("short", "more than twelve bytes", pa.string_view()),
    "date64": column(date(1969, 12, 31), date(2024, 2, 29), pa.date64()),
    "time": column(1, 86399, pa.time32("s")),
    "duration": column(-1500, 1, pa.duration("ms")),
    "uint8": column(0, 255, pa.uint8()),
    "coded": pa.array([7, None, 8]).dictionary_encode(null_encoding="encode"),
})
grown = rare.set_column(9, "coded", pa.array([7, None, 8, 9]).dictionary_encode(null_encoding="encode")[1:])
options = pa.ipc.IpcWriteOptions(compression="zstd", emit_dictionary_deltas=True)
with pa.ipc.new_stream("rare.arrows", rare.schema, options=options) as out:
    out.write_table(rare)
    out.write_table(grown[2:])

# Pages, row groups and chunks that end in different places.
rows = range(40000)
long = pa.table({
    "i": pa.array(rows, pa.int32()),
    "x": [None if i % 7 == 0 else i % 5 / 4 for i in rows],
    "g": [None if i % 4 == 0 else "abc"[i % 3] for i in rows],
    "flag": [i % 3 == 0 for i in rows],
})
pq.write_table(long, "long.parquet", row_group_size=30001, write_batch_size=4999, data_page_size=1, compression="zstd",
               use_dictionary=["x", "g"], column_encoding={"i": "DELTA_BINARY_PACKED"}, **small)

nested = pa.table({"y": [1.0], "list": [[1, 2]], "point": [{"a": 2.0, "b": "c"}], "__index_level_0__": [9]})
pq.write_table(nested, "nested.parquet", **small)

for name, epoch in ("book.xlsx", None), ("book-1904.xlsx", CALENDAR_MAC_1904):
    book = openpyxl.Workbook()
    book.epoch = epoch or book.epoch
    book.active.sheet_state = "hidden"
    book.active.append(["secret"])
    sheet = book.create_sheet("Data")
    sheet.append(["Survey of x"])
    sheet.append([])
    sheet.append(["x", "when", "two\nlines", "flag"])
    sheet.append([0.1, date(2024, 2, 29), "-a, b", True])
    sheet.append(["#DIV/0!", datetime(1999, 12, 31, 18, 30), None, False])
    sheet.append([])
    sheet.append([1.234, None, "c"])
    sheet["A7"].number_format = '0.0 "days"'
    book.create_sheet("More").append(["z"])
    book.active = 1
    book.save(name)
