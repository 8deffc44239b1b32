"""One local Spark session: spark.py CLASS_PATH FOLDER. It answers each line of JSON on its input with another."""

import base64
import json
import os
import sys
from contextlib import contextmanager

import pyarrow as pa
from pyspark.sql import SparkSession

# The JVM inherits the standard output, so replies leave by a copy of it that the JVM does not get.
replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
class_path, folder = sys.argv[1:]
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, TZ="UTC")

SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.driver.extraClassPath": class_path,
    "spark.local.dir": folder,
    "spark.sql.warehouse.dir": folder,
    "spark.log.level": "OFF",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.retentionDurationCheck.enabled": "false",
    # The tables are tiny, so planning and compiling are the whole cost of a query.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
}
spark = SparkSession.builder.config(map=SETTINGS).getOrCreate()


@contextmanager
def configured(settings):
    for name, value in settings.items():
        spark.conf.set(name, value)
    try:
        yield
    finally:
        for name in settings:
            spark.conf.unset(name)


def execute(sql):
    spark.sql(sql)
    return {}


def query(sql):
    frame = spark.sql(sql)
    table = frame.toArrow()
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return {"arrow": base64.b64encode(sink.getvalue()).decode(), "filesRead": len(frame.inputFiles())}


def checkpoint(path):
    """SQL has no statement for this."""
    spark._jvm.org.apache.spark.sql.delta.DeltaLog.forTable(spark._jsparkSession, path).checkpoint()
    return {}


METHODS = {"execute": execute, "query": query, "checkpoint": checkpoint}

for line in sys.stdin:
    method, argument, settings = json.loads(line)
    try:
        with configured(settings):
            reply = METHODS[method](argument)
    except Exception as error:
        reply = {"error": str(error)}
    print(json.dumps(reply), file=replies, flush=True)
spark.stop()
