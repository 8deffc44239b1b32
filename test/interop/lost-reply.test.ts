import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { openLakePage } from '../support/browser.ts';
import { testLake } from '../support/lake.ts';
import { type Minio, startMinio } from '../support/minio.ts';
import { strictProxy } from '../support/strict-proxy.ts';
import { valuesIn } from '../support/tables.ts';

let minio: Minio;
let site: Awaited<ReturnType<typeof openLakePage>>;

beforeAll(async () => {
  [minio, site] = await Promise.all([startMinio(), openLakePage()]);
  await site.page.exposeFunction('presign', minio.sign);
});

afterAll(() => Promise.all([site.close(), minio.stop()]));

const isCommit = ({ method, url }) => method === 'PUT' && /_delta_log\/\d+\.json/.test(url);

/** A table that this process reaches directly, and a page only through a proxy that loses some replies. */
async function tableBehind(losesReply) {
  const proxy = await strictProxy(minio.endpoint, { losesReply });
  onTestFinished(() => proxy.close());
  const location = `s3://${minio.bucket}/${randomUUID()}`;
  const s3 = { endpoint: minio.endpoint, credentials: minio.credentials };
  const table = await testLake().create(location, { schema: 'id INT', data: [{ id: 0 }], s3 });
  const append = async ({ location, endpoint, id, options }) => {
    const lake = new window.lakelet.Lake();
    const table = await lake.open(location, { s3: { endpoint, sign: window.presign }, retries: 1 });
    return table
      .append([{ id }], options)
      .catch(({ code }) => ({ code }))
      .finally(() => lake.close());
  };
  return {
    table,
    proxy,
    appendInPage: (id, options = {}) => site.page.evaluate(append, { location, endpoint: proxy.url, id, options }),
  };
}

describe('a commit whose reply is lost', () => {
  it('succeeds, once', async () => {
    const { table, proxy, appendInPage } = await tableBehind(isCommit);
    expect(await appendInPage(1)).toMatchObject({ version: 1, committed: true });
    expect(proxy.requests.filter(isCommit).length).toBeGreaterThan(1);
    expect(await valuesIn(table)).toEqual([[0], [1]]);
    expect(await table.history()).toHaveLength(2);
  });

  it("is told from a rival's commit of the same rows", async () => {
    const { table, appendInPage } = await tableBehind(isCommit);
    const results = await Promise.all([appendInPage(1), appendInPage(1), appendInPage(1)]);
    expect(results.map(({ version }) => version).sort()).toEqual([1, 2, 3]);
    expect(await valuesIn(table)).toEqual([[0], [1], [1], [1]]);
  });

  it('is CommitUnknown while it cannot be read back, keeps its files, and can be sent again under `txn`', async () => {
    let isCut = false;
    const { table, appendInPage } = await tableBehind((request) => {
      isCut ||= isCommit(request);
      return isCut && request.method !== 'DELETE';
    });
    const txn = { appId: 'page', version: 1 };
    expect(await appendInPage(1, { txn })).toEqual({ code: 'CommitUnknown' });
    isCut = false;
    expect(await appendInPage(1, { txn })).toMatchObject({ version: 1, committed: false });
    expect(await valuesIn(table)).toEqual([[0], [1]]);
  });
});
