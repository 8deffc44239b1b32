import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '..');

const REFUSED = [
  ['src/model', "export { a } from '../columns/a.ts';"],
  ['src/storage', "import '../engine/a.ts';"],
  ['src/scan', "export const a = import('../formats/delta/a.ts');"],
  ['src/scan', "export type { A } from '../operations/a.ts';"],
  ['src/scan', "export type A = import('../engine/a.ts').A;"],
  ['src/formats/delta', "import '../../operations/a.ts';"],
  ['src/sql', "import '../sync/a.ts';"],
  ['src/engine', "import '../index.ts';"],
  ['src/node', "import '../../worker/engine.ts';"],
  ['src/client', "export { a } from '../engine/a.ts';"],
  ['src/client', "import '../storage/http.ts';"],
  ['src/scan', "import 'parquet-wasm/esm';"],
  ['worker', "import 'parquet-wasm';"],
  ['src/storage', "import 'node:fs';"],
  ['demo', "import '../src/index.ts';"],
];

const ALLOWED = [
  ['src/columns', "export { a } from '../model/a.ts';"],
  ['src/formats/delta', "import '../../scan/a.ts';"],
  ['src/formats/sharing', "import '../delta/a.ts';"],
  ['src/client', "export type { A } from '../engine/a.ts';"],
  ['src/client', "import '../storage/place.ts';"],
  ['src/parquet', "import 'parquet-wasm/esm';"],
  ['src/node', "import 'node:fs';"],
  ['demo', "import 'lakelet';"],
];

const fileOf = (folder: string, code: string) => `${folder}/${Buffer.from(code).toString('hex')}.ts`;
let errors: string[];

beforeAll(() => {
  const project = mkdtempSync(join(tmpdir(), 'lakelet-layering-'));
  for (const file of ['biome.json', '.ci/layers.grit', '.gitignore']) cpSync(join(ROOT, file), join(project, file));
  for (const [folder, code] of [...REFUSED, ...ALLOWED]) {
    const file = join(project, fileOf(folder, code));
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, code);
  }
  const lint = [
    join(ROOT, 'node_modules/@biomejs/biome/bin/biome'),
    'lint',
    '--reporter=github',
    '--max-diagnostics=none',
  ];
  const { stdout } = spawnSync(process.execPath, lint, { cwd: project, encoding: 'utf8' });
  errors = stdout.split('\n').filter((line) => line.startsWith('::error'));
  rmSync(project, { recursive: true });
});

const errorsIn = (folder: string, code: string) => errors.filter((line) => line.includes(fileOf(folder, code)));

test.each(REFUSED)('the linter refuses in %s: %s', (folder, code) => {
  expect(errorsIn(folder, code).join()).toMatch(/Layering|noNodejsModules/);
});

test.each(ALLOWED)('the linter allows in %s: %s', (folder, code) => {
  expect(errorsIn(folder, code)).toEqual([]);
});
