import { type Batch, byteLengthOf, type Column } from '../columns/column.ts';
import { comparatorFor } from '../columns/compare.ts';
import type { Extremes } from '../columns/extremes.ts';
import { KeyIndex, rowsByNumber } from '../columns/group.ts';
import { scalarReader } from '../columns/scalars.ts';
import { columnAt, sliceBatch, takeBatch } from '../columns/take.ts';
import type { Transaction, WrittenFile } from '../formats/transaction.ts';
import type { Context } from '../model/context.ts';
import { LakeError } from '../model/errors.ts';
import { type DataType, fieldsAlong, type Scalar } from '../model/types.ts';
import { joinFiles } from '../parquet/join.ts';
import type { EncodeResult } from '../scan/encode-task.ts';

/** Small enough for a browser to skip and stream by, large enough to compress well. */
const ROWS_PER_GROUP = 128 * 1024;
const BYTES_PER_GROUP = 16 * 1024 * 1024;
/** Budgets across all partitions: for rows that wait to be encoded, and for row groups that wait for their file. */
const WAITING_BYTES = 48 * 1024 * 1024;
const ENCODED_BYTES = 128 * 1024 * 1024;
const JOBS_AHEAD = 3;
/** A mistaken partition column, such as an id, would otherwise make a file for every row. */
const MAX_PARTITIONS = 10_000;

/** The file that is being filled for one partition. */
interface OpenFile {
  readonly partition: readonly Scalar[];
  batches: Batch[];
  waitingRows: number;
  waitingBytes: number;
  groups: Promise<EncodeResult>[];
  rowCount: number;
  encodedBytes: number;
}

/**
 * Turns batches into the Parquet files of a transaction, split by partition and by size, in bounded memory. Batches
 * have the table's columns and then any hidden ones, the same in each.
 */
export class FileWriter {
  readonly #transaction: Transaction;
  readonly #kind: 'data' | 'changes';
  readonly #context: Context;
  readonly #partitions = new KeyIndex();
  readonly #open: OpenFile[] = [];
  readonly #files: Promise<WrittenFile>[] = [];
  readonly #jobs: Promise<unknown>[] = [];

  constructor(transaction: Transaction, kind: 'data' | 'changes', context: Context) {
    this.#transaction = transaction;
    this.#kind = kind;
    this.#context = context;
  }

  async write(batch: Batch): Promise<void> {
    const { state, rules } = this.#transaction;
    const keys = state.partitionBy.map((name) => columnAt(batch, [name]));
    const isStored = (_: unknown, i: number) =>
      rules.storesPartitions || !state.partitionBy.includes(batch.fields[i].name);
    const stored = {
      fields: batch.fields.filter(isStored),
      columns: batch.columns.filter(isStored),
      length: batch.length,
    };
    for (const [number, rows] of rowsByNumber(this.#partitions.add(keys, batch.length))) {
      this.#open[number] ??= this.#start(keys, rows[0]);
      await this.#add(this.#open[number], rows.length === batch.length ? stored : takeBatch(stored, rows));
    }
    await this.#relieve('waitingBytes', WAITING_BYTES, (file) => this.#encode(file));
    await this.#relieve('encodedBytes', ENCODED_BYTES, (file) => this.#close(file));
  }

  /** Ends the files that are open, so that later rows start new ones. */
  async cut(): Promise<void> {
    for (const file of this.#open) await this.#close(file);
  }

  async finish(): Promise<WrittenFile[]> {
    await this.cut();
    return Promise.all(this.#files);
  }

  #start(keys: readonly Column[], row: number): OpenFile {
    if (this.#open.length >= MAX_PARTITIONS) {
      const columns = this.#transaction.state.partitionBy.join(', ');
      const fix = 'Write fewer at a time, or partition by a coarser column.';
      throw new LakeError('LimitExceeded', `One write reaches over ${MAX_PARTITIONS} partitions of ${columns}. ${fix}`);
    }
    const partition = keys.map((column) => scalarReader(column)(row));
    return { partition, batches: [], waitingRows: 0, waitingBytes: 0, groups: [], rowCount: 0, encodedBytes: 0 };
  }

  async #add(file: OpenFile, batch: Batch): Promise<void> {
    const bytesPerRow = byteLengthOf(batch) / batch.length;
    const { targetFileSize } = this.#transaction.rules;
    const bytesPerGroup = Math.min(BYTES_PER_GROUP, targetFileSize);
    for (let start = 0; start < batch.length; ) {
      const room = Math.min(
        ROWS_PER_GROUP - file.waitingRows,
        Math.ceil((bytesPerGroup - file.waitingBytes) / bytesPerRow),
      );
      const length = Math.min(room, batch.length - start);
      file.batches.push(length === batch.length ? batch : sliceBatch(batch, start, start + length));
      file.waitingRows += length;
      file.waitingBytes += length * bytesPerRow;
      start += length;
      if (length === room) await this.#encode(file);
      if (file.encodedBytes >= targetFileSize) await this.#close(file);
    }
  }

  /** Acts on the largest files until half of a budget is free again. */
  async #relieve(load: 'waitingBytes' | 'encodedBytes', budget: number, act: (file: OpenFile) => Promise<void>) {
    let total = this.#open.reduce((sum, file) => sum + file[load], 0);
    if (total <= budget) return;
    for (const file of this.#open.toSorted((a, b) => b[load] - a[load])) {
      if (total <= budget / 2) return;
      total -= file[load];
      await act(file);
    }
  }

