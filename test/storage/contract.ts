import { describe, expect, it } from 'vitest';
import type { Store } from '../../src/storage/store.ts';
import { allPaths, bytesOf, type Files, lakeError, noise, readText, writerOf } from './fixtures.ts';

export interface Subject {
  /** Opens a store on a new folder that holds just these files. */
  open(files: Files): Promise<Store>;
  /** What a listing tells of each file. */
  readonly lists: 'nothing' | 'paths' | 'details';
  readonly writes?: boolean;
  readonly remote?: boolean;
  readonly fixed?: boolean;
  readonly keepsCommitTimes?: boolean;
}

const DATA = noise(20_000);
const TREE = ['log/0.json', 'log/1.json', 'log/10.json', 'log/side/a', 'log-copy/0.json', 'log.txt', 'z'];
const AWKWARD_NAMES = [
  'day=2027-01-02 10%3A00/part 0.parquet',
  "p=a+b&c,d;e@f$g/(it's)!.parquet",
  'p=100%/what#now.parquet',
  'p=%2F%25/x',
  'city=Zürich/日本語😀',
  '__proto__/constructor',
];
const HOUR = 3_600_000;

/** Files that each hold their own path. */
function named(paths: readonly string[]): Files {
  return new Map(paths.map((path) => [path, bytesOf(path)]));
}

/** Declares the behaviour that every store shares. */
export function storeContract(subject: Subject): void {
  describe('reading', () => reading(subject));
  if (subject.lists !== 'nothing') describe('listing', () => listing(subject));
  if (subject.writes) describe('writing', () => writing(subject));
}

function reading(subject: Subject): void {
  /** A host that answers 403 for a missing file needs to have served one before absence can be told. */
  async function open(): Promise<Store> {
    const store = await subject.open(new Map([...named(['a/b']), ['data', DATA], ['empty', new Uint8Array()]]));
    expect(await readText(store, 'a/b')).toBe('a/b');
    return store;
  }

  it('says what kind of store it is', async () => {
    const store = await open();
    const { remote = false, fixed = false, keepsCommitTimes = false, writes = false, lists } = subject;
    expect(store).toMatchObject({ remote, fixed, keepsCommitTimes, location: expect.stringMatching(/^[^?]+[^/]$/) });
    expect(store.writer !== undefined).toBe(writes);
    expect((await store.list('')) === undefined).toBe(lists === 'nothing');
  });

  it('reads whole files, empty ones too', async () => {
    const store = await open();
    expect(await store.read('data')).toEqual(DATA);
    expect(await store.read('empty')).toEqual(new Uint8Array());
  });

  it('gives of a range the bytes that exist', async () => {
    const store = await open();
    const ranges = [
      [19_992, 20_000],
      [0, 1],
      [0, 3000],
      [5, 6],
      [4000, 9000],
      [0, 20_000],
      [19_000, 30_000],
      [20_000, 20_010],
      [50_000, 60_000],
      [7, 7],
    ];
    for (const [start, end] of ranges) {
      const bytes = await store.read('data', { range: { start, end }, fresh: true });
      expect(bytes, `${start}-${end}`).toEqual(DATA.slice(start, end));
    }
    expect(await store.read('empty', { range: { start: 0, end: 8 } })).toEqual(new Uint8Array());
    expect(await store.read('empty', { range: { start: 3, end: 8 } })).toEqual(new Uint8Array());
  });

  it('reads many ranges at once, each into a buffer of its own', async () => {
    const store = await open();
    const starts = Array.from({ length: 50 }, (_, index) => index * 397);
    const parts = await Promise.all(starts.map((start) => store.read('data', { range: { start, end: start + 99 } })));
    expect(parts).toEqual(starts.map((start) => DATA.slice(start, start + 99)));
    expect(parts.map((part) => part?.buffer.byteLength)).toEqual(starts.map(() => 99));
  });

  it('gives undefined for whatever is not a file', async () => {
    const store = await open();
    for (const path of ['missing', 'no/such/folder', 'a', 'data/below', 'dat', 'toString']) {
      expect(await store.read(path), path).toBeUndefined();
    }
    for (const range of [
      { start: 0, end: 4 },
      { start: 9, end: 12 },
      { start: 5000, end: 5008 },
      { start: 2, end: 2 },
    ]) {
      expect(await store.read('missing', { range, fresh: true })).toBeUndefined();
    }
  });

  it('takes names as they are', async () => {
    const store = await subject.open(named(AWKWARD_NAMES));
    for (const path of AWKWARD_NAMES) expect(await readText(store, path)).toBe(path);
  });

  it('refuses a path that is not plainly inside, and a range that is none', async () => {
    const store = await open();
    for (const path of ['../data', 'a/../data', '/data', 'a//b', './data', '', 'a\0', '\ud800']) {
      await expect(store.read(path), path).rejects.toMatchObject(lakeError('InvalidInput'));
    }
    for (const [start, end] of [
      [-4, 2],
      [5, 4],
      [0.5, 3],
    ]) {
      await expect(store.read('data', { range: { start, end } })).rejects.toMatchObject(lakeError('InvalidInput'));
    }
  });

  it("rejects with the signal's reason", async () => {
    const store = await open();
    const signal = AbortSignal.abort(new Error('enough'));
    await expect(store.read('data', { signal })).rejects.toBe(signal.reason);
    if (subject.lists !== 'nothing') await expect(store.list('', { signal })).rejects.toBe(signal.reason);
  });

  it('counts requests and bytes', async () => {
    const meter = { requests: 0, bytes: 0 };
    await (await open()).read('data', { meter });
    expect(meter).toEqual({ requests: 1, bytes: DATA.length });
  });
}

