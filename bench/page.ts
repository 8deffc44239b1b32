import type { Answer } from './contenders/contender.ts';
import { CONTENDERS } from './contenders/index.ts';
import { type Fingerprint, fingerprint } from './fingerprint.ts';
import type { Query } from './workloads.ts';

async function localFile(path: string): Promise<FileSystemFileHandle> {
  const segments = path.split('/');
  let folder = await navigator.storage.getDirectory();
  for (const name of segments.slice(0, -1)) folder = await folder.getDirectoryHandle(name, { create: true });
  return folder.getFileHandle(segments[segments.length - 1], { create: true });
}

let read: (query: Query) => Promise<Answer>;

/** What the runner calls in a contender's tab. */
const bench = {
  /** Copies files from their URLs into a folder of the private file system. */
  async store(folder: string, files: Record<string, string>): Promise<void> {
    for (const [path, url] of Object.entries(files)) {
      await (await fetch(url)).body?.pipeTo(await (await localFile(`${folder}/${path}`)).createWritable());
    }
  },
  async open(contender: string, folder: string, live: string[]): Promise<void> {
    const files = await Promise.all(live.map(async (path) => (await localFile(`${folder}/${path}`)).getFile()));
    const { open } = await CONTENDERS[contender]();
    read = await open({ location: `opfs://${folder}`, files });
  },
  async time(query: Query): Promise<{ milliseconds: number; answer: Fingerprint }> {
    const start = performance.now();
    const answer = await read(query);
    return { milliseconds: performance.now() - start, answer: fingerprint(answer) };
  },
};

declare global {
  interface Window {
    bench: typeof bench;
  }
}

window.bench = bench;
