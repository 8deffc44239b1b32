import { chmod, mkdir, readdir, readFile, symlink, truncate, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { openFileStore } from '../../src/node/file-store.ts';
import { temporaryName } from '../../src/storage/paths.ts';
import { storeContract } from '../storage/contract.ts';
import {
  allPaths,
  bytesOf,
  failureOf,
  lakeError,
  readText,
  scratchFolder,
  seeded,
  writerOf,
} from '../storage/fixtures.ts';

async function newTable() {
  const parent = await scratchFolder();
  const folder = join(parent, 'a 100% #1 table');
  const store = openFileStore(pathToFileURL(folder).href);
  return { parent, folder, store, writer: writerOf(store) };
}

describe('the file store', () => {
  storeContract({ open: async (files) => seeded((await newTable()).store, files), lists: 'details', writes: true });

  it('keeps plain files and no temporary ones', async () => {
    const { folder, writer } = await newTable();
    await writer.put('log/hint', bytesOf('hint'));
    await writer.putIfAbsent('log/0', bytesOf('won'));
    await writer.putIfAbsent('log/0', bytesOf('lost'));
    expect((await readdir(join(folder, 'log'))).sort()).toEqual(['0', 'hint']);
    expect(await readFile(join(folder, 'log/0'), 'utf8')).toBe('won');
  });

  it('removes its own folder with the last file, and not the one above', async () => {
    const { parent, writer } = await newTable();
    await writer.put('a/b/c', bytesOf('c'));
    await writer.delete(['a/b/c']);
    expect(await readdir(parent)).toEqual([]);
  });

  it('hides temporary files, and deletes only those of a writer that is long gone', async () => {
    const { folder, store, writer } = await newTable();
    await writer.put('file', bytesOf('file'));
    const [stale, live] = [temporaryName(), temporaryName()];
    for (const name of [stale, live]) await writeFile(join(folder, name), 'half');
    await utimes(join(folder, stale), 0, 0);
    expect(await allPaths(store)).toEqual(['file']);
    await writer.delete(['file']);
    expect(await readdir(folder)).toEqual([live]);
  });

  it('reads through links, but neither lists nor deletes through one that leaves the folder', async () => {
    const { parent, folder, store, writer } = await newTable();
    await writer.put('own', bytesOf('own'));
    await mkdir(join(parent, 'other'));
    await writeFile(join(parent, 'other/precious'), 'precious');
    await symlink(join(parent, 'other'), join(folder, 'folder-link'));
    await symlink(join(parent, 'other/precious'), join(folder, 'file-link'));
    expect(await allPaths(store)).toEqual(['file-link', 'own']);
    expect(await readText(store, 'file-link')).toBe('precious');
    await expect(writer.delete(['own', 'folder-link/precious'])).rejects.toMatchObject(lakeError('AccessDenied'));
    await writer.delete(['file-link']);
    expect([await allPaths(store), await readdir(join(parent, 'other'))]).toEqual([['own'], ['precious']]);
  });

  it('names a file or folder that is in the way', async () => {
    const { writer } = await newTable();
    await writer.put('a/file', bytesOf('file'));
    for (const path of ['a/file/below', 'a']) {
      await expect(writer.put(path, bytesOf('x'))).rejects.toMatchObject(lakeError('InvalidInput', 'a folder should'));
    }
  });

  it.skipIf(process.getuid?.() === 0)('does not take an unreadable file for an absent one', async () => {
    const { folder, store, writer } = await newTable();
    await writer.put('secret', bytesOf('secret'));
    await chmod(join(folder, 'secret'), 0);
    await expect(store.read('secret')).rejects.toMatchObject(lakeError('AccessDenied', 'permissions'));
  });

  it('reads a range far into a file that is too large to read whole', async () => {
    const { folder, store, writer } = await newTable();
    await writer.put('sparse', bytesOf(''));
    await truncate(join(folder, 'sparse'), 2 ** 32 + 4);
    await expect(store.read('sparse')).rejects.toMatchObject(lakeError('LimitExceeded', '2 GB'));
    expect(await store.read('sparse', { range: { start: 2 ** 32, end: 2 ** 33 } })).toEqual(new Uint8Array(4));
  });

  it.each([
    ['file:///data/table/_delta_log', 'Drop "/_delta_log"'],
    ['file:///data/../table', '".."'],
    ['https://example.org/table', 'no folder on this computer'],
  ])('refuses %s', async (url, words) => {
    expect(await failureOf(() => openFileStore(url))).toMatchObject(lakeError('InvalidInput', words));
  });
});
