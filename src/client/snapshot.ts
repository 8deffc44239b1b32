import type { SnapshotInfo } from '../engine/service.ts';
import type { Freshness, Version } from '../model/table.ts';
import type { Schema } from '../model/types.ts';
import { Reader, type Session } from './reader.ts';

/** A table at one version. Later commits never show in it. */
export class Snapshot extends Reader {
  readonly version: Version;
  /** When the version was committed, if anything records that. */
  readonly timestamp?: Date;
  readonly schema: Schema;
  readonly partitionBy: readonly string[];
  /** The columns that `optimize` keeps close together. */
  readonly clusterBy: readonly string[];
  readonly properties: Readonly<Record<string, string>>;
  readonly description?: string;
  /** Differs between tables, even those made one after the other in one place. */
  readonly tableId: string;
  readonly freshness: Freshness;

  /** @internal */
  constructor(session: Session, info: SnapshotInfo) {
    super(session, info.handle);
    this.version = info.version;
    this.timestamp = info.timestamp === undefined ? undefined : new Date(info.timestamp);
    this.schema = info.schema;
    this.partitionBy = info.partitionBy;
    this.clusterBy = info.clusterBy?.map((path) => path.join('.')) ?? [];
    this.properties = info.properties;
    this.description = info.description;
    this.tableId = info.id;
    this.freshness = info.freshness;
  }
}
