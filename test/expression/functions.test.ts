import fc from 'fast-check';
import { expect, test } from 'vitest';
import { STRING } from '../../src/model/types.ts';
import { SEEDED } from '../support/arbitraries.ts';
import { batchOf, failure, rowsWhere, shown, typed } from './support.ts';

/** Each line is an expression and, after the arrow, the type and value that Spark 4.2 gives it. */
const ANSWERS = String.raw`
1Y + 1S => SMALLINT 2
7 / 2 => DOUBLE 3.5
1 + 1F => DOUBLE 2.0
'3' * 2 => BIGINT 6
-7 div 2 => BIGINT -3
-7 % 3 => INT -1
pmod(-7, 3) => INT 2
1.50 + 2.125 => DECIMAL(5,3) 3.625
1.50 * 100 => DECIMAL(7,2) 150.00
1 / 3.0 => DECIMAL(8,6) 0.333333
5.5 % 2 => DECIMAL(2,1) 1.5
0.12345678901234567890123456789012345678 * 0.5 => DECIMAL(38,37) 0.0617283945061728394506172839450617284
try_divide(1, 0) => DOUBLE null
try_add(2147483647, 1) => INT null
try_subtract(1, 2) + try_multiply(2, 3) => INT 5
abs(-1.5) + ~5 => DECIMAL(12,1) -4.5
round(2.675e0, 2) => DOUBLE 2.68
round(-99.95, 1) => DECIMAL(4,1) -100.0
round(125, -1) => INT 130
bround(2.5) + bround(3.5) => DECIMAL(3,0) 6
floor(-1.5) => DECIMAL(2,0) -2
ceil(1.2e0) => BIGINT 2
floor(1e300) => BIGINT 9223372036854775807
floor(-1.25, 1) => DECIMAL(3,1) -1.3
greatest(1, NULL, 2.5) => DECIMAL(11,1) 2.5
least(1e0, double('NaN')) => DOUBLE 1.0
array(sign(-2), sqrt(4), cbrt(27), exp(0), pow(2, 10), ln(0), log(2, 8), log2(8), log10(1000)) => ARRAY<DOUBLE> [-1.0, 2.0, 3.0, 1.0, 1024.0, null, 3.0, 3.0, 3.0]
array(sin(0), cos(0), tan(0), asin(0), acos(1), atan(0), atan2(0, 1), degrees(pi()), radians(0), ln(e())) => ARRAY<DOUBLE> [0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 180.0, 0.0, 1.0]
array(isnan(NULL), isnan(double('NaN'))) => ARRAY<BOOLEAN> [false, true]
nanvl(double('NaN'), 1) => DOUBLE 1.0
coalesce(NULL, 1, '2') => BIGINT 1
CASE 2 WHEN 1 THEN 'a' WHEN 2 THEN 'b' END => STRING b
nvl2(NULL, 1, 2.5) => DECIMAL(11,1) 2.5
(1, 'a') IN ((1, 'b'), (1, 'a')) => BOOLEAN true
cast(-1.9 AS INT) => INT -1
cast(TIMESTAMP '1969-12-31 23:59:59.5' AS BIGINT) => BIGINT -1
cast(1.5 AS TIMESTAMP) => TIMESTAMP 1970-01-01 00:00:01.5
cast(12 AS VARCHAR(1)) => STRING 12
string(named_struct('a', array(1, NULL), 'b', map('k', 1e7))) => STRING {[1, null], {k -> 1.0E7}}
upper('straße') || lower('É') || initcap(' hello wORLD') => STRING STRASSEé Hello World
array(length('😀a'), octet_length('😀a'), length(X'0102'), ascii('😀')) => ARRAY<INT> [2, 5, 2, 128512]
array(substr('😀abc', 2, 2), substr('abc', -2), substr('abc', 0, 2), substr('abc', -5, 3), substring('abc' FROM 2 FOR 1)) => ARRAY<STRING> [ab, bc, ab, a, b]
array(left('abc', 2), right('abc', 2), right('abc', -1)) => ARRAY<STRING> [ab, bc, ]
'a' || 1 || NULL => STRING null
concat(array(1), array(2L)) => ARRAY<BIGINT> [1, 2]
hex(concat(X'01', substr(X'0203', 2))) || hex(-1) => STRING 0103FFFFFFFFFFFFFFFF
concat_ws('-', 'a', NULL, array('b', NULL), 1) => STRING a-b-1
array(trim(' a '), trim(LEADING 'xy' FROM 'yxax'), rtrim('x', 'xax'), btrim('xax', 'x')) => ARRAY<STRING> [a, ax, xa, a]
array(lpad(7, 3, '0'), rpad('a', 4, 'xy'), lpad('abc', 2)) => ARRAY<STRING> [007, axyx, ab]
array(repeat('ab', 2), reverse('a😀'), replace('aXa', 'a', '$&'), translate('abc', 'ab', '1'), chr(321)) => ARRAY<STRING> [abab, 😀a, $&X$&, 1c, A]
array(instr('😀a', 'a'), locate('a', 'aba', 2), position('z' IN 'a')) => ARRAY<INT> [2, 3, 0]
array(split_part('a,b', ',', -1), split_part('a,b', ',', 3), substring_index('a.b.c', '.', 2)) => ARRAY<STRING> [b, , a.b]
array('a%' LIKE 'a\%', 'a_' LIKE '_#_' ESCAPE '#', 'Ab' ILIKE 'a_', 'a' NOT LIKE NULL) => ARRAY<BOOLEAN> [true, true, true, null]
array('AB' RLIKE '(?i)b$', 'a\n' RLIKE 'a$', 'a.' RLIKE '\\Q.\\E\\z', '\u00a0' RLIKE '\\s', 'a-' RLIKE '^[\\w-.]+$') => ARRAY<BOOLEAN> [true, true, true, false, true]
regexp_extract('ab 12', '(\\p{Alpha}+) (\\d+)', 2) => STRING 12
regexp_replace('hello', '(l+)', '[$1\\$]') => STRING he[ll$]o
array(split('a,b,,', '(,)'), split('a,b,c', ',', 2), split('ab', '')) => ARRAY<ARRAY<STRING>> [[a, b, , ], [a, b,c], [a, b]]
array(year('2024-12-30'), quarter('2024-12-30'), month('2024-12-30'), day('2024-12-30'), dayofyear('2024-12-30')) => ARRAY<INT> [2024, 4, 12, 30, 365]
array(weekofyear('2024-12-30'), dayofweek('1969-12-28'), weekday('1969-12-28'), extract(DOW_ISO FROM DATE '1969-12-28')) => ARRAY<INT> [1, 1, 6, 7]
array(hour('1960-01-01 13:04:05'), minute('1960-01-01 13:04:05'), second('1960-01-01 13:04:05')) => ARRAY<INT> [13, 4, 5]
extract(SECOND FROM TIMESTAMP '2024-01-01 00:00:05.25') => DECIMAL(8,6) 5.250000
array(DATE '2024-02-28' + 2, DATE '2024-03-01' - 1, add_months('2024-01-31', -11), last_day('2024-02-01')) => ARRAY<DATE> [2024-03-01, 2024-02-29, 2023-02-28, 2024-02-29]
datediff('2024-03-01', '2024-02-01') => INT 29
months_between('2024-03-01', '2024-01-15') => DOUBLE 1.5483871
timestampdiff(MONTH, TIMESTAMP '2024-01-15 10:00', TIMESTAMP '2024-03-15 09:00') => BIGINT 1
dateadd(HOUR, 25, TIMESTAMP_NTZ '2024-01-01') => TIMESTAMP_NTZ 2024-01-02 01:00:00
array(trunc('2024-05-17', 'quarter'), trunc('2024-05-17', 'week'), trunc('2024-05-17', 'day'), make_date(2024, 2, 29)) => ARRAY<DATE> [2024-04-01, 2024-05-13, null, 2024-02-29]
date_trunc('hour', '1969-12-31 23:59:59.5') => TIMESTAMP 1969-12-31 23:00:00
array(unix_date(DATE '1970-01-03'), unix_seconds(timestamp_millis(-1)), unix_micros(timestamp_seconds(1.5))) => ARRAY<BIGINT> [2, -1, 1500000]
from_utc_timestamp('2024-07-01', 'America/New_York') => TIMESTAMP 2024-06-30 20:00:00
to_utc_timestamp('2024-07-01', '+05:30') => TIMESTAMP 2024-06-30 18:30:00
date_format('2024-02-03 13:04:05.678', "EEE d MMMM yy, h:mm a 'Q'Q D ss.SS XXX") => STRING Sat 3 February 24, 1:04 PM Q1 34 05.67 Z
from_unixtime(86400) => STRING 1970-01-02 00:00:00
to_date('03 feb 2024', 'dd MMM yyyy') => DATE 2024-02-03
to_timestamp('2024-02-03 01:02:03.5 PM +01:00', 'yyyy-MM-dd hh:mm:ss.SSS a XXX') => TIMESTAMP 2024-02-03 12:02:03.5
unix_timestamp('1970-01-02 00:00:00') => BIGINT 86400
DATE '2024-02-29' + INTERVAL 1 YEAR => DATE 2025-02-28
DATE '2024-02-29' - INTERVAL '1 day 2 hours' => TIMESTAMP 2024-02-27 22:00:00
INTERVAL -'1-2' YEAR TO MONTH + TIMESTAMP_NTZ '2024-03-31' => TIMESTAMP_NTZ 2023-01-31 00:00:00
TIMESTAMP '2024-01-03' + INTERVAL '-1 02:03:04.5' DAY TO SECOND => TIMESTAMP 2024-01-01 21:56:55.5
array(array(1, 2)[0], element_at(array(1, 2), -1), get(array(1), 1), try_element_at(array(1), 2), size(map(1, 1))) => ARRAY<INT> [1, 2, null, null, 1]
array(array_contains(array(1, NULL), 1), array_contains(array(1, NULL), 2), array_contains(array(1), 2)) => ARRAY<BOOLEAN> [true, null, false]
concat(map_keys(map(1, 2)), reverse(map_values(map(1, 2, 3, 4)))) => ARRAY<INT> [1, 4, 2]
`;

