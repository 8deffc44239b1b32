import { formatTimestamp } from '../../columns/temporal.ts';
import { formatScalar, parseScalar } from '../../columns/text.ts';
import { LakeError } from '../../model/errors.ts';
import { type Field, type Scalar, storedName, typeName } from '../../model/types.ts';
import type { StringMap } from './actions.ts';

/** The protocol's partition value serialization. */

const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__';

/** Old writers kept the letter case that a query used, not the schema's. */
export const isKeyOf = (field: Field, key: string): boolean =>
  key === storedName(field) || key.toLowerCase() === storedName(field).toLowerCase();

export function parsePartitionValue(field: Field, text: string | null | undefined): Scalar {
  if (text === null || text === undefined || text === '') return null;
  const value = parseScalar(field.type, String(text));
  if (value !== undefined) return value;
  if (text === NULL_FOLDER) return null;
  const expected = `${typeName(field.type)} value of the partition column "${field.name}"`;
  throw new LakeError('CorruptTable', `The log holds "${text}", which is no ${expected}.`);
}

/** The constants of a file. */
export function parsePartitionValues(fields: readonly Field[], values: StringMap): Map<string, Scalar> {
  const entries = Object.entries(values);
  const textOf = (field: Field) => entries.find(([key]) => isKeyOf(field, key))?.[1];
  return new Map(fields.map((field) => [field.name, parsePartitionValue(field, textOf(field))]));
}

export function formatPartitionValues(fields: readonly Field[], values: readonly Scalar[]): StringMap {
  return Object.fromEntries(fields.map((field, i) => [storedName(field), formatPartitionValue(field, values[i])]));
}

const strictDecoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

function formatPartitionValue({ name, type }: Field, value: Scalar): string | null {
  if (value === null) return null;
  const refusal = (why: string) => new LakeError('InvalidInput', `The partition column "${name}" cannot hold ${why}`);
  if ((value as string | Uint8Array).length === 0) {
    throw refusal('an empty value, which Delta reads back as null. Write null or another value.');
  }
  if (type.kind === 'timestamp') return `${formatTimestamp(value as bigint).replace(' ', 'T')}Z`;
  if (type.kind !== 'binary') return formatScalar(type, value);
  try {
    return strictDecoder.decode(value as Uint8Array);
  } catch {
    throw refusal('bytes that are not UTF-8, as Delta keeps partition values as text. Partition by their hex.');
  }
}

/** File systems allow 255 bytes for a name. The folder is only a convention: readers take values from the log. */
const MAX_FOLDER_LENGTH = 200;

/** Hive's folders, such as `day=2027-01-02/`. Only characters that every file system and host treats alike stay. */
export function partitionFolder(values: StringMap): string {
  const escaped = (text: string) =>
    encodeURIComponent(text).replace(/[!'()*~]|\.$/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
  const folders = Object.entries(values).map(([name, value]) => `${escaped(name)}=${escaped(value ?? NULL_FOLDER)}`);
  return folders.map((folder) => `${folder.slice(0, MAX_FOLDER_LENGTH)}/`).join('');
}
