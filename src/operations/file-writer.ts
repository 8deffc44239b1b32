import { type Batch, byteLengthOf, type Column } from '../columns/column.ts';
import { comparatorFor } from '../columns/compare.ts';
import type { Extremes } from '../columns/extremes.ts';
import { KeyIndex, rowsByNumber } from '../columns/group.ts';
import { scalarReader } from '../columns/scalars.ts';
import { columnAt, sliceBatch, takeBatch } from '../columns/take.ts';
import type { FileKind, Transaction, WrittenFile } from '../formats/transaction.ts';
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
/** In place of both budgets: scratch files need not be large, and are written while much else is held. */
const SCRATCH_BYTES = 24 * 1024 * 1024;
/** A mistaken partition column, such as an id, would otherwise make a file for every row. */
const MAX_PARTITIONS = 10_000;

interface WriterOptions {
  /** In place of the table's target size. */
  readonly fileSize?: number;
  /** Gives up speed for memory, by letting little work run ahead. */
  readonly isFrugal?: boolean;
}

export interface LanedFile extends WrittenFile {
  readonly lane: number;
}

/** The file that is being filled for one partition, or for one lane. */
interface OpenFile extends Pick<LanedFile, 'partition' | 'lane'> {
  batches: Batch[];
  waitingRows: number;
  waitingBytes: number;
  groups: Promise<EncodeResult>[];
  rowCount: number;
  encodedBytes: number;
  /** The size of the rows that are being encoded. */
  pendingBytes: number;
}

/**
 * Turns batches into the Parquet files of a transaction, split by partition and by size, in bounded memory. Batches
 * have the table's columns and then any hidden ones, the same in each.
 */
export class FileWriter {
  readonly #transaction: Transaction;
  readonly #kind: FileKind;
  readonly #context: Context;
  readonly #fileSize: number;
  readonly #isFrugal: boolean;
  readonly #files: Promise<LanedFile>[] = [];
  readonly #jobs: Promise<unknown>[] = [];
  /** What the open files hold together. */
  readonly #load = { waitingBytes: 0, encodedBytes: 0 };
  #partitions = new KeyIndex();
  readonly #open = new Map<number, OpenFile>();
  /** What encoding made of a byte in the last row group. */
  #shrinkage = 1;

  constructor(transaction: Transaction, kind: FileKind, context: Context, options: WriterOptions = {}) {
    this.#transaction = transaction;
    this.#kind = kind;
    this.#context = context;
    this.#fileSize = options.fileSize ?? transaction.rules.targetFileSize;
    this.#isFrugal = options.isFrugal ?? false;
  }

