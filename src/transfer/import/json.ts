import type { InputFile } from '../../model/files.ts';
import { MAX_NESTING } from '../../model/types.ts';
import { parseJson } from './json-values.ts';
import { checkRowLength, lineError, MAX_COLUMNS, quoted, type Records, type TextTable, textOf } from './text.ts';

/** An array of objects, or objects that follow one another as in JSON Lines. */
export function jsonTable(file: InputFile, signal: AbortSignal): TextTable {
  const names: string[] = [];
  const positions = new Map<string, number>();
  const nulls = new Set<unknown>(file.options.nulls);

  function rowOf(object: object, line: number): unknown[] {
    const row: unknown[] = [];
    for (const [key, value] of Object.entries(object)) {
      const lower = key.toLowerCase();
      const position = positions.get(lower) ?? names.push(key) - 1;
      positions.set(lower, position);
      if (position >= MAX_COLUMNS) throw lineError(line, `The rows have over ${MAX_COLUMNS} keys.`, 'LimitExceeded');
      if (row[position] !== undefined) {
        throw lineError(line, `The keys differ only by letter case in ${quoted(key)}, as columns cannot. Rename one.`);
      }
      row[position] = nulls.has(value) ? null : value;
    }
    return row;
  }

  async function* records(): AsyncGenerator<Records> {
    const splitter = new ObjectSplitter();
    for await (const text of textOf(file, signal)) {
      const objects = splitter.split(text);
      yield {
        rows: objects.map(({ json, line }) => rowOf(parseJson(json, line) as object, line)),
        lines: objects.map(({ line }) => line),
      };
    }
    splitter.end();
  }

  return { names, records };
}

const ONE_OBJECT_PER_ROW = 'The file has to hold an array of objects, or an object on each line.';

/** Finds where each row's object starts and ends, so that a large array is never parsed as a whole. */
class ObjectSplitter {
  /** The start of an object that the last piece of text left open. */
  #open = '';
  #line = 1;
  #startLine = 1;
  #depth = 0;
  #inArray = false;
  #inString = false;
  #isEscaped = false;

  split(text: string): { json: string; line: number }[] {
    const objects: { json: string; line: number }[] = [];
    let start = 0;
    for (let at = 0; at < text.length; at++) {
      const character = text[at];
      if (character === '\n') this.#line++;
      if (this.#inString) {
        this.#inString = this.#isEscaped || character !== '"';
        this.#isEscaped = !this.#isEscaped && character === '\\';
      } else if (this.#depth === 0) {
        this.#between(text, at);
        start = at;
      } else if (character === '"') {
        this.#inString = true;
      } else if (character === '{' || character === '[') {
        if (++this.#depth <= MAX_NESTING) continue;
        throw lineError(this.#line, `The value nests deeper than ${MAX_NESTING} levels.`, 'LimitExceeded');
      } else if ((character === '}' || character === ']') && --this.#depth === 0) {
        objects.push({ json: this.#open + text.slice(start, at + 1), line: this.#startLine });
        this.#open = '';
      }
    }
    if (this.#depth > 0) this.#open += text.slice(start);
    checkRowLength(this.#open.length, this.#startLine, ONE_OBJECT_PER_ROW);
    return objects;
  }

  #between(text: string, at: number): void {
    const character = text[at];
    if (character === '{') {
      this.#depth = 1;
      this.#startLine = this.#line;
    } else if (character === (this.#inArray ? ']' : '[')) {
      this.#inArray = !this.#inArray;
    } else if (!' \t\r\n,'.includes(character)) {
      const [found] = text.slice(at).split(/[\r\n]/, 1);
      throw lineError(this.#line, `${quoted(found)} is not a JSON object. ${ONE_OBJECT_PER_ROW}`);
    }
  }

  end(): void {
    if (this.#depth > 0) throw lineError(this.#startLine, 'The object is never closed. The file may be cut short.');
    if (this.#inArray) throw lineError(this.#line, 'The array is never closed. The file may be cut short.');
  }
}
