import type { ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { AccessOptions } from '../../../src/model/location.ts';
import { openStore } from '../../../src/storage/open.ts';
import { host } from '../fixtures.ts';

export interface S3Request {
  readonly method: string;
  /** Empty for a listing. */
  readonly key: string;
  readonly query: URLSearchParams;
  readonly isConditional: boolean;
}

export type Answer = readonly [status: number, body?: string | Uint8Array];

/** Stands between a request and the bucket. `act` carries the request out, and `'drop'` cuts the connection. */
export type Fault = (request: S3Request, act: (changed?: Partial<S3Request>) => Answer) => Answer | 'drop' | undefined;

/** Far from the local clock. */
export const BUCKET_TIME = new Date('2031-05-06T07:08:09.123Z');
const PAGE_SIZE = 2;

export function s3Error(status: number, code: string, message = 'Quotes the key AKIA-secret.'): Answer {
  return [status, `<Error><Code>${code}</Code><Message>${message}</Message></Error>`];
}

/** A bucket in memory, for the faults that a real service does not produce on demand. It ignores `encoding-type`. */
export async function faultyBucket(fault: Fault = () => undefined, options: AccessOptions = {}) {
  const objects = new Map<string, Uint8Array>();
  const seen: S3Request[] = [];

  function carryOut({ method, key, query, isConditional }: S3Request, body: Uint8Array): Answer {
    if (key === '') return [200, page([...objects.keys()], query)];
    if (method === 'GET') return objects.has(key) ? [200, objects.get(key)] : s3Error(404, 'NoSuchKey');
    if (isConditional && objects.has(key)) return s3Error(412, 'PreconditionFailed');
    if (method === 'PUT') objects.set(key, body);
    else objects.delete(key);
    return [200];
  }

  const { url: endpoint } = await host({
    headers: { 'last-modified': BUCKET_TIME.toUTCString() },
    async intercept(incoming, response: ServerResponse) {
      const { pathname, searchParams: query } = new URL(`${endpoint}${incoming.url}`);
      const key = decodeURIComponent(pathname.slice('/bucket/'.length));
      const request = { method: `${incoming.method}`, key, query, isConditional: 'if-none-match' in incoming.headers };
      const body = await buffer(incoming);
      const act = (changed?: Partial<S3Request>) => carryOut({ ...request, ...changed }, body);
      seen.push(request);
      const answer = fault(request, act) ?? act();
      if (answer === 'drop') response.destroy();
      else response.writeHead(answer[0]).end(answer[1]);
      return true;
    },
  });
  const s3 = { endpoint, sign: ({ url }: { url: string }) => url, ...options.s3 };
  return { objects, seen, endpoint, store: openStore('s3://bucket/t', { retries: 1, ...options, s3 }) };
}

function page(keys: readonly string[], query: URLSearchParams): string {
  const after = query.get('continuation-token') ?? query.get('start-after') ?? '';
  const left = keys.filter((key) => key.startsWith(query.get('prefix') ?? '') && key > after).sort();
  const escaped = (text: string) => text.replace('&', '&amp;').replace('<', '&#60;').replace('\t', '&#x9;');
  const details = `<LastModified>${BUCKET_TIME.toISOString()}</LastModified><Size>1</Size>`;
  const contents = left.slice(0, PAGE_SIZE).map((key) => `<Contents><Key>${escaped(key)}</Key>${details}</Contents>`);
  const next = left.length > PAGE_SIZE ? `<NextContinuationToken>${escaped(left[1])}</NextContinuationToken>` : '';
  return `<ListBucketResult><IsTruncated>${next !== ''}</IsTruncated>${next}${contents.join('')}</ListBucketResult>`;
}
