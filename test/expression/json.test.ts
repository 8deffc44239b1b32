import { describe, expect, it } from 'vitest';
import { encodeVariant } from '../../src/columns/variant/encode.ts';
import { batchOf, failure, rowsWhere, shown, valuesOf } from './support.ts';

const TEXT = `'{"skip": [{"a": "]"}], "a": {"b": [1, 2.50, "x\\\\"y", null]}, "id": 12345678901234567890, "__proto__": true, "c d": 1e2}'`;

describe('JSON paths', () => {
  it.each([
    ['$.a', '{"b":[1,2.50,"x\\"y",null]}'],
    ['$.a.b[2]', 'x"y'],
    ['$.id', '12345678901234567890'],
    ['$.__proto__', 'true'],
    ["$['c d']", '1e2'],
    ['$.a.b[3]', 'null'],
    ['$.a.b[4]', 'null'],
    ['$.A', 'null'],
    ['$.a[0]', 'null'],
  ])('find %s in text', (path, found) => expect(shown(`get_json_object(${TEXT}, "${path}")`)).toBe(`STRING ${found}`));

  it.each([
    ['V:a.b[1]::DECIMAL(3,2)', 'DECIMAL(3,2) 2.50'],
    ['V:id::STRING', 'STRING 12345678901234567890'],
    ['V:`c d`::INT', 'INT 100'],
    ["V:['a'].b::STRING", 'STRING [1,2.5,"x\\"y",null]'],
    ['V:a.b[3] IS NULL', 'BOOLEAN false'],
    ['V:a.b[3]::INT', 'INT null'],
    ['try_cast(V:id AS BIGINT)', 'BIGINT null'],
    ['try_variant_get(V, "$.a", "STRUCT<b: ARRAY<INT>, z: INT>").b', 'ARRAY<INT> [1, 2, null, null]'],
    ['variant_get(V, "$.skip[0]", "MAP<STRING, STRING>")', 'MAP<STRING, STRING> {a -> ]}'],
    [`variant_get(${TEXT}, "$.a.b[0]", "INT")`, 'INT 1'],
    [`${TEXT}:a.b[0]`, 'STRING 1'],
    [`to_json(parse_json('{"b": 1, "a": [], "b": -0.10}'))`, 'STRING {"a":[],"b":-0.1}'],
    [`get_json_object('{"a": 1', '$.a')`, 'STRING null'],
    [`try_parse_json('{') IS NULL`, 'BOOLEAN true'],
  ])('evaluate %s', (text, result) => expect(shown(text.replace(/\bV\b/, `parse_json(${TEXT})`))).toBe(result));

  it('filter a VARIANT column, and spell the types that JSON lacks', () => {
    const values = [{ n: 1 }, { other: 0, n: 7 }, 'text', [new Date(0), Uint8Array.of(255), Number.NaN]];
    const batch = batchOf('v VARIANT', [...values.map((value) => encodeVariant(value, Error)), null]);
    expect(rowsWhere('v:n::INT > 1', batch)).toEqual([1]);
    expect(valuesOf('to_json(v)', batch).slice(2)).toEqual([
      '"text"',
      '["1970-01-01 00:00:00+00:00","/w==","NaN"]',
      null,
    ]);
  });

  it.each([
    [`parse_json('{')`, 'InvalidInput', 'is not JSON'],
    [`parse_json('"x"')::INT`, 'InvalidInput', '"x" cannot be cast to INT'],
    [`get_json_object('1', 'a')`, 'InvalidInput', 'is not a JSON path'],
    [`'[]':[*]`, 'Unsupported', 'wildcard'],
    [`parse_json(repeat('[', 9999) || repeat(']', 9999))`, 'LimitExceeded', 'deeper than 100'],
  ])('refuse %s', (text, code, words) => expect(() => shown(text)).toThrow(failure(code, words)));
});
