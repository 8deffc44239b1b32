import { LakeError } from '../../model/errors.ts';
import type { TableDefinition } from '../../model/table.ts';
import { allFields, containsType, type Field, type SimpleKind } from '../../model/types.ts';
import type { Action, Metadata } from './actions.ts';
import { clusteringDomain } from './clustering.ts';
import { layoutOf } from './layout.ts';
import { checkProperty, featuresForProperties } from './properties.ts';
import { formatSchemaString } from './schema.ts';
import { detachField, evolve, mapColumns } from './schema-changes.ts';
import type { DeltaSnapshot } from './snapshot.ts';
import { BASE_PROTOCOL, type FeatureName, featureNamed, upgradeProtocol } from './table-features.ts';
import { DEFAULT, GENERATION, IDENTITY_START, INVARIANT, ROW_ID_COLUMN, ROW_VERSION_COLUMN } from './write-rules.ts';

const MAPPING_MODE = 'delta.columnMapping.mode';
const LAST_COLUMN_ID = 'delta.columnMapping.maxColumnId';
const FEATURE_PREFIX = 'delta.feature.';

/** What writers keep in the properties for themselves. It outlives any definition. */
const BOOKKEEPING = /^delta\.(columnMapping\.maxColumnId|rowTracking\.materialized|inCommitTimestampEnablement)/;

/** The actions that give a table a definition, with the lowest protocol that serves it. */
export function definitionActions(
  current: DeltaSnapshot | undefined,
  definition: TableDefinition,
  replacing: boolean,
): Action[] {
  const { properties, features } = propertiesFor(current, definition.properties);
  let fields: readonly Field[] = definition.schema.fields;
  if (current === undefined || replacing) {
    fields = fields.map(detachField);
    if (current && current.mapping !== 'none') properties[MAPPING_MODE] ??= current.mapping;
  } else {
    const evolution = evolve(current.schema.fields, fields);
    fields = evolution.fields;
    if (evolution.needsMapping && current.mapping === 'none') properties[MAPPING_MODE] = 'name';
    if (evolution.widens) properties['delta.enableTypeWidening'] = 'true';
    checkMappingChange(current.mapping, modeOf(properties));
  }
  if (modeOf(properties) !== 'none') {
    const mapped = mapColumns(fields, Number(properties[LAST_COLUMN_ID] ?? 0));
    fields = mapped.fields;
    properties[LAST_COLUMN_ID] = String(mapped.lastId);
  }
  features.push(...featuresForProperties(properties), ...featuresForFields(fields));
  if (features.includes('rowTracking')) {
    features.push('domainMetadata');
    properties[ROW_ID_COLUMN] ??= `_row-id-col-${crypto.randomUUID()}`;
    properties[ROW_VERSION_COLUMN] ??= `_row-commit-version-col-${crypto.randomUUID()}`;
  }
  const clusterBy = definition.clusterBy ?? [];
  if (clusterBy.length > 0) features.push('clustering', 'domainMetadata');

  const protocol = upgradeProtocol(current?.log.protocol ?? BASE_PROTOCOL, features);
  const metadata: Metadata = {
    ...(current?.log.metadata ?? { id: crypto.randomUUID(), createdTime: Date.now() }),
    description: definition.description,
    format: { provider: 'parquet', options: {} },
    schemaString: formatSchemaString(fields),
    partitionColumns: definition.partitionBy,
    configuration: properties,
  };
  const actions: Action[] = [{ metaData: metadata }];
  if (protocol !== current?.log.protocol) actions.unshift({ protocol });
  if (replacing ? clusterBy.length > 0 || current?.clusterBy : String(clusterBy) !== String(current?.clusterBy ?? [])) {
    actions.push({ domainMetadata: clusteringDomain(layoutOf({ protocol, metadata }), clusterBy) });
  }
  return actions;
}

const modeOf = (properties: Record<string, string>) => properties[MAPPING_MODE]?.toLowerCase() ?? 'none';

function propertiesFor(current: DeltaSnapshot | undefined, wanted: TableDefinition['properties']) {
  const before = current?.properties ?? {};
  const entries = Object.entries(before).filter(([name]) => BOOKKEEPING.test(name));
  const features: FeatureName[] = [];
  for (const [name, value] of Object.entries(wanted)) {
    // Bookkeeping comes along when one table's properties are given to another.
    if (BOOKKEEPING.test(name)) continue;
    if (name.startsWith(FEATURE_PREFIX)) {
      features.push(featureNamed(name.slice(FEATURE_PREFIX.length)));
      continue;
    }
    if (before[name] !== value) checkProperty(name, value);
    entries.push([name, value]);
  }
  return { properties: Object.fromEntries(entries), features };
}

function checkMappingChange(from: string, to: string): void {
  if (from === to || (from === 'none' && to === 'name')) return;
  throw new LakeError(
    'Unsupported',
    `Column mapping cannot change from "${from}" to "${to}", as the table's files would have to be rewritten.`,
  );
}

const FEATURE_OF_TYPE: [SimpleKind, FeatureName][] = [
  ['timestamp_ntz', 'timestampNtz'],
  ['variant', 'variantType'],
];

const FEATURE_OF_METADATA: [string, FeatureName][] = [
  [INVARIANT, 'invariants'],
  [GENERATION, 'generatedColumns'],
  [IDENTITY_START, 'identityColumns'],
  [DEFAULT, 'allowColumnDefaults'],
];

function featuresForFields(fields: readonly Field[]): FeatureName[] {
  const all = allFields(fields);
  const hasType = (kind: SimpleKind) => fields.some(({ type }) => containsType(type, (inner) => inner.kind === kind));
  const hasKey = (key: string) => all.some(({ metadata }) => metadata?.[key] !== undefined);
  return [
    ...FEATURE_OF_TYPE.filter(([kind]) => hasType(kind)).map(([, feature]) => feature),
    ...FEATURE_OF_METADATA.filter(([key]) => hasKey(key)).map(([, feature]) => feature),
    ...(all.some(({ nullable }) => !nullable) ? (['invariants'] as const) : []),
  ];
}
