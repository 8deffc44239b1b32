import { existsSync } from 'node:fs';
import { cp, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser } from 'playwright-core';
import { version as viteVersion } from 'vite';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { launchBrowser } from '../support/browser.ts';
import { serve } from '../support/static-server.ts';
import { python, run } from '../support/tools.ts';

const ROOT = join(import.meta.dirname, '../..');
const OUTPUT = 'The example printed: ';

/** The table that the example opens, and what it prints for it. */
const WRITE_TRIPS = `
import deltalake, pyarrow
for fares in [12.5, 50.0, 8.0], [61.5, 74.0]:
    trips = pyarrow.table({"zone": ["Airport"] * len(fares), "fare": fares, "tip": [1] * len(fares)})
    deltalake.write_deltalake("public/trips", trips, mode="append")`;
const EXPECTED = [[[61.5, 74].map((fare) => ({ zone: 'Airport', fare }))], [3, 'trips at first,', 5, 'now']];

/** Follows the example, to run code that loads on first use. */
const QUERY = `const [{ total }] = (await lake.sql("SELECT sum(fare) AS total FROM './trips'")).rows();
await lake.preload();`;

let scratch: string;
let browser: Browser;
let example: string;

beforeAll(async () => {
  scratch = await mkdtemp(join(tmpdir(), 'lakelet-package-'));
  browser = await launchBrowser();
  const [, code] = /```js\n(.*?)```/s.exec(await readFile(join(ROOT, 'README.md'), 'utf8'));
  example = `const printed = [];
console.log = (...values) => printed.push(values);
${code}
${QUERY}
console.info('${OUTPUT}' + JSON.stringify({ printed, total }));`;
  return () => Promise.all([browser.close(), rm(scratch, { recursive: true })]);
});

/** The working tree as a clone would have it, with nothing built or installed. */
async function copyOfSource(): Promise<string> {
  const copy = await mkdtemp(join(scratch, 'source-'));
  const listed = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: ROOT });
  const files = listed.split('\0').filter((file) => file && existsSync(join(ROOT, file)));
  for (const file of files) await cp(join(ROOT, file), join(copy, file));
  return copy;
}

