"""Changes a table with delta-rs: delta_rs_write.py FOLDER OPERATION ARGUMENTS, the last a JSON list."""

import json
import sys

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

folder, operation, arguments = sys.argv[1:]
table = DeltaTable(folder)


def arrow(rows):
    return pa.Table.from_pylist(rows, pa.schema(table.schema().to_arrow()))


def merge(rows):
    merger = table.merge(arrow(rows), "t.id = s.id", source_alias="s", target_alias="t")
    merger.when_matched_update_all().when_not_matched_insert_all().execute()


OPERATIONS = {
    "append": lambda rows: write_deltalake(table, arrow(rows), mode="append"),
    "increment": lambda where: table.update({"n": "n + 1"}, predicate=where),
    "delete": table.delete,
    "merge": merge,
    "optimize": table.optimize.compact,
    "checkpoint": table.create_checkpoint,
}
OPERATIONS[operation](*json.loads(arguments))
