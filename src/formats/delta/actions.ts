import { arrayOf, BOOLEAN, type DataType, field, INTEGER, LONG, mapOf, STRING, structOf } from '../../model/types.ts';

/** The protocol's actions, as a commit spells them in JSON and as a checkpoint types them. */

export type StringMap = Readonly<Record<string, string | null>>;

export interface Protocol {
  readonly minReaderVersion: number;
  readonly minWriterVersion: number;
  readonly readerFeatures?: readonly string[] | null;
  readonly writerFeatures?: readonly string[] | null;
}

export interface Metadata {
  readonly id: string;
  readonly name?: string | null;
  readonly description?: string | null;
  readonly format?: { readonly provider: string; readonly options?: StringMap };
  readonly schemaString: string;
  readonly partitionColumns?: readonly string[];
  readonly createdTime?: number | null;
  readonly configuration?: StringMap;
}

export interface DeletionVector {
  readonly storageType: string;
  readonly pathOrInlineDv: string;
  readonly offset?: number | null;
  readonly sizeInBytes: number;
  readonly cardinality: number;
}

/** What add, remove and cdc actions share. */
export interface FileAction {
  /** A URI, usually relative to the table. */
  readonly path: string;
  readonly partitionValues?: StringMap | null;
  readonly size?: number | null;
  readonly dataChange: boolean;
  readonly tags?: StringMap | null;
  readonly deletionVector?: DeletionVector | null;
  readonly baseRowId?: number | null;
  readonly defaultRowCommitVersion?: number | null;
}

export interface Add extends FileAction {
  readonly modificationTime: number;
  readonly stats?: string | null;
  readonly clusteringProvider?: string | null;
}

export interface Remove extends FileAction {
  readonly deletionTimestamp?: number | null;
  readonly extendedFileMetadata?: boolean | null;
}

export interface AppTransaction {
  readonly appId: string;
  readonly version: number | bigint;
  readonly lastUpdated?: number | null;
}

export interface DomainMetadata {
  readonly domain: string;
  readonly configuration: string;
  readonly removed: boolean;
}

export interface Sidecar {
  readonly path: string;
  readonly sizeInBytes: number;
}

/** A writer may put anything here. */
export type CommitInfo = Readonly<Record<string, unknown>>;

/** One line of a commit or one row of a checkpoint. One member is set, or none that a reader knows. */
export interface Action {
  readonly protocol?: Protocol | null;
  readonly metaData?: Metadata | null;
  readonly add?: Add | null;
  readonly remove?: Remove | null;
  readonly cdc?: FileAction | null;
  readonly txn?: AppTransaction | null;
  readonly domainMetadata?: DomainMetadata | null;
  readonly commitInfo?: CommitInfo | null;
  readonly sidecar?: Sidecar | null;
  readonly checkpointMetadata?: { readonly version: number } | null;
}

const struct = (members: Record<string, DataType>) =>
  structOf(Object.entries(members).map(([name, type]) => field(name, type)));

const STRING_MAP = mapOf(STRING, STRING);
const STRINGS = arrayOf(STRING);

const FILE_MEMBERS = {
  path: STRING,
  partitionValues: STRING_MAP,
  size: LONG,
  dataChange: BOOLEAN,
  deletionVector: struct({
    storageType: STRING,
    pathOrInlineDv: STRING,
    offset: INTEGER,
    sizeInBytes: INTEGER,
    cardinality: LONG,
  }),
  baseRowId: LONG,
  defaultRowCommitVersion: LONG,
};

/** The columns of a checkpoint. The first member of each is one that the action must have. */
export const ACTION_TYPES = {
  protocol: struct({
    minReaderVersion: INTEGER,
    minWriterVersion: INTEGER,
    readerFeatures: STRINGS,
    writerFeatures: STRINGS,
  }),
  metaData: struct({
    id: STRING,
    name: STRING,
    description: STRING,
    format: struct({ provider: STRING, options: STRING_MAP }),
    schemaString: STRING,
    partitionColumns: STRINGS,
    createdTime: LONG,
    configuration: STRING_MAP,
  }),
  txn: struct({ appId: STRING, version: LONG, lastUpdated: LONG }),
  domainMetadata: struct({ domain: STRING, configuration: STRING, removed: BOOLEAN }),
  add: struct({ ...FILE_MEMBERS, modificationTime: LONG, tags: STRING_MAP, clusteringProvider: STRING, stats: STRING }),
  remove: struct({ ...FILE_MEMBERS, deletionTimestamp: LONG, extendedFileMetadata: BOOLEAN }),
  sidecar: struct({ path: STRING, sizeInBytes: LONG, modificationTime: LONG, tags: STRING_MAP }),
  checkpointMetadata: struct({ version: LONG, tags: STRING_MAP }),
};

export type CheckpointAction = keyof typeof ACTION_TYPES;

/** The path that an action's URI stands for. `/x`, `file:/x` and `file:///x` are one file. */
export function decodePath(uri: string): string {
  const path = uri.startsWith('file:') ? uri.replace(/^file:(\/\/)?(?=\/)/, '') : uri;
  if (!path.includes('%')) return path;
  try {
    return decodeURIComponent(path);
  } catch {
    // A writer that forgot to escape meant the percent sign itself.
    return path;
  }
}

export function encodePath(path: string): string {
  return encodeURIComponent(path).replaceAll('%2F', '/').replaceAll('%3D', '=');
}

/** With its path, this identifies a logical file. */
export function vectorId({ deletionVector: vector }: Pick<FileAction, 'deletionVector'>): string {
  return vector ? `${vector.storageType}${vector.pathOrInlineDv}@${vector.offset ?? ''}` : '';
}