const SOURCES = {
  async 'npm pack'(): Promise<string> {
    const cwd = await copyOfSource();
    await symlink(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
    const printed = await run('npm', ['pack'], { cwd });
    return join(cwd, printed.trim().split('\n').at(-1));
  },
  async 'a git URL'(): Promise<string> {
    const cwd = await copyOfSource();
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false'];
    for (const command of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Copy']])
      await run('git', command, { cwd });
    return `git+${pathToFileURL(cwd)}`;
  },
};

function expectOutput(line: string) {
  expect(JSON.parse(line.slice(line.indexOf(OUTPUT) + OUTPUT.length))).toEqual({ printed: EXPECTED, total: 206 });
}

/** Fails on the page's first uncaught error or breach of its security policy. */
async function expectOutputAt(url: string) {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  const line = new Promise<string>((resolve, reject) => {
    page.on('pageerror', reject);
    page.on('console', (message) => {
      if (message.text().startsWith(OUTPUT)) resolve(message.text());
      else if (/Content Security Policy/i.test(message.text())) reject(new Error(message.text()));
    });
  });
  expectOutput((await Promise.all([line, page.goto(url)]))[0]);
}

async function serveDuringTest(options: Parameters<typeof serve>[0]): Promise<string> {
  const server = await serve(options);
  onTestFinished(() => server.close());
  return server.url;
}

describe.each(Object.keys(SOURCES))('the package from %s', (source) => {
  let app: string;
  let dist: string;

  beforeAll(async () => {
    app = await mkdtemp(join(scratch, 'app-'));
    dist = join(app, 'node_modules/lakelet/dist');
    await writeFile(join(app, 'package.json'), '{ "type": "module" }');
    await writeFile(join(app, 'index.html'), '<!doctype html><script type="module" src="./main.js"></script>');
    await writeFile(join(app, 'main.js'), example);
    await run('npm', ['install', '--prefer-offline', `vite@${viteVersion}`, await SOURCES[source]()], { cwd: app });
    await run(await python(), ['-c', WRITE_TRIPS], { cwd: app });
  });

  test("runs the README's first example in Vite's dev server", async () => {
    const { createServer } = await import(createRequire(join(app, 'main.js')).resolve('vite'));
    const server = await createServer({ root: app, logLevel: 'warn', server: { host: '127.0.0.1', port: 0 } });
    onTestFinished(() => server.close());
    await server.listen();
    await expectOutputAt(server.resolvedUrls.local[0]);
    expect(await readdir(join(app, 'node_modules/.vite/deps'))).toContain('lakelet.js');
  });

  test("runs the README's first example from a Vite build, which holds the wasm once", async () => {
    await run('npx', ['vite', 'build'], { cwd: app });
    expect((await readdir(join(app, 'dist/assets'))).filter((file) => file.endsWith('.wasm'))).toHaveLength(1);
    // This refuses a small chunk that Vite has inlined as a `data:` URL.
    const headers = { 'content-security-policy': "default-src 'self' 'wasm-unsafe-eval'" };
    await expectOutputAt(await serveDuringTest({ mounts: { '/': join(app, 'dist') }, headers }));
  });

  test("runs the README's first example in Node, which then exits", async () => {
    expectOutput(await run(process.execPath, [join(app, 'main.js')], { cwd: join(app, 'public') }));
  });

  test('installs the lakelet command, and not DuckDB', async () => {
    const printed = await run(join(app, 'node_modules/.bin/lakelet'), ['sql', "SELECT sum(fare) FROM 'public/trips'"], {
      cwd: app,
    });
    expect(printed).toMatch(/\b206\b/);
    expect(existsSync(join(app, 'node_modules/@duckdb/duckdb-wasm'))).toBe(false);
  });

  test("runs the README's first example from another origin, under a policy that forbids eval", async () => {
    const cdn = await serveDuringTest({ mounts: { '/lakelet/': dist } });
    const policy = [
      "default-src 'none'",
      "img-src 'self'",
      `script-src 'self' 'wasm-unsafe-eval' ${cdn}`,
      `connect-src 'self' ${cdn}`,
      'worker-src blob:',
    ];
    const page = {
      'index.html': await readFile(join(app, 'index.html')),
      'main.js': example.replace("from 'lakelet'", `from '${cdn}/lakelet/lakelet-standalone.js'`),
    };
    const headers = { 'content-security-policy': policy.join('; ') };
    await expectOutputAt(
      await serveDuringTest({ mounts: { '/': page, '/trips/': join(app, 'public/trips') }, headers }),
    );
  });

  test.each([
    ['bundler', 'preserve'],
    ['nodenext', 'nodenext'],
  ])('has declarations that check under %s resolution', async (moduleResolution, module) => {
    await writeFile(
      join(app, 'typed.ts'),
      `import type { Table } from 'apache-arrow';
      import { Lake, LakeError, sql } from 'lakelet';
      import { type DuckDBConnection, load } from 'lakelet/duckdb';
      import { Lake as NodeLake } from 'lakelet/node';
      import { arrow } from 'lakelet/standalone';
      const trips = await new Lake().open('trips');
      export const result: Table = (await trips.read({ where: sql\`fare > \${1}\` })).arrow;
      export const others = [arrow.tableToIPC(result), new NodeLake().close()];
      export const copy = (to: DuckDBConnection) => load(to, { trips, some: { from: trips, columns: ['fare'] } });
      // @ts-expect-error
      trips.read({ limit: 'ten' });
      // @ts-expect-error
      new NodeLake().open(1);
      // @ts-expect-error
      new LakeError('NoSuchCode', '');`,
    );
    const compilerOptions = { moduleResolution, module, target: 'es2022', strict: true, noEmit: true, types: ['node'] };
    await writeFile(join(app, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['typed.ts'] }));
    expect(await run(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc')], { cwd: app })).toBe('');
  });

  test('ships its licence and those of the packages that it bundles', async () => {
    expect(await readFile(join(dist, '../LICENSE'), 'utf8')).toContain('Apache License');
    const notices = await readFile(join(dist, 'THIRD-PARTY-NOTICES.md'), 'utf8');
    for (const name of ['apache-arrow', 'comlink', 'idb', 'parquet-wasm']) expect(notices).toContain(`## ${name} `);
  });
});
