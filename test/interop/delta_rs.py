"""Reads tables with delta-rs: delta_rs.py REQUESTS, a JSON list. Each answer is an Arrow IPC file at its `out`."""

import json
import sys

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder


def read(request):
    table = DeltaTable(request["uri"], version=request.get("version"), storage_options=request.get("storage"))
    if "changes" in request:
        feed = table.load_cdf(request["changes"]["from"], request["changes"]["to"])
        return pa.table(feed.read_all()).drop_columns("_commit_timestamp")
    query = QueryBuilder().register("t", table).execute(f"SELECT * FROM t WHERE {request.get('where', 'true')}")
    return pa.table(query.read_all())


def without_views(kind):
    """DataFusion answers in view and dictionary layouts, which hold the same values as the plain ones."""
    if pa.types.is_dictionary(kind):
        return without_views(kind.value_type)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(without_views(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(without_views(kind.key_type), without_views(kind.item_type))
    if pa.types.is_list(kind):
        return pa.list_(without_views(kind.value_type))
    return {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}.get(kind, kind)


for request in json.loads(sys.argv[1]):
    answer = read(request)
    answer = answer.cast(pa.schema(without_views(pa.struct(answer.schema))))
    with pa.ipc.new_stream(request["out"], answer.schema) as writer:
        writer.write_table(answer)
