/** What a result can be exported as. */
export type ExportFormat = 'csv' | 'jsonl' | 'parquet' | 'arrow';

/** What can be imported. */
export type ImportFormat = ExportFormat | 'tsv' | 'json';

export type DecimalMark = '.' | ',';
export type DateOrder = 'dmy' | 'mdy' | 'ymd';

/** How to read a file. Each option settles what would otherwise be found out from the file, or refused as ambiguous. */
export interface ImportOptions {
  /** The default goes by the file's name, its type or its content. */
  readonly format?: ImportFormat;
  /** A label that `TextDecoder` knows, such as `windows-1252` or `utf-16le`. The default is UTF-8. */
  readonly encoding?: string;
  /** What stands between the values of a line. */
  readonly delimiter?: string;
  /** With `false`, a quotation mark is a character like any other. */
  readonly quotes?: boolean;
  /** Whether the first row names the columns, or the names for a file that has none. */
  readonly header?: boolean | readonly string[];
  /** How many lines stand above the table, or which lines to leave out, counted from 1. */
  readonly skipRows?: number | readonly number[];
  /** Fills a row that ends early with nulls, where it would otherwise be refused. */
  readonly padRows?: boolean;
  /** What stands before the fraction of a number. The other mark may group its thousands. */
  readonly decimal?: DecimalMark;
  /** How to read a date such as 01/02/2024. */
  readonly dateOrder?: DateOrder;
  /** The texts that stand for null, such as `NA`. In CSV an empty cell always does. */
  readonly nulls?: readonly string[];
  /** Takes off the apostrophe that a CSV export puts before text which looks like a formula. */
  readonly formulaGuard?: boolean;
}

/** A file that the page hands to the engine to parse. */
export interface InputFile {
  readonly blob: Blob;
  /** Empty where the file has none. */
  readonly name: string;
  readonly options: ImportOptions;
}
