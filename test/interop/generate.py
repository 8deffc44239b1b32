"""Writes seeded tables with delta-rs: generate.py FOLDER."""

import random
import sys
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, WriterProperties, convert_to_deltalake, write_deltalake

folder = Path(sys.argv[1])
dice = random.Random(2027)

WORDS = ["", "a", "naïve", "two words", "50%/off", "湖", "🦆", "\ue000", "x" * 80]
EPOCH = datetime(1970, 1, 1)


def maybe(make):
    return None if dice.random() < 0.1 else make()


def some(make):
    return [maybe(make) for _ in range(dice.randrange(4))]


def word():
    return dice.choice(WORDS)


def signed(bits):
    return dice.randrange(-(2 ** (bits - 1)), 2 ** (bits - 1))


def moment():
    return EPOCH + timedelta(microseconds=signed(53))


COLUMNS = {
    "region": (pa.string(), lambda: dice.choice(["north", "south east", "50%/off"])),
    "flag": (pa.bool_(), lambda: dice.random() < 0.5),
    "tiny": (pa.int8(), lambda: signed(8)),
    "small": (pa.int16(), lambda: signed(16)),
    "big": (pa.int64(), lambda: signed(64)),
    "ratio": (pa.float32(), dice.random),
    "measure": (pa.float64(), lambda: dice.gauss(0, 100)),
    "price": (pa.decimal128(9, 2), lambda: Decimal(f"{signed(29)}e-2")),
    "huge": (pa.decimal128(38, 10), lambda: Decimal(f"{signed(120)}e-10")),
    "word": (pa.string(), word),
    "blob": (pa.binary(), lambda: dice.randbytes(dice.randrange(6))),
    "day": (pa.date32(), lambda: date(1970, 1, 1) + timedelta(days=signed(16))),
    "instant": (pa.timestamp("us", "UTC"), lambda: moment().replace(tzinfo=timezone.utc)),
    "clock": (pa.timestamp("us"), moment),
    "words": (pa.list_(pa.string()), lambda: some(word)),
    "counts": (pa.map_(pa.string(), pa.int32()), lambda: {word(): maybe(lambda: signed(32)) for _ in some(word)}),
    "nested": (
        pa.struct({"name": pa.string(), "points": pa.list_(pa.struct({"x": pa.int64()}))}),
        lambda: {"name": maybe(word), "points": maybe(lambda: some(lambda: {"x": signed(64)}))},
    ),
}


def rows(start, stop):
    ids = range(start, stop)
    columns = {name: pa.array([maybe(make) for _ in ids], kind) for name, (kind, make) in COLUMNS.items()}
    return pa.table({"id": pa.array(ids, pa.int64()), **columns})


def write(name, data, **options):
    write_deltalake(folder / name, data, mode="append", **options)
    return DeltaTable(folder / name)


for codec in ["uncompressed", "snappy", "gzip", "brotli", "lz4", "lz4_raw", "zstd"]:
    write(codec, rows(0, 500), writer_properties=WriterProperties(compression=codec.upper()))

write("row-groups", rows(0, 3000), writer_properties=WriterProperties(max_row_group_size=70))

# delta-rs writes only version 1 pages, so pyarrow writes this file and delta-rs its log.
(folder / "page-v2").mkdir()
pq.write_table(rows(0, 3000), folder / "page-v2/a.parquet", data_page_version="2.0", data_page_size=512, write_batch_size=100)
convert_to_deltalake(folder / "page-v2")

for name, feed in [("changed", "false"), ("changed-with-feed", "true")]:
    table = write(name, rows(0, 300), partition_by=["region"], configuration={"delta.enableChangeDataFeed": feed})
    table.delete("id % 7 = 0")
    table.update({"word": "'updated'"}, predicate="id % 5 = 0")
    merge = table.merge(rows(250, 350), "t.id = s.id", source_alias="s", target_alias="t")
    merge.when_matched_update_all().when_not_matched_insert_all().execute()
    table.delete("region = 'north'")
    table.optimize.compact()

for commit in range(14):
    table = write("checkpoints", rows(20 * commit, 20 * commit + 20), partition_by=["region"])
    if commit in (4, 11):
        table.create_checkpoint()
