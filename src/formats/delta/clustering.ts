import { type Field, fieldsAlong, fieldsOf, storedName } from '../../model/types.ts';
import type { DomainMetadata } from './actions.ts';
import type { Layout } from './layout.ts';
import type { LogState } from './log-replay.ts';

/** The protocol's clustered tables. The domain names each column by its physical path. */

const DOMAIN = 'delta.clustering';

export function clusteringOf({ schema }: Layout, { domains }: LogState): string[][] | undefined {
  const configuration = domains.get(DOMAIN)?.configuration;
  if (configuration === undefined) return undefined;
  const logical = (fields: readonly Field[], [name, ...rest]: readonly string[]): string[] => {
    const found = fields.find((field) => storedName(field) === name);
    return found ? [found.name, ...logical(fieldsOf(found.type), rest)] : [];
  };
  const paths: (string | string[] | { physicalName: string[] })[] = JSON.parse(configuration).clusteringColumns ?? [];
  // The protocol's example has plain names, and Spark has written both of the other forms.
  const physical = paths.map((path) =>
    typeof path === 'string' ? [path] : Array.isArray(path) ? path : path.physicalName,
  );
  return physical.map((path) => logical(schema.fields, path)).filter((path) => path.length > 0);
}

export function clusteringDomain({ schema }: Layout, columns: readonly (readonly string[])[]): DomainMetadata {
  const clusteringColumns = columns.map((path) => fieldsAlong(schema.fields, path).map(storedName));
  return { domain: DOMAIN, configuration: JSON.stringify({ clusteringColumns }), removed: false };
}