function listing(subject: Subject): void {
  async function list(store: Store, ...args: Parameters<Store['list']>) {
    const found = await store.list(...args);
    return { files: found?.files.map(({ path }) => path), folders: found?.folders };
  }

  it('lists the files and folders directly inside, in order', async () => {
    const store = await subject.open(named(TREE));
    expect(await list(store, '')).toEqual({ files: ['log.txt', 'z'], folders: ['log', 'log-copy'] });
    expect(await list(store, 'log')).toEqual({ files: TREE.slice(0, 3), folders: ['log/side'] });
  });

  it('lists everything below a folder, and nothing of one whose name only starts the same', async () => {
    const store = await subject.open(named(TREE));
    expect(await list(store, 'log', { recursive: true })).toEqual({ files: TREE.slice(0, 4), folders: [] });
    expect(await allPaths(store)).toEqual(TREE.toSorted());
  });

  it('lists only what sorts after a path', async () => {
    const store = await subject.open(named(TREE));
    const after = async (path: string) => (await list(store, 'log', { after: path })).files;
    expect(await after('log/1.json')).toEqual(['log/10.json']);
    expect(await after('log/1')).toEqual(['log/1.json', 'log/10.json']);
    expect(await after('a')).toEqual(TREE.slice(0, 3));
    expect(await list(store, 'log', { after: 'log/~' })).toEqual({ files: [], folders: [] });
    expect(await list(store, 'log', { after: 'zz' })).toEqual({ files: [], folders: [] });
    expect((await list(store, '', { recursive: true, after: 'log/10.json' })).files).toEqual(['log/side/a', 'z']);
  });

  it('lists an absent folder as empty', async () => {
    const store = await subject.open(named(TREE));
    for (const folder of ['lo', 'no/such', 'z']) expect(await list(store, folder)).toEqual({ files: [], folders: [] });
  });

  it('lists names as they are', async () => {
    const store = await subject.open(named(AWKWARD_NAMES));
    expect(await allPaths(store)).toEqual(AWKWARD_NAMES.toSorted());
    for (const path of AWKWARD_NAMES) {
      const [folder] = path.split('/');
      expect((await list(store, folder, { after: `${folder}/ ` })).files).toEqual([path]);
    }
  });

  if (subject.lists !== 'details') return;
  it('tells the size and time of each file', async () => {
    const [file] = (await (await subject.open(new Map([['data', DATA]]))).list(''))?.files ?? [];
    expect(file.size).toBe(DATA.length);
    expect(Math.abs(Number(file.modified) - Date.now())).toBeLessThan(HOUR);
  });
}

