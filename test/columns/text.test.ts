import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatScalar, parseScalar } from '../../src/columns/text.ts';
import { parseType } from '../../src/expression/index.ts';
import { DOUBLE, FLOAT } from '../../src/model/types.ts';
import { SEEDED } from '../support/arbitraries.ts';

test.each([
  ['INT', ' +007\n', '7'],
  ['BIGINT', '-9223372036854775808', '-9223372036854775808'],
  ['BOOLEAN', 'YES', 'true'],
  ['DOUBLE', '1e7', '1.0E7'],
  ['DOUBLE', '9999999d', '9999999.0'],
  ['DOUBLE', '.0009', '9.0E-4'],
  ['DOUBLE', '-0', '-0.0'],
  ['DOUBLE', '5e-324', '4.9E-324'],
  ['DOUBLE', '-inf', '-Infinity'],
  ['FLOAT', '0.1', '0.1'],
  ['FLOAT', 'nan', 'NaN'],
  ['DECIMAL(5,1)', '-1.25', '-1.3'],
  ['BINARY', 'é', 'é'],
  ['TIMESTAMP_NTZ', '2024-01-01T00:00:00+10:00', '2024-01-01 00:00:00'],
])('%s reads %j and writes %s', (name, text, expected) => {
  const type = parseType(name);
  expect(formatScalar(type, parseScalar(type, text))).toBe(expected);
});

test.each([
  ['TINYINT', '128'],
  ['INT', '1.0'],
  ['INT', ''],
  ['INT', '\u00a05'],
  ['BIGINT', '9223372036854775808'],
  ['DOUBLE', '1,5'],
  ['BOOLEAN', '2'],
  ['DECIMAL(5,1)', '9999.95'],
])('%s refuses %j', (name, text) => expect(parseScalar(parseType(name), text)).toBeUndefined());

test('floats and doubles survive their text', () => {
  const survives = (type, value) => Object.is(parseScalar(type, formatScalar(type, value)), value);
  fc.assert(
    fc.property(fc.float(), fc.double(), (a, b) => survives(FLOAT, a) && survives(DOUBLE, b)),
    SEEDED,
  );
});