  async #encode(file: OpenFile): Promise<void> {
    if (file.waitingRows === 0) return;
    const { batches, groups } = file;
    const { table, rules } = this.#transaction;
    const task = { fields: batches[0].fields, batches, codec: rules.codec, measured: this.#measured };
    const group = table.helpers.encode(task, this.#context.signal).then((encoded) => {
      if (file.groups === groups) file.encodedBytes += encoded.bytes.length;
      return encoded;
    });
    groups.push(group);
    Object.assign(file, { batches: [], waitingRows: 0, waitingBytes: 0, rowCount: file.rowCount + file.waitingRows });
    await this.#pace(group);
  }

  async #close(file: OpenFile): Promise<void> {
    await this.#encode(file);
    if (file.groups.length === 0) return;
    const written = this.#store(file.partition, file.groups, file.rowCount);
    Object.assign(file, { groups: [], rowCount: 0, encodedBytes: 0 });
    this.#files.push(written);
    await this.#pace(written);
  }

  async #store(partition: readonly Scalar[], pending: Promise<EncodeResult>[], rowCount: number): Promise<WrittenFile> {
    const groups = await Promise.all(pending.splice(0));
    const { fields } = this.#transaction.state.schema;
    const extremes = this.#measured.map((path, i) => {
      const { type } = fieldsAlong(fields, path)[path.length - 1];
      return groups.map((group) => group.extremes[i]).reduce((a, b) => mergeExtremes(type, a, b));
    });
    const bytes = joinFiles(groups.splice(0).map((group) => group.bytes));
    const size = bytes.length;
    const path = await this.#transaction.putFile(this.#kind, partition, bytes, this.#context);
    return { path, size, rowCount, partition, extremes };
  }

  get #measured() {
    return this.#kind === 'data' ? this.#transaction.rules.measured : [];
  }

  /** Lets a job run on, and waits for the oldest once too many do. */
  async #pace(job: Promise<unknown>): Promise<void> {
    const done = job.then(() => {});
    done.catch(() => {});
    this.#jobs.push(done);
    if (this.#jobs.length > JOBS_AHEAD) await this.#jobs.shift();
  }
}

function mergeExtremes(type: DataType, a: Extremes, b: Extremes): Extremes {
  const outer = (x: Scalar, y: Scalar, sign: number) =>
    x === null || y === null ? (x ?? y) : sign * comparatorFor(type)(x, y) >= 0 ? x : y;
  return {
    min: outer(a.min, b.min, -1),
    max: outer(a.max, b.max, 1),
    nulls: a.nulls + b.nulls,
    hasNaN: a.hasNaN || b.hasNaN,
  };
}
