import { describe, it } from 'vitest';
import { concat } from '../../src/columns/concat.ts';
import { columnOf, constantColumn } from '../../src/columns/scalars.ts';
import { flatten } from '../../src/columns/take.ts';
import { BINARY, STRING } from '../../src/model/types.ts';
import { expectFailure } from '../support/failures.ts';

const MIB = 2 ** 20;
const blob = new Uint8Array(MIB);

describe.each([2048, 4096])('a column of %i MiB is refused', (length) => {
  it.each([
    ['take', () => flatten(constantColumn(BINARY, blob, length))],
    ['concat', () => concat(BINARY, Array(length).fill(columnOf(BINARY, [blob])))],
    ['columnOf, as binaries', () => columnOf(BINARY, Array(length).fill(blob))],
    ['columnOf, as strings', () => columnOf(STRING, Array(length).fill('x'.repeat(MIB)))],
  ])('by %s', (_, build) => expectFailure(build, 'LimitExceeded', '2 GiB'));
});
