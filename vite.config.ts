import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { EnvironmentOptions, Plugin, Rolldown, ViteBuilder } from 'vite';
import { defineConfig } from 'vitest/config';

interface Bundle {
  readonly entry: string;
  readonly file: string;
  readonly platform: 'browser' | 'node';
  /** Loaded as it is and not through the consumer's bundler, so it is minified and brings its own apache-arrow. */
  readonly selfContained?: true;
}

const BUNDLES: Readonly<Record<string, Bundle>> = {
  browser: { entry: 'src/index.ts', file: 'lakelet.js', platform: 'browser' },
  standalone: { entry: 'src/standalone.ts', file: 'lakelet-standalone.js', platform: 'browser', selfContained: true },
  engine: { entry: 'worker/engine.ts', file: 'lakelet-engine.js', platform: 'browser', selfContained: true },
  helper: { entry: 'worker/helper.ts', file: 'lakelet-helper.js', platform: 'browser', selfContained: true },
  node: { entry: 'src/node/index.ts', file: 'lakelet-node.js', platform: 'node' },
  nodeHelper: { entry: 'worker/node-helper.ts', file: 'lakelet-node-helper.js', platform: 'node', selfContained: true },
};

const DIST = join(import.meta.dirname, 'dist');
const WASM = createRequire(import.meta.url).resolve('parquet-wasm/esm/parquet_wasm_bg.wasm');

function environment({ entry, platform, selfContained }: Bundle, mode: string): EnvironmentOptions {
  return {
    // In a client environment Vite would inline each `new URL(…)`, which has to reach the consumer's bundler as written.
    consumer: 'server',
    resolve: { noExternal: true, conditions: ['module', platform], mainFields: ['module', 'main'] },
    build: {
      target: 'es2023',
      write: false,
      rolldownOptions: {
        input: entry,
        platform,
        external: selfContained ? [] : ['apache-arrow'],
        output: { codeSplitting: false, minify: selfContained && mode === 'production' ? true : 'dce-only' },
      },
    },
  };
}

/** Points parquet-wasm's default at the one copy of the wasm, so that no bundler looks for a second. */
const oneWasm: Plugin = {
  name: 'lakelet:one-wasm',
  apply: 'build',
  transform: {
    filter: { id: /parquet_wasm\.js/ },
    handler: (code) => code.replace("'parquet_wasm_bg.wasm'", "'./parquet.wasm'"),
  },
};

/** The licence and notice files of each package that one of `modules` comes from. */
async function notices(modules: readonly string[]): Promise<string> {
  const folders = modules.flatMap((id) => /^[^\0]*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id) ?? []);
  const sections = [...new Set(folders)].sort().map(async (folder) => {
    const read = (file: string) => readFile(join(folder, file), 'utf8');
    const { name, version, license } = JSON.parse(await read('package.json'));
    const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`## ${name} ${version} (${license})`, ...(await Promise.all(files.map(read)))].join('\n\n');
  });
  return ['# Packages bundled in Lakelet', ...(await Promise.all(sections))].join('\n\n');
}

/** Replaces a file of dist/ by a rename, so that a page or test that reads it meanwhile never sees half of it. */
async function emit(file: string, content: string | Uint8Array): Promise<void> {
  const draft = join(DIST, `.${process.pid}-${file}`);
  await writeFile(draft, content);
  await rename(draft, join(DIST, file));
}

async function buildPackage(builder: ViteBuilder): Promise<void> {
  const chunks = await Promise.all(
    Object.entries(BUNDLES).map(async ([name, { file }]) => {
      const { output } = (await builder.build(builder.environments[name])) as Rolldown.RolldownOutput;
      return { file, code: output[0].code, modules: output[0].moduleIds };
    }),
  );
  await mkdir(DIST, { recursive: true });
  await Promise.all(chunks.map(({ file, code }) => emit(file, code)));
  await emit('parquet.wasm', await readFile(WASM));
  await emit('THIRD-PARTY-NOTICES.md', await notices(chunks.flatMap(({ modules }) => modules)));
}

export default defineConfig(({ command, mode }) =>
  command === 'build'
    ? {
        logLevel: 'warn',
        plugins: [oneWasm],
        environments: Object.fromEntries(Object.entries(BUNDLES).map(([name, it]) => [name, environment(it, mode)])),
        builder: { buildApp: buildPackage },
      }
    : {
        test: {
          testTimeout: 30_000,
          hookTimeout: 60_000,
          projects: [
            { extends: true, test: { name: 'core', include: ['test/**/*.test.ts'], exclude: ['test/interop/**'] } },
            {
              extends: true,
              // A hook may have to install Python packages or MinIO.
              test: {
                name: 'interop',
                include: ['test/interop/**/*.test.ts'],
                testTimeout: 120_000,
                hookTimeout: 600_000,
              },
            },
          ],
        },
      },
);
