import { join } from 'node:path';
import { defineConfig } from 'vite';
import { writeSample } from './write-sample.ts';

export default defineConfig(async () => {
  await writeSample(join(import.meta.dirname, 'public', 'readings'));
  return {
    base: './',
    // A missing commit gets a 404, as on a plain static host, and not the page.
    appType: 'mpa' as const,
  };
});
