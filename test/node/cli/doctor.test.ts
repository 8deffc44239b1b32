import { expect, onTestFinished, test } from 'vitest';
import { countingTo } from '../../formats/delta/hand-built.ts';
import { tempFolder } from '../../support/lake.ts';
import { serve } from '../../support/static-server.ts';
import { lakelet } from './shell.ts';

async function host(options = {}) {
  const site = tempFolder();
  await (await (await countingTo(1)).open()).publish(site);
  const server = await serve({ mounts: { '/trips/': site }, ...options });
  onTestFinished(server.close);
  return server;
}

const answering = (pattern, status) => ({
  intercept: (request, response) => pattern.test(request.url) && !!response.writeHead(status).end(),
});
const corsExcept = (isLeftOut) => ({
  cors: false,
  intercept: (request, response) => !isLeftOut(request) && !response.setHeader('access-control-allow-origin', '*'),
});

test.each([
  ['is in order', {}, {}],
  ['sends no CORS header', { cors: false }, { cors: ['fail', 'Access-Control-Allow-Origin'] }],
  ['sends none with a 404', corsExcept(({ url }) => /1000+\.json/.test(url)), { cors: ['fail', '404'] }],
  ['sends none with a range', corsExcept(({ headers }) => headers.range), { cors: ['fail', '206'] }],
  ['answers 403 for a missing file', { missing: 403 }, { 'missing files': ['warn', 'ListBucket'] }],
  ['has a fallback page', { missing: 'home' }, { 'missing files': ['warn', '404.html'] }],
  ['ignores ranges', { ranges: 'ignore' }, { ranges: ['warn', '206'] }],
  ['compresses ranges', { ranges: 'gzip' }, { compression: ['warn', 'Content-Encoding'] }],
  ['has dropped the log', answering(/_delta_log/, 404), { log: ['fail', '.nojekyll'] }],
  ['lacks the index', answering(/_lakelet_index/, 404), { index: ['warn', 'lakelet publish'] }],
  ['lacks the data', answering(/\.parquet/, 404), { ranges: ['fail', 'Upload'] }],
])('a host that %s gets that verdict, and the fix', async (_, options, expected) => {
  const { code, stdout } = await lakelet(['doctor', `${(await host(options)).url}/trips`, '--json']);
  const problems = JSON.parse(stdout).checks.filter(({ status }) => status !== 'ok');
  expect(problems).toMatchObject(
    Object.entries(expected).map(([check, [status, fix]]) => ({ check, status, fix: expect.stringContaining(fix) })),
  );
  expect(code).toBe(problems.some(({ status }) => status === 'fail') ? 1 : 0);
});

test('a page on the same site needs no CORS', async () => {
  const { url } = await host({ cors: false });
  expect((await lakelet(['doctor', `${url}/trips`, '--origin', url])).code).toBe(0);
});

test('a redirect is pointed out', async () => {
  const intercept = ({ url }, response) =>
    url.startsWith('/old/') && !!response.writeHead(301, { location: url.replace('old', 'trips') }).end();
  const { stdout } = await lakelet(['doctor', `${(await host({ intercept })).url}/old`]);
  expect(stdout).toMatch(/^warn {2}redirects: .*\n +Fix: /m);
});

test('only GET is sent, and the query goes with each request but is never printed', async () => {
  const { url, requests } = await host({ missing: 403 });
  const { stdout, stderr } = await lakelet(['doctor', `${url}/trips?sig=hush`]);
  expect(stdout).toContain('ok    log');
  expect(stdout + stderr).not.toContain('hush');
  expect(requests.filter((request) => request.method !== 'GET' || !request.url.endsWith('?sig=hush'))).toEqual([]);
});
