/**
 * The files that the build puts beside the entry. Each is named by a literal `new URL`, because that is the form that
 * a consumer's bundler recognises, copies and rewrites.
 */
export function defaultAssets(): { engine: URL; helper: URL; wasm: URL } {
  return {
    engine: new URL('./lakelet-engine.js', import.meta.url),
    helper: new URL('./lakelet-helper.js', import.meta.url),
    wasm: new URL('./parquet.wasm', import.meta.url),
  };
}
