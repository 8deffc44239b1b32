import { describe, expect, it } from 'vitest';
import type { AccessOptions } from '../../src/model/location.ts';
import { confine } from '../../src/storage/confine.ts';
import { openStore } from '../../src/storage/open.ts';
import type { Store } from '../../src/storage/store.ts';
import { bytesOf, failureOf, host, lakeError, readText, writerOf } from './fixtures.ts';

/** Confines a table among stores that reach nothing, and whose every file says which store and path it was read by. */
function table(location: string, options: AccessOptions = {}) {
  const changed: string[] = [];
  const opened: AccessOptions[] = [];
  const echo = (place: string): Store => ({
    location: place,
    remote: true,
    fixed: false,
    keepsCommitTimes: false,
    read: async (path) => bytesOf(`${place} ${path}`),
    list: async (folder) => ({ files: [], folders: [folder] }),
    writer: {
      put: async (path) => void changed.push(path),
      putIfAbsent: async (path) => changed.push(path) > 0,
      delete: async (paths) => void changed.push(...paths),
      now: async () => 0,
    },
  });
  const store = confine(echo(location), options, (place, given) => {
    opened.push(given);
    return echo(String(place));
  });
  return { store, changed, opened };
}

describe('a confined store', () => {
  it.each([
    ['s3://bucket/t', 'p=a:b/f', 'p=a:b/f'],
    ['s3://bucket/t', './a//b/../f', 'a/f'],
    ['s3://bucket/t', '../t/f', 'f'],
    ['s3://bucket/t', 's3a://bucket/t/100%/f', '100%/f'],
    ['s3://bucket/t', '/t/f', 'f'],
    ['s3://bucket', 's3n://bucket/f', 'f'],
    ['file:///data/my%20t', '/data/my t/f', 'f'],
    ['file:///data/my%20t', 'file:/data/my t/f', 'f'],
    ['file:///data/my%20t', 'file:///data/my t/f', 'f'],
    ['https://example.org/my%20t', 'HTTPS://Example.org:443/my t/a?b', 'a?b'],
    ['https://example.org/100%', 'https://example.org/100%/f', 'f'],
    ['opfs://a/t', 'opfs://a/t/f', 'f'],
  ])('at %s reads %s from its own folder', async (location, path, relative) => {
    expect(await readText(table(location).store, path)).toBe(`${location} ${relative}`);
  });

  it.each([
    ['s3://bucket/notes', '../other/f'],
    ['s3://bucket/notes', 'a/../../notes-copy/f'],
    ['s3://bucket/notes', 's3://bucket/notes-copy/f'],
    ['s3://bucket/notes', 's3://bucket/notes/../f'],
    ['s3://bucket/notes', 's3://other/notes/f'],
    ['s3://bucket/notes', '/etc/f'],
    ['s3://bucket/notes', 'file:/notes/f'],
    ['s3://bucket', '../f'],
    ['https://example.org/t', 'http://example.org/t/f'],
    ['https://example.org/t', 'https://example.org:8443/t/f'],
    ['https://example.org/t', 'https://example.org@other.example/t/f'],
    ['https://example.org/t', 'https://me:secret@other.example/f?sig=secret'],
    ['opfs://a', 'idb://a/f'],
    ['file:///t', 'C:/t/f'],
  ])('at %s refuses to read %s', async (location, path) => {
    const failure = await failureOf(table(location, { allowPaths: ['s3://bucket/oth'] }).store.read(path));
    expect(failure).toMatchObject(lakeError('AccessDenied', 'allowPaths'));
    expect(failure.message).not.toContain('secret');
  });

  it.each([
    ['s3a://bucket/source/', 's3://bucket/source/a/f', 's3a://bucket/source/ a/f'],
    ['s3://bucket/source', '../source/f', 's3://bucket/source f'],
    ['../source', 's3://bucket/source/f', 's3://bucket/source f'],
    ['/source', 's3://bucket/source/f', 's3://bucket/source f'],
    ['https://example.org/a%20b?sig=1', 'https://example.org/a b/f', 'https://example.org/a%20b?sig=1 f'],
    ['opfs://', 'opfs://a/f', 'opfs:// a/f'],
  ])('reads through the allowed folder %s', async (prefix, path, expected) => {
    const { store, opened } = table('s3://bucket/clone', { allowPaths: [prefix] });
    expect([await readText(store, path), await readText(store, path)]).toEqual([expected, expected]);
    expect(opened).toHaveLength(1);
  });

  it('never writes, deletes or lists outside, whatever is allowed', async () => {
    const { store, changed } = table('s3://bucket/t', { allowPaths: ['s3://bucket'] });
    const writer = writerOf(store);
    for (const path of ['../f', 's3://bucket/t-copy/f']) {
      const bytes = bytesOf('x');
      const refused = [writer.put(path, bytes), writer.putIfAbsent(path, bytes), writer.delete(['own', path])];
      for (const failure of await Promise.all([...refused, store.list(path)].map(failureOf))) {
        expect(failure).toMatchObject(lakeError('AccessDenied', 'outside the table'));
      }
    }
    await writer.delete(['a', 's3a://bucket/t/b']);
    expect(changed).toEqual(['a', 'b']);
    expect((await store.list(''))?.folders).toEqual(['']);
  });

  it('passes S3 credentials to another bucket of the service only from a table in that service', async () => {
    const s3 = { endpoint: 'https://s3.example.org', sign: String };
    const options = { s3, allowPaths: ['s3://other'], files: {} };
    const [inService, elsewhere] = [table('s3://bucket/t', options), table('https://example.org/t', options)];
    await Promise.all([inService, elsewhere].map(({ store }) => store.read('s3://other/f')));
    expect([...inService.opened, ...elsewhere.opened]).toEqual([{ s3 }, { s3: { endpoint: s3.endpoint } }]);
  });

  it("sends headers to an allowed folder only on the table's own origin", async () => {
    const mounts = { '/my source/': { f: 'content' } };
    const [own, other] = [await host({ mounts }), await host({ mounts })];
    const options = { headers: { 'x-key': 'key' }, allowPaths: ['/my source', `${other.url}/my source`] };
    const store = confine(openStore(`${own.url}/clone`, options), options, openStore);
    for (const { url } of [own, other]) expect(await readText(store, `${url}/my source/f`)).toBe('content');
    expect([own, other].map(({ requests }) => requests[0].headers['x-key'])).toEqual(['key', undefined]);
  });

  it.each([['s3://bucket'], [['']]])('refuses allowPaths of %j', async (allowPaths) => {
    const failure = await failureOf(() => table('s3://bucket/t', { allowPaths } as AccessOptions));
    expect(failure).toMatchObject(lakeError('InvalidInput', 'allowPaths'));
  });
});