test.each(
  ANSWERS.trim()
    .split('\n')
    .map((line) => line.split(' => ')),
)('%s is %s', (text, expected) => expect(shown(text)).toBe(expected));

test.each(
  [
    ['-(-2147483648)', 'InvalidInput', 'overflows INT'],
    ['-9223372036854775808 div -1', 'InvalidInput', 'overflows BIGINT'],
    ['1e0 / 0', 'InvalidInput', 'Division by zero'],
    ['round(127Y, -1)', 'InvalidInput', 'overflows TINYINT'],
    ['array(1)[1]', 'InvalidInput', 'no item 1'],
    ['map(1, 1, 1, 2)', 'InvalidInput', 'key 1 twice'],
    ['make_date(2023, 2, 29)', 'InvalidInput', 'no date'],
    ["to_date('3/2/2024', 'dd/MM/yyyy')", 'InvalidInput', 'not a date or time'],
    ["date_format(DATE '2024', 'YYYY')", 'Unsupported', 'date pattern'],
    ["DATE '2024' - DATE '2023'", 'InvalidInput', 'datediff'],
    [String.raw`'a' LIKE 'a\\b'`, 'InvalidInput', 'only before'],
    ["'a' RLIKE '[a-z&&[^b]]'", 'InvalidInput', 'intersected'],
    ["repeat('ab', 2000000000)", 'LimitExceeded', 'at most'],
    [`array(${'1,'.repeat(10_000)}1)`, 'LimitExceeded', 'arguments'],
  ].map(([text, ...rest]) => [text.slice(0, 40), text, ...rest]),
)('%s fails', (_, text, code, words) => expect(() => shown(text)).toThrow(failure(code, words)));

test('LIKE matches as the regular expression of its pattern does', () => {
  const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 5 });
  const agrees = (texts, pattern) => {
    const regexp = new RegExp(`^${pattern.replaceAll('%', '.*').replaceAll('_', '.')}$`, 'su');
    const expected = texts.flatMap((text, row) => (regexp.test(text) ? [row] : []));
    expect(rowsWhere(typed`s LIKE ${[STRING, pattern]}`, batchOf('s STRING', texts))).toEqual(expected);
  };
  fc.assert(
    fc.property(fc.array(textOf('a', '\n', '😀'), { minLength: 10 }), textOf('a', '😀', '%', '_'), agrees),
    SEEDED,
  );
});

test('LIKE does not backtrack over many wildcards', () => {
  expect(rowsWhere(`s LIKE '${'%a'.repeat(50)}%b'`, batchOf('s STRING', ['a'.repeat(10_000)]))).toEqual([]);
});