function writing(subject: Subject): void {
  async function open(paths: readonly string[] = []) {
    const store = await subject.open(named(paths));
    return { store, writer: writerOf(store) };
  }

  it('starts out empty, and stays so when it is read', async () => {
    const { store } = await open();
    expect(await store.read('a/b/c')).toBeUndefined();
    await store.list('d/e');
    expect(await store.list('')).toEqual({ files: [], folders: [] });
  });

  it('replaces a file, also for ranges that were read before', async () => {
    const { store, writer } = await open();
    const range = { start: 0, end: 4 };
    for (const text of ['first', 'FIRST', 'no', 'a longer one']) {
      await writer.put('a/file', bytesOf(text));
      expect(await store.read('a/file', { range })).toEqual(bytesOf(text.slice(0, 4)));
      expect(await readText(store, 'a/file')).toBe(text);
    }
    await writer.delete(['a/file']);
    expect(await store.read('a/file', { range })).toBeUndefined();
  });

  it('writes just the bytes of a view', async () => {
    const { store, writer } = await open();
    await writer.put('a', DATA.subarray(10, 20));
    await writer.putIfAbsent('b', DATA.subarray(20, 30));
    expect([await store.read('a'), await store.read('b')]).toEqual([DATA.slice(10, 20), DATA.slice(20, 30)]);
  });

  it('tells whether the bytes of a conditional put are the content, and leaves nothing else behind', async () => {
    const { store, writer } = await open();
    expect(await writer.putIfAbsent('log/0', bytesOf('mine'))).toBe(true);
    expect(await writer.putIfAbsent('log/0', bytesOf('your'))).toBe(false);
    expect(await writer.putIfAbsent('log/0', bytesOf('mine'))).toBe(true);
    expect(await readText(store, 'log/0')).toBe('mine');
    expect(await allPaths(store)).toEqual(['log/0']);
  });

  it('lets exactly one of many racing writers win', async () => {
    const { store, writer } = await open();
    const racers = Array.from({ length: 16 }, (_, index) => `writer ${index}`);
    const won = await Promise.all(racers.map((racer) => writer.putIfAbsent('log/0', bytesOf(racer))));
    expect(racers.filter((_, index) => won[index])).toEqual([await readText(store, 'log/0')]);
  });

  it('shows a reader all of a file that is being replaced, old or new', async () => {
    const { store, writer } = await open();
    const versions = ['a'.repeat(30_000), 'b'.repeat(10_000)];
    await writer.put('hint', bytesOf(versions[0]));
    let isWriting = true;
    const seen = new Set<string | undefined>();
    const write = async () => {
      for (let round = 1; round <= 12; round++) await writer.put('hint', bytesOf(versions[round % 2]));
    };
    const read = async () => {
      while (isWriting) seen.add(await readText(store, 'hint'));
    };
    await Promise.all([read(), write().finally(() => (isWriting = false))]);
    expect([...seen].filter((text) => !versions.includes(String(text))).map((text) => text?.length)).toEqual([]);
  });

  it('deletes files, passes over absent ones, and drops a folder with its last file', async () => {
    const { store, writer } = await open(TREE);
    await writer.delete(['log/side/a', 'missing', 'no/such/file', 'log-copy/0.json', 'log']);
    expect(await allPaths(store)).toEqual(['log.txt', ...TREE.slice(0, 3), 'z']);
    expect((await store.list(''))?.folders).toEqual(['log']);
    expect((await store.list('log'))?.folders).toEqual([]);
    await writer.delete(TREE);
    expect(await store.list('')).toEqual({ files: [], folders: [] });
    await writer.put('log/again', DATA);
    expect(await allPaths(store)).toEqual(['log/again']);
  });

  it('loses no file that is written while its folder is being emptied', async () => {
    const { store, writer } = await open();
    const churn = async (name: string) => {
      for (let round = 0; round < 8; round++) {
        await writer.put(`a/b/${name}`, bytesOf(name));
        expect(await readText(store, `a/b/${name}`)).toBe(name);
        await writer.delete([`a/b/${name}`]);
      }
    };
    await Promise.all(['x', 'y', 'z'].map(churn));
    expect(await allPaths(store)).toEqual([]);
  });

  it('changes nothing on an abort or a path outside', async () => {
    const { store, writer } = await open(['kept']);
    const signal = AbortSignal.abort(new Error('enough'));
    await expect(writer.put('new', DATA, { signal })).rejects.toBe(signal.reason);
    await expect(writer.delete(['kept'], { signal })).rejects.toBe(signal.reason);
    await expect(writer.put('../new', DATA)).rejects.toMatchObject(lakeError('InvalidInput'));
    await expect(writer.putIfAbsent('../new', DATA)).rejects.toMatchObject(lakeError('InvalidInput'));
    await expect(writer.delete(['kept', '../other'])).rejects.toMatchObject(lakeError('InvalidInput'));
    expect(await allPaths(store)).toEqual(['kept']);
  });

  it('tells a time that is not before that of the files it has written', async () => {
    const { store, writer } = await open(['file']);
    const now = await writer.now();
    const { files } = (await store.list('')) ?? { files: [] };
    expect(files.map(({ path }) => path)).toEqual(['file']);
    expect(now).toBeGreaterThanOrEqual(Number(files[0].modified));
    expect(now).toBeLessThan(Number(files[0].modified) + HOUR);
  });
}
