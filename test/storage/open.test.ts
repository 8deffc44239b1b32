import { expect, it } from 'vitest';
import type { AccessOptions } from '../../src/model/location.ts';
import { openStore } from '../../src/storage/open.ts';
import { failureOf, lakeError } from './fixtures.ts';

it.each([
  ['HTTPS://Example.org:443/a b/?sig=hunter2#part', 'https://example.org/a%20b'],
  ['s3a://bucket/a//b/', 's3://bucket/a/b'],
  ['s3://bucket', 's3://bucket'],
  ['opfs://My notes/', 'opfs://My notes'],
  ['opfs://', 'opfs://'],
  ['idb:///a', 'idb://a'],
])('names the store at %s', (place, location) => {
  expect(openStore(place, {}).location).toBe(location);
});

it.each([
  ['trips', 'https://host/folder'],
  ['localhost:3000/trips', 'https://host/folder'],
  ['abfss://container/trips?sig=hunter2', 's3://bucket/prefix'],
  ['https://', 'https://host/folder'],
  ['opfs:notes', 'opfs://name'],
  ['s3://', 'names no bucket'],
  ['s3://key:a/hunter2@bucket/a', 'names no bucket'],
  ['opfs://a/../b', '".."'],
  ['idb://..', '".."'],
  ['https://example.org/a/../b?sig=hunter2', '".."'],
  ['opfs://a\\b', 'backslash'],
  ['file:///data/trips', 'lakelet/node'],
  ['https://me:hunter2@example.org/trips', '{ headers'],
  ['https://example.org/trips/_delta_log/?sig=hunter2', 'Drop "/_delta_log"'],
  ['s3://bucket/trips/_delta_log', 'Drop "/_delta_log"'],
])('refuses %s and names the fix', async (place, words) => {
  const failure = await failureOf(() => openStore(place, {}));
  expect(failure).toMatchObject(lakeError('InvalidInput', words));
  expect(failure.message).not.toContain('hunter2');
});

const credentials = { accessKeyId: 'id', secretAccessKey: 'hunter2' };

it.each<[string, unknown, string]>([
  ['https://example.org', { timeout: 0 }, 'timeout'],
  ['https://example.org', { retries: 1.5 }, 'retries'],
  ['https://example.org', { headers: { key: 'hunter2\nx' } }, 'headers'],
  ['https://example.org', { files: ['a'] }, 'files'],
  ['https://example.org', { files: { a: 'file:///hunter2' } }, 'files["a"]'],
  ['https://example.org', { files: { '../a': 'https://example.org/a' } }, '../a'],
  ['s3://bucket', { s3: { endpoint: 'localhost:9000' } }, 'endpoint'],
  ['s3://bucket', { s3: { endpoint: 'https://id:hunter2@example.org' } }, 'endpoint'],
  ['s3://bucket', { s3: { region: 'example.org/' } }, 'region'],
  ['s3://bucket', { s3: { credentials, sign: String } }, 'not both'],
  ['s3://bucket', { s3: { credentials: { secretAccessKey: 'hunter2' } } }, 'accessKeyId'],
  ['s3://bucket', { s3: { sign: 'https://example.org?hunter2' } }, 'function'],
])('refuses %s with %j', async (place, options, words) => {
  const failure = await failureOf(() => openStore(place, options as AccessOptions));
  expect(failure).toMatchObject(lakeError('InvalidInput', words));
  expect(failure.message).not.toContain('hunter2');
});

it.each(['opfs://a', 'idb://a'])('says that Node has no %s', async (place) => {
  await expect(openStore(place, {}).read('b')).rejects.toMatchObject(lakeError('Unsupported'));
});
