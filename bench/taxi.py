"""Writes a seeded, taxi-like Delta table with delta-rs: taxi.py FOLDER ROWS FILES CODEC."""

import json
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from deltalake import DeltaTable, WriterProperties, write_deltalake

folder, rows, files, codec = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
random = np.random.default_rng(2027)

NEW_YEAR, WEEK, MINUTE = 1_798_761_600_000_000, 604_800_000_000, 60_000_000
ZONES = np.array([f"{area} {n}" for area in ("Harbour", "Midtown", "Old Town", "Airport", "Hills") for n in range(53)])
POPULARITY = random.permutation(1 / np.arange(1, len(ZONES) + 1))


def week_of_trips(week, count):
    def zones():
        return random.choice(ZONES, count, p=POPULARITY / POPULARITY.sum())

    pickup = NEW_YEAR + week * WEEK + np.sort(random.integers(0, WEEK // 10**6, count)) * 10**6
    distance = random.lognormal(0.7, 0.9, count).round(2)
    fare = (3 + distance * random.normal(3.2, 0.4, count)).round(1)
    payment = random.choice(["card", "cash", "voucher", "dispute"], count, p=[0.7, 0.27, 0.02, 0.01])
    tip = np.where(payment == "card", fare * random.choice([0, 0.15, 0.2, 0.25], count), 0).round(2)
    tolls = random.choice([0, 6.55, 13.1], count, p=[0.93, 0.06, 0.01])
    ride = (distance * 3 + random.exponential(4, count)) * MINUTE
    return pa.table(
        {
            "trip_id": np.arange(week * count, (week + 1) * count),
            "vendor": random.integers(1, 4, count, dtype=np.int32),
            "pickup_time": pa.array(pickup, pa.timestamp("us", "UTC")),
            "dropoff_time": pa.array(pickup + ride.astype(np.int64) // 10**6 * 10**6, pa.timestamp("us", "UTC")),
            "passengers": pa.array(random.geometric(0.7, count).astype(np.int32), mask=random.random(count) < 0.03),
            "distance": distance,
            "pickup_zone": zones(),
            "dropoff_zone": zones(),
            "rate_code": random.geometric(0.9, count).astype(np.int32),
            "payment": payment,
            "fare": fare,
            "extra": random.choice([0, 0.5, 1, 2.5], count),
            "tip": tip,
            "tolls": tolls,
            "total": (fare + tip + tolls).round(2),
        }
    )


table = folder / "table"
for week in range(files):
    trips = week_of_trips(week, rows // files)
    write_deltalake(table, trips, mode="append", writer_properties=WriterProperties(compression=codec.upper()))

live = sorted(Path(uri).name for uri in DeltaTable(table).file_uris())
(folder / "live.json").write_text(json.dumps(live))
