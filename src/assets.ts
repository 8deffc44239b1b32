/** The engine's code that loads on first use. */
export type ChunkName = 'sql' | 'import' | 'export' | 'publish';
export type ChunkUrls = Readonly<Record<ChunkName, string>>;

/** A file that Lakelet loads: `parquet.wasm`, or `lakelet-engine.js`, `lakelet-sql.js` and so on. */
export type AssetName = 'engine' | 'helper' | 'wasm' | ChunkName;

/**
 * The files that the build puts beside the entry. Each is named by a literal `new URL`, because that is the form that
 * a consumer's bundler recognises, copies and rewrites.
 */
export function defaultAssets(): Record<AssetName, URL> {
  return {
    engine: new URL('./lakelet-engine.js', import.meta.url),
    helper: new URL('./lakelet-helper.js', import.meta.url),
    wasm: new URL('./parquet.wasm', import.meta.url),
    sql: new URL('./lakelet-sql.js', import.meta.url),
    import: new URL('./lakelet-import.js', import.meta.url),
    // Vite would turn a file under 4 KiB into a `data:` URL, which a Content-Security-Policy refuses.
    export: new URL('./lakelet-export.js?no-inline', import.meta.url),
    publish: new URL('./lakelet-publish.js', import.meta.url),
  };
}