  /** With `lanes`, all rows are of one partition, and those with different numbers go to different files. */
  async write(batch: Batch, lanes?: Int32Array): Promise<void> {
    const { state, rules } = this.#transaction;
    const keys = state.partitionBy.map((name) => columnAt(batch, [name]));
    const isStored = (_: unknown, i: number) =>
      rules.storesPartitions || !state.partitionBy.includes(batch.fields[i].name);
    const stored = {
      fields: batch.fields.filter(isStored),
      columns: batch.columns.filter(isStored),
      length: batch.length,
    };
    const numbers = lanes ?? this.#partitions.add(keys, batch.length);
    if (this.#partitions.size > MAX_PARTITIONS) await this.#checkPartitionCount();
    const parts = rowsByNumber(numbers);
    for (const [number, rows] of parts) {
      const file = this.#open.get(number) ?? this.#start(keys, rows[0], number);
      this.#open.set(number, file);
      await this.#add(file, parts.size === 1 ? stored : takeBatch(stored, rows));
    }
    const limit = this.#kind === 'scratch' ? SCRATCH_BYTES : undefined;
    await this.#relieve('waitingBytes', limit ?? WAITING_BYTES, (file) => this.#encode(file));
    await this.#relieve('encodedBytes', limit ?? ENCODED_BYTES, (file) => this.#close(file));
  }

  /** Ends the files that are open, so that later rows start new ones. */
  async cut(): Promise<void> {
    for (const file of this.#open.values()) await this.#close(file);
    this.#partitions = new KeyIndex();
    this.#open.clear();
  }

  async finish(): Promise<LanedFile[]> {
    await this.cut();
    return Promise.all(this.#files);
  }

  /** A write may reach every partition that the table has, and those are no more than its files. */
  async #checkPartitionCount(): Promise<void> {
    const { state } = this.#transaction;
    if (this.#partitions.size <= MAX_PARTITIONS + (await state.files(this.#context)).length) return;
    const columns = state.partitionBy.join(', ');
    const fix = 'Write fewer at a time, or partition by a coarser column.';
    throw new LakeError('LimitExceeded', `One write makes over ${MAX_PARTITIONS} partitions of ${columns}. ${fix}`);
  }

  #start(keys: readonly Column[], row: number, lane: number): OpenFile {
    const partition = keys.map((column) => scalarReader(column)(row));
    return { partition, lane, batches: [], waitingRows: 0, waitingBytes: 0, ...noGroups() };
  }

  async #add(file: OpenFile, batch: Batch): Promise<void> {
    const bytesPerRow = byteLengthOf(batch) / batch.length;
    const bytesPerGroup = Math.min(BYTES_PER_GROUP, this.#fileSize);
    for (let start = 0; start < batch.length; ) {
      const room = Math.min(
        ROWS_PER_GROUP - file.waitingRows,
        Math.ceil((bytesPerGroup - file.waitingBytes) / bytesPerRow),
      );
      const length = Math.min(room, batch.length - start);
      file.batches.push(length === batch.length ? batch : sliceBatch(batch, start, start + length));
      file.waitingRows += length;
      file.waitingBytes += length * bytesPerRow;
      this.#load.waitingBytes += length * bytesPerRow;
      start += length;
      if (length === room) await this.#encode(file);
      // Going on while the groups that fill a file are still being encoded would overshoot its size.
      if (file.encodedBytes + file.pendingBytes * this.#shrinkage >= this.#fileSize) await Promise.all(file.groups);
      if (file.encodedBytes >= this.#fileSize) await this.#close(file);
    }
  }

  /** Acts on the largest files until half of a budget is free again. */
  async #relieve(load: 'waitingBytes' | 'encodedBytes', budget: number, act: (file: OpenFile) => Promise<void>) {
    if (this.#load[load] <= budget) return;
    for (const file of [...this.#open.values()].sort((a, b) => b[load] - a[load])) {
      if (this.#load[load] <= budget / 2) return;
      await act(file);
    }
  }

  async #encode(file: OpenFile): Promise<void> {
    if (file.waitingRows === 0) return;
    const { batches, groups, waitingBytes } = file;
    const { table, rules } = this.#transaction;
    const task = { fields: batches[0].fields, batches, codec: rules.codec, measured: this.#measured };
    const group = table.helpers.encode(task, this.#context.signal).then((encoded) => {
      const size = sizeWithoutFooter(encoded.bytes);
      this.#shrinkage = size / waitingBytes;
      if (file.groups === groups) {
        file.encodedBytes += size;
        this.#load.encodedBytes += size;
        file.pendingBytes -= waitingBytes;
      }
      return encoded;
    });
    groups.push(group);
    file.pendingBytes += waitingBytes;
    this.#load.waitingBytes -= waitingBytes;
    Object.assign(file, { batches: [], waitingRows: 0, waitingBytes: 0, rowCount: file.rowCount + file.waitingRows });
    await this.#pace(group);
  }

  async #close(file: OpenFile): Promise<void> {
    await this.#encode(file);
    if (file.groups.length === 0) return;
    const isLarge = this.#isFrugal && file.encodedBytes > BYTES_PER_GROUP;
    const written = this.#store(file);
    this.#load.encodedBytes -= file.encodedBytes;
    Object.assign(file, noGroups());
    this.#files.push(written);
    // The next file would fill while this one is still held.
    await (isLarge ? written : this.#pace(written));
  }

  async #store({ partition, lane, groups: pending, rowCount }: OpenFile): Promise<LanedFile> {
    const groups = await Promise.all(pending.splice(0));
    const { fields } = this.#transaction.state.schema;
    const extremes = this.#measured.map((path, i) => {
      const { type } = fieldsAlong(fields, path)[path.length - 1];
      return groups.map((group) => group.extremes[i]).reduce((a, b) => mergeExtremes(type, a, b));
    });
    const bytes = joinFiles(groups.splice(0).map((group) => group.bytes));
    const size = bytes.length;
    const path = await this.#transaction.putFile(this.#kind, partition, bytes, this.#context);
    return { path, size, rowCount, partition, lane, extremes };
  }

  get #measured() {
    return this.#kind === 'data' ? this.#transaction.rules.measured : [];
  }

  /** Lets a job run on, and waits for the oldest once too many do. */
  async #pace(job: Promise<unknown>): Promise<void> {
    const done = job.then(() => {});
    done.catch(() => {});
    this.#jobs.push(done);
    if (this.#jobs.length > (this.#isFrugal ? 1 : JOBS_AHEAD)) await this.#jobs.shift();
  }
}

const noGroups = () => ({ groups: [], rowCount: 0, encodedBytes: 0, pendingBytes: 0 });

/** The footers of row groups merge into one, so they would count for more than they add to their file. */
const sizeWithoutFooter = ({ buffer, byteOffset, length }: Uint8Array) =>
  length - new DataView(buffer, byteOffset).getUint32(length - 8, true);

export function mergeExtremes(type: DataType, a: Extremes, b: Extremes): Extremes {
  const outer = (x: Scalar, y: Scalar, sign: number) =>
    x === null || y === null ? (x ?? y) : sign * comparatorFor(type)(x, y) >= 0 ? x : y;
  return {
    min: outer(a.min, b.min, -1),
    max: outer(a.max, b.max, 1),
    nulls: a.nulls + b.nulls,
    hasNaN: a.hasNaN || b.hasNaN,
  };
}
