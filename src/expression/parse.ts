import { indexOfName } from '../model/names.ts';
import type { SqlText } from '../model/sql.ts';
import type { DataType, Field } from '../model/types.ts';
import { type NewColumn, readColumn, readNewColumn, readPath } from './syntax/columns.ts';
import { readExpression } from './syntax/expressions.ts';
import type { Syntax } from './syntax/syntax.ts';
import { parseWhole } from './syntax/tokens.ts';
import { readFields, readType } from './syntax/types.ts';

/** Parses one Spark SQL expression. An error shows its place in the text. */
export const parseExpression = (text: SqlText | string): Syntax => parseWhole(text, readExpression);

/** Parses columns, such as `id BIGINT NOT NULL, tags ARRAY<STRING> COMMENT 'x'`. */
export const parseSchema = (ddl: string): Field[] => parseWhole(ddl, (tokens) => readFields(tokens, readColumn));

/** Parses columns to add, whose names may lead into structs: `note STRING, address.zip STRING`. */
export const parseNewColumns = (ddl: string): NewColumn[] => parseWhole(ddl, (tokens) => tokens.list(readNewColumn));

/** The names that lead to a column or struct field. A text that is a column's whole name needs no backticks. */
export const parsePath = (text: string, fields: readonly Field[]): string[] =>
  indexOfName(fields, text) >= 0 || !/[.`]/.test(text) ? [text] : parseWhole(text, readPath);

/** Parses a type, such as `MAP<STRING, DECIMAL(9,2)>`. */
export const parseType = (text: string): DataType => parseWhole(text, readType);
