import { Lake } from 'lakelet';
import { type Contender, toSelect, toSql } from './contender.ts';

export const open: Contender = async ({ location }) => {
  const lake = new Lake();
  const table = await lake.open(location);
  lake.register('trips', table);
  return async (query) => {
    const { columns, where, group, top } = query;
    const result =
      group || top ? lake.sql(toSelect(query, 'trips')) : table.read({ columns, where: where && toSql(where) });
    return [(await result).arrow];
  };
};
