import { join } from 'node:path';
import { typeName } from '../../src/model/types.ts';
import { tempFolder, testLake } from '../support/lake.ts';

export const place = () => join(tempFolder(), 'table');

export const typesOf = ({ schema }) => schema.fields.map(({ name, type }) => `${name} ${typeName(type)}`).join(', ');

/** Makes a table of a file's content, and reads it. */
export async function imported(content, options?, rest = {}) {
  const data = typeof content === 'string' || content instanceof Uint8Array ? new Blob([content]) : content;
  const result = await (await testLake().create(place(), { data, import: options, ...rest })).read();
  return { types: typesOf(result), rows: result.rows(), result };
}
