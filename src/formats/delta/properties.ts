import { LakeError } from '../../model/errors.ts';
import { suggest } from '../../model/names.ts';
import type { Layout } from './layout.ts';
import type { FeatureName } from './table-features.ts';

/** The table properties under `delta.`, which engines act on. Any other key is the user's own. */

interface Property {
  readonly accepts: { readonly test: (value: string) => boolean; readonly expected: string };
  /** The feature that the table needs while the property has this value. */
  readonly needs?: readonly [value: RegExp, ...features: FeatureName[]];
}

const UNITS = { millisecond: 1, second: 1e3, minute: 6e4, hour: 36e5, day: 864e5, week: 6048e5 };

/** Milliseconds of an interval such as `interval 7 days`. */
export function parseDuration(text: string): number | undefined {
  const parts = text
    .trim()
    .toLowerCase()
    .replace(/^interval\s+/, '')
    .split(/\s+/);
  let total = 0;
  for (let i = 0; i < parts.length; i += 2) {
    const unit = (parts[i + 1] ?? '').replace(/s$/, '');
    if (!/^\d+$/.test(parts[i]) || !Object.hasOwn(UNITS, unit)) return undefined;
    total += Number(parts[i]) * UNITS[unit as keyof typeof UNITS];
  }
  return total;
}

/** Bytes of a size such as `104857600` or `100mb`. */
export function parseSize(text: string): number | undefined {
  const match = /^([1-9]\d*)\s*([kmg]?)b?$/i.exec(text.trim());
  return match ? Number(match[1]) * 1024 ** ' kmg'.indexOf(match[2].toLowerCase() || ' ') : undefined;
}

const matching = (pattern: RegExp, expected: string) => ({ test: (value: string) => pattern.test(value), expected });
const oneOf = (...values: string[]) => matching(new RegExp(`^(${values.join('|')})$`, 'i'), values.join(' or '));
const FLAG = oneOf('true', 'false');
const COUNT = matching(/^[1-9]\d*$/, 'a whole number above 0');
const DURATION = { test: (value: string) => parseDuration(value) !== undefined, expected: 'like "interval 7 days"' };
const switchFor = (...features: FeatureName[]): Property => ({ accepts: FLAG, needs: [/^true$/i, ...features] });

const PROPERTIES = {
  'delta.appendOnly': switchFor('appendOnly'),
  'delta.autoOptimize.autoCompact': { accepts: oneOf('true', 'false', 'auto', 'legacy') },
  'delta.autoOptimize.optimizeWrite': { accepts: FLAG },
  'delta.checkpoint.writeStatsAsJson': { accepts: FLAG },
  'delta.checkpoint.writeStatsAsStruct': { accepts: FLAG },
  'delta.checkpointInterval': { accepts: COUNT },
  'delta.checkpointPolicy': { accepts: oneOf('classic', 'v2'), needs: [/^v2$/i, 'v2Checkpoint'] },
  'delta.columnMapping.mode': { accepts: oneOf('none', 'name', 'id'), needs: [/^(name|id)$/i, 'columnMapping'] },
  'delta.dataSkippingNumIndexedCols': { accepts: matching(/^(-1|\d+)$/, 'a number of columns, or -1 for all') },
  'delta.dataSkippingStatsColumns': { accepts: matching(/./, 'a list of columns') },
  'delta.deletedFileRetentionDuration': { accepts: DURATION },
  'delta.enableChangeDataFeed': switchFor('changeDataFeed'),
  'delta.enableDeletionVectors': switchFor('deletionVectors'),
  'delta.enableExpiredLogCleanup': { accepts: FLAG },
  'delta.enableInCommitTimestamps': switchFor('inCommitTimestamp'),
  'delta.enableRowTracking': switchFor('rowTracking', 'domainMetadata'),
  'delta.enableTypeWidening': switchFor('typeWidening'),
  'delta.enableVariantShredding': switchFor('variantType', 'variantShredding'),
  'delta.isolationLevel': { accepts: matching(/^(Write)?Serializable$/, 'Serializable or WriteSerializable') },
  'delta.logRetentionDuration': { accepts: DURATION },
  'delta.parquet.compression.codec': { accepts: oneOf('uncompressed', 'none', 'snappy', 'gzip', 'lz4_raw', 'zstd') },
  'delta.randomizeFilePrefixes': { accepts: FLAG },
  'delta.randomPrefixLength': { accepts: COUNT },
  'delta.setTransactionRetentionDuration': { accepts: DURATION },
  'delta.targetFileSize': { accepts: { test: (value) => parseSize(value) !== undefined, expected: 'like "64mb"' } },
} satisfies Record<string, Property>;

export type PropertyName = keyof typeof PROPERTIES;

const KNOWN: ReadonlyMap<string, Property> = new Map(Object.entries(PROPERTIES));

export const CONSTRAINT_PREFIX = 'delta.constraints.';

/** Checks a property that a user sets. A misspelt one would silently do nothing. */
export function checkProperty(name: string, value: string): void {
  if (!/^delta\./i.test(name) || name.startsWith(CONSTRAINT_PREFIX)) return;
  const accepts = KNOWN.get(name)?.accepts;
  if (accepts === undefined) {
    throw new LakeError(
      'InvalidInput',
      `"${name}" is no property that can be set. ${suggest(name, [...KNOWN.keys()])}`,
    );
  }
  if (!accepts.test(value)) {
    throw new LakeError('InvalidInput', `The property ${name} has to be ${accepts.expected}, and is "${value}".`);
  }
}

export function featuresForProperties(properties: Readonly<Record<string, string>>): FeatureName[] {
  return Object.entries(properties).flatMap(([name, value]): FeatureName[] => {
    if (name.startsWith(CONSTRAINT_PREFIX)) return ['checkConstraints'];
    const [pattern, ...features] = KNOWN.get(name)?.needs ?? [];
    return pattern?.test(value) ? features : [];
  });
}

/** A duration property in milliseconds. One that cannot be understood keeps everything. */
export function durationOf({ properties }: Layout, name: PropertyName, otherwise: string): number {
  return parseDuration(properties[name] ?? otherwise) ?? Number.POSITIVE_INFINITY;
}

export const fileRetentionOf = (layout: Layout): number =>
  durationOf(layout, 'delta.deletedFileRetentionDuration', 'interval 1 week');
