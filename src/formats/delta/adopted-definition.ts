import { ColumnKey } from '../../model/column-metadata.ts';
import { type Field, storedName } from '../../model/types.ts';
import type { Action, Metadata } from './actions.ts';
import { clusteringDomain } from './clustering.ts';
import { hasInCommitTimestamps, IN_COMMIT_SINCE_TIME, IN_COMMIT_SINCE_VERSION } from './history.ts';
import { formatJson } from './json.ts';
import { formatSchemaString, parseSchemaString } from './schema.ts';
import type { DeltaSnapshot } from './snapshot.ts';
import { checkWritable, type FeatureName, upgradeProtocol } from './table-features.ts';
import { ROW_ID_COLUMN, ROW_VERSION_COLUMN } from './write-rules.ts';

/** Taking over the definition of an earlier version or of another table, while what a table has counted stays its own. */

const LAST_COLUMN_ID = 'delta.columnMapping.maxColumnId';
const PROTECTED_BEFORE = 'delta.requireCheckpointProtectionBeforeVersion';

export interface Adoption {
  readonly current: DeltaSnapshot;
  readonly source: DeltaSnapshot;
  /** For an earlier version of the same table: the metadata that it has had since. */
  readonly since?: readonly Metadata[];
}

/** None where the table has that definition already. */
export function adoptedDefinition(adoption: Adoption): Action[] {
  const { current, source } = adoption;
  checkWritable(source.log.protocol);
  const features = [...source.features].filter((name) => name !== 'checkpointProtection');
  const protocol = upgradeProtocol(current.log.protocol, features as FeatureName[]);
  const metadata: Metadata = {
    ...current.log.metadata,
    description: source.description,
    schemaString: schemaFor(adoption),
    partitionColumns: source.partitionBy,
    configuration: propertiesFor(adoption),
  };
  const differ = (a: unknown, b: unknown) => formatJson(a) !== formatJson(b);
  const actions: Action[] = protocol === current.log.protocol ? [] : [{ protocol }];
  if (differ(essenceOf(metadata), essenceOf(current.log.metadata))) actions.push({ metaData: metadata });
  if (source.clusterBy ?? current.clusterBy) {
    const domain = clusteringDomain(source, source.clusterBy ?? []);
    if (differ(domain, clusteringDomain(current, current.clusterBy ?? [])) || !current.clusterBy) {
      actions.push({ domainMetadata: domain });
    }
  }
  return actions;
}

function essenceOf({ description, schemaString, partitionColumns, configuration }: Metadata) {
  return [description ?? null, schemaString, partitionColumns ?? [], Object.entries(configuration ?? {}).sort()];
}

function propertiesFor({ current, source, since }: Adoption): Record<string, string> {
  const [ours, theirs] = [current.properties, source.properties];
  const lastIds = [ours, theirs].flatMap((properties) => properties[LAST_COLUMN_ID] ?? []).map(Number);
  // Where the commit turns in-commit timestamps on, it fills these in itself.
  const stamped = hasInCommitTimestamps(current) && hasInCommitTimestamps(source) ? ours : {};
  // Under new names, the ids that another table stored in its files are not taken for this table's.
  const hiddenColumn = (key: string) =>
    since
      ? (theirs[key] ?? ours[key])
      : theirs[key] && `${key === ROW_ID_COLUMN ? '_row-id' : '_row-commit-version'}-col-${crypto.randomUUID()}`;
  const properties = {
    ...theirs,
    [LAST_COLUMN_ID]: lastIds.length > 0 ? String(Math.max(...lastIds)) : undefined,
    [IN_COMMIT_SINCE_VERSION]: stamped[IN_COMMIT_SINCE_VERSION],
    [IN_COMMIT_SINCE_TIME]: stamped[IN_COMMIT_SINCE_TIME],
    [PROTECTED_BEFORE]: ours[PROTECTED_BEFORE],
    [ROW_ID_COLUMN]: hiddenColumn(ROW_ID_COLUMN),
    [ROW_VERSION_COLUMN]: hiddenColumn(ROW_VERSION_COLUMN),
  };
  return Object.fromEntries(
    Object.entries(properties).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}

/** An identity column goes on from the furthest value that it ever handed out, even if it was dropped in between. */
function schemaFor({ current, source, since = [] }: Adoption): string {
  const { fields } = source.schema;
  if (!fields.some(isIdentity)) return source.log.metadata.schemaString;
  const later = [...since, current.log.metadata].flatMap(({ schemaString }) => parseSchemaString(schemaString, true));
  const raised = fields.map((field) => {
    const isSame = (other: Field) =>
      (other.name === field.name || storedName(other) === storedName(field)) &&
      [ColumnKey.identityStart, ColumnKey.identityStep].every((key) => other.metadata?.[key] === field.metadata?.[key]);
    return isIdentity(field) ? later.filter(isSame).reduce(withFurtherMark, field) : field;
  });
  return raised.every((field, i) => field === fields[i])
    ? source.log.metadata.schemaString
    : formatSchemaString(raised);
}

const isIdentity = ({ metadata }: Field) => metadata?.[ColumnKey.identityStart] !== undefined;

function withFurtherMark(field: Field, other: Field): Field {
  const [own, mark] = [field, other].map(({ metadata }) => metadata?.[ColumnKey.identityMark] as bigint | undefined);
  const rises = Number(field.metadata?.[ColumnKey.identityStep]) > 0;
  const isFurther = mark !== undefined && (own === undefined || (rises ? mark > own : mark < own));
  return isFurther ? { ...field, metadata: { ...field.metadata, [ColumnKey.identityMark]: mark } } : field;
}
