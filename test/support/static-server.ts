import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname, join } from 'node:path';
import { gzipSync } from 'node:zlib';

type Content = string | Uint8Array;

/** A folder on disk, or files by relative path. Both are looked at anew for each request. */
export type Mount = string | ReadonlyMap<string, Content> | Readonly<Record<string, Content>>;

export interface ServeOptions {
  /** By URL prefix, which starts and ends with a slash. The longest one that matches serves the request. */
  readonly mounts?: Readonly<Record<string, Mount>>;
  /** Sent with every response. */
  readonly headers?: Readonly<Record<string, string>>;
  /** Whether other origins may read, as they may by default. No response header is exposed to them. */
  readonly cors?: boolean;
  /** The answer for a missing file. `'home'` is an HTML page with status 200, as hosts of single-page apps send. */
  readonly missing?: 404 | 403 | 'home';
  /** `'gzip'` compresses the file and takes the range from the compressed bytes. */
  readonly ranges?: 'honour' | 'ignore' | 'gzip';
  /** Sees each request first, and returns `true` when it has taken it over. */
  intercept?(request: IncomingMessage, response: ServerResponse): boolean | Promise<boolean>;
}

export interface SeenRequest {
  readonly method: string;
  /** The path and query as they were sent. */
  readonly url: string;
  /** The decoded path. */
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
}

export interface TestServer {
  /** The origin, with no trailing slash. */
  readonly url: string;
  readonly requests: SeenRequest[];
  close(): Promise<void>;
}

const HOME_PAGE = '<!doctype html><title>Home</title>';

const MIME_TYPES = new Map([
  ['.html', 'text/html; charset=utf-8'],
  ['.js', 'text/javascript'],
  ['.mjs', 'text/javascript'],
  ['.css', 'text/css'],
  ['.json', 'application/json'],
  ['.map', 'application/json'],
  ['.svg', 'image/svg+xml'],
  ['.wasm', 'application/wasm'],
]);

/** Starts a static host without listing on a free loopback port. */
export async function serve(options: ServeOptions = {}): Promise<TestServer> {
  const requests: SeenRequest[] = [];
  const server = createServer(async (request, response) => {
    const { method = 'GET', url = '/', headers } = request;
    try {
      const path = decodeURIComponent(url.split('?')[0]);
      requests.push({ method, url, path, headers });
      for (const [name, value] of Object.entries(options.headers ?? {})) response.setHeader(name, value);
      if (options.cors ?? true) response.setHeader('access-control-allow-origin', '*');
      if (!(await options.intercept?.(request, response))) await answer(path, request, response, options);
    } catch (error) {
      response.destroy(error as Error);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

async function answer(path: string, request: IncomingMessage, response: ServerResponse, options: ServeOptions) {
  if (request.method === 'OPTIONS') {
    const allowed = request.headers['access-control-request-headers'] ?? '';
    return response.writeHead(204, { 'access-control-allow-headers': allowed }).end();
  }
  if (request.method !== 'GET') return response.writeHead(405).end();

  const name = path.endsWith('/') ? `${path}index.html` : path;
  const content = await find(name, options.mounts ?? {});
  if (content === undefined) {
    const status = options.missing === 'home' ? 200 : (options.missing ?? 404);
    return response.writeHead(status, { 'content-type': 'text/html' }).end(HOME_PAGE);
  }

  response.setHeader('content-type', MIME_TYPES.get(extname(name)) ?? 'application/octet-stream');
  if (options.ranges === 'gzip') response.setHeader('content-encoding', 'gzip');
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  const body = options.ranges === 'gzip' ? gzipSync(bytes) : bytes;
  const range = /^bytes=(\d+)-(\d*)$/.exec(request.headers.range ?? '');
  if (!range || options.ranges === 'ignore') return response.end(body);

  const start = Number(range[1]);
  const end = Math.min(range[2] ? Number(range[2]) + 1 : body.length, body.length);
  if (start >= end) return response.writeHead(416, { 'content-range': `bytes */${body.length}` }).end();
  response.writeHead(206, {
    'content-range': `bytes ${start}-${end - 1}/${body.length}`,
    'content-length': end - start,
  });
  return response.end(body.subarray(start, end));
}

async function find(path: string, mounts: Readonly<Record<string, Mount>>): Promise<Content | undefined> {
  const [prefix] = Object.keys(mounts)
    .filter((candidate) => path.startsWith(candidate))
    .sort((a, b) => b.length - a.length);
  if (prefix === undefined || path.split('/').includes('..')) return undefined;
  const mount = mounts[prefix];
  const name = path.slice(prefix.length);
  if (typeof mount === 'string') return readFile(join(mount, name)).catch(() => undefined);
  return (mount instanceof Map ? mount : new Map(Object.entries(mount))).get(name);
}
