import type { SqlText } from '../model/sql.ts';
import type { DataType, Field } from '../model/types.ts';
import { readExpression } from './syntax/expressions.ts';
import type { Syntax } from './syntax/syntax.ts';
import { parseWhole } from './syntax/tokens.ts';
import { readFields, readType } from './syntax/types.ts';

/** Parses one Spark SQL expression. An error shows its place in the text. */
export const parseExpression = (text: SqlText | string): Syntax => parseWhole(text, readExpression);

/** Parses columns, such as `id BIGINT NOT NULL, tags ARRAY<STRING> COMMENT 'x'`. */
export const parseSchema = (ddl: string): Field[] => parseWhole(ddl, readFields);

/** Parses a type, such as `MAP<STRING, DECIMAL(9,2)>`. */
export const parseType = (text: string): DataType => parseWhole(text, readType);
