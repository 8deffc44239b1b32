import { encodeVariant } from '../../columns/variant/encode.ts';
import { LakeError } from '../../model/errors.ts';
import {
  arrayOf,
  type DataType,
  type Field,
  field,
  isNested,
  type Scalar,
  STRING,
  structOf,
} from '../../model/types.ts';
import { isJsonObject, jsonText, parseJson, rowValue } from './json-values.ts';
import { LeafSurvey, type Parser } from './leaf-survey.ts';
import { fieldFor } from './names.ts';
import type { Conventions } from './spellings.ts';
import { lineError, MAX_COLUMNS } from './text.ts';

/** What the surveys of one file share. */
export interface Setting {
  readonly conventions: Conventions;
  /** Whether structs may gain fields. */
  readonly extend: boolean;
  /** How many struct fields have been met. */
  fieldCount: number;
}

const AS_TEXT: Parser = { type: STRING, parse: jsonText };

/** Looks at every value of a column, nested or not. Values that share no type are kept as text. */
export class Survey {
  readonly #setting: Setting;
  readonly #known?: DataType;
  readonly #isUntyped: boolean;
  #leaf?: LeafSurvey;
  /** The elements of arrays, or the values of maps. */
  #items?: Survey;
  #keys?: Survey;
  #members?: Map<string, Survey>;

  constructor(setting: Setting, known: DataType | undefined, isUntyped = false) {
    this.#setting = setting;
    this.#known = known?.kind === 'void' ? undefined : known;
    this.#isUntyped = isUntyped;
  }

  get isEmpty(): boolean {
    return !this.#leaf && !this.#items && !this.#members;
  }

  add(given: unknown, line: number): void {
    const known = this.#known;
    if (given === null || given === undefined || known?.kind === 'variant') return;
    const mayNest = known === undefined || isNested(known);
    const value = known && mayNest && this.#isUntyped ? parseJson(given as string, line) : given;
    if (known?.kind === 'map') {
      for (const [key, item] of entriesOf(value) ?? []) {
        this.#keySurvey(known.key).add(key, line);
        this.#itemSurvey().add(item, line);
      }
    } else if (mayNest && Array.isArray(value)) {
      const items = this.#itemSurvey();
      for (const item of value) items.add(item, line);
    } else if (mayNest && isJsonObject(value)) {
      this.#members ??= new Map();
      for (const key of Object.keys(value)) this.#member(this.#members, key, line).add(value[key], line);
    } else {
      this.#leafSurvey().add(value, line);
    }
  }

  #leafSurvey(): LeafSurvey {
    this.#leaf ??= new LeafSurvey(this.#setting.conventions, this.#known, this.#isUntyped);
    return this.#leaf;
  }

  #keySurvey(type: DataType): Survey {
    this.#keys ??= new Survey(this.#setting, type);
    return this.#keys;
  }

  #itemSurvey(): Survey {
    const known = this.#known;
    const type = known?.kind === 'array' ? known.element : known?.kind === 'map' ? known.value : undefined;
    this.#items ??= new Survey(this.#setting, type);
    return this.#items;
  }

  #member(members: Map<string, Survey>, key: string, line: number): Survey {
    let survey = members.get(key);
    if (survey) return survey;
    if (++this.#setting.fieldCount > MAX_COLUMNS) {
      const fix = 'Give a `schema` with a MAP or VARIANT.';
      throw lineError(line, `The objects have over ${MAX_COLUMNS} different keys. ${fix}`, 'LimitExceeded');
    }
    const known = this.#known?.kind === 'struct' ? this.#known.fields : undefined;
    const match = known && fieldFor(known, key);
    if (known && !match && !this.#setting.extend) {
      throw lineError(line, `The struct has no field "${key}". To add it, pass \`mergeSchema\`.`, 'SchemaMismatch');
    }
    survey = new Survey(this.#setting, match?.type);
    members.set(key, survey);
    return survey;
  }

  /** `path` names the column in messages. */
  settle(path: string): Parser {
    const known = this.#known;
    if (known && isNested(known)) {
      const { type, parse } = this.#nested(known, path);
      return { type, parse: this.#isUntyped ? (text) => parse(parseJson(text as string, 0)) : parse };
    }
    if (known || (!this.#items && !this.#members)) return this.#leafSurvey().settle(path);
    if (this.#leaf || (this.#items && this.#members)) return AS_TEXT;
    if (this.#items) return this.#nested(arrayOf(STRING), path);
    const names = new Set([...(this.#members?.keys() ?? [])].map((key) => key.toLowerCase()));
    // A struct needs fields, with names that differ by more than case.
    const isStruct = names.size > 0 && names.size === this.#members?.size && !names.has('');
    return isStruct ? this.#struct([], path) : AS_TEXT;
  }

  #nested(shape: DataType, path: string): Parser {
    if (shape.kind === 'struct') return this.#struct(shape.fields, path);
    if (shape.kind !== 'array' && shape.kind !== 'map') {
      const refusal = (problem: string) => new LakeError('InvalidInput', problem);
      return { type: shape, parse: (value) => encodeVariant(rowValue(value), refusal) };
    }
    const item = this.#itemSurvey().settle(`${path}.${shape.kind === 'map' ? 'value' : 'element'}`);
    if (shape.kind === 'array') {
      return {
        type: { ...shape, element: item.type },
        parse: (value) => (Array.isArray(value) ? all(value.map((one) => parseOrNull(item, one))) : undefined),
      };
    }
    const key = this.#keySurvey(shape.key).settle(`${path}.key`);
    const entry = ([k, v]: readonly unknown[]) => all([parseOrNull(key, k), parseOrNull(item, v)]);
    return { type: { ...shape, value: item.type }, parse: (value) => all(entriesOf(value)?.map(entry)) };
  }

  #struct(known: readonly Field[], path: string): Parser {
    const fields = [...known];
    const members = new Map<string, { position: number; parser: Parser }>();
    for (const [key, survey] of this.#members ?? []) {
      const parser = survey.settle(`${path}.${key}`);
      const match = fieldFor(known, key);
      const position = match ? known.indexOf(match) : fields.length;
      fields[position] = field(match?.name ?? key, parser.type);
      members.set(key, { position, parser });
    }
    const parse = (value: unknown) => {
      if (!isJsonObject(value)) return undefined;
      const scalars = new Array<Scalar | undefined>(fields.length).fill(null);
      for (const key of Object.keys(value)) {
        const member = members.get(key);
        if (member === undefined || scalars[member.position] !== null) return undefined;
        scalars[member.position] = parseOrNull(member.parser, value[key]);
      }
      return all(scalars);
    };
    return { type: structOf(fields), parse };
  }
}

export const parseOrNull = ({ parse }: Parser, value: unknown): Scalar | undefined =>
  value === null || value === undefined ? null : parse(value);

const all = (scalars: (Scalar | undefined)[] | undefined): Scalar | undefined =>
  scalars?.includes(undefined) ? undefined : (scalars as Scalar[] | undefined);

/** A map is an object, or a list of pairs. */
function entriesOf(value: unknown): (readonly unknown[])[] | undefined {
  if (isJsonObject(value)) return Object.entries(value);
  return Array.isArray(value) && value.every((pair) => Array.isArray(pair) && pair.length === 2) ? value : undefined;
}
