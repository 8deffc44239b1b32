import { Lake } from 'lakelet';
import { type Contender, toSql } from './contender.ts';

export const open: Contender = async ({ location }) => {
  const table = await new Lake().open(location);
  return async ({ columns, where }) => [(await table.read({ columns, where: where && toSql(where) })).arrow];
};
