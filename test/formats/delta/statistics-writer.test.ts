import { expect, it } from 'vitest';
import { actionsIn, newTable } from '../../support/tables.ts';

it('gives a bound of zero the sign that the value has', async () => {
  const data = [
    { plus: 0, minus: -0, both: 0 },
    { plus: 0, minus: -0, both: -0 },
  ];
  const table = await newTable({ schema: 'plus DOUBLE, minus DOUBLE, both FLOAT', data });
  const { minValues, maxValues } = JSON.parse(actionsIn(table, 0).add[0].stats);
  expect([maxValues, minValues]).toEqual(data);
});
