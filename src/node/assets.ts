/** The files that the build puts beside the Node entry. */
export function nodeAssets(): { helper: URL; wasm: URL } {
  return {
    helper: new URL('./lakelet-node-helper.js', import.meta.url),
    wasm: new URL('./parquet.wasm', import.meta.url),
  };
}
