import { errorAt } from '../../expression/index.ts';
import { DOUBLE } from '../../model/types.ts';
import { answerOf, commitAnswer } from '../answers.ts';
import type { Statement } from '../catalog.ts';
import type { Script } from '../script.ts';
import { readAsOf, readTableName } from '../table-reference.ts';
import { readColumnPath } from './define.ts';

/** OPTIMIZE, VACUUM and RESTORE. */

export function readOptimize(script: Script): Statement {
  const table = readTableName(script);
  const where = script.accept('WHERE') ? script.fragment()() : undefined;
  const read = () => readColumnPath(script);
  const readColumns = () => (script.peek().key === '(' ? script.parenthesised(read) : script.list(read));
  const zOrderBy = script.accept('ZORDER', 'BY') ? readColumns() : undefined;
  return {
    writes: true,
    run: async (catalog) => commitAnswer(await catalog.write(table, { kind: 'optimize', where, zOrderBy })),
  };
}

export function readVacuum(script: Script): Statement {
  const table = readTableName(script);
  let retentionHours: number | undefined;
  if (script.accept('RETAIN')) {
    const place = script.peek();
    retentionHours = script.constant(DOUBLE) as number;
    if (!(retentionHours >= 0 && Number.isFinite(retentionHours)))
      throw errorAt(place, 'Give a number of hours, 0 or more.');
    script.expect('HOURS');
  }
  const force = script.accept('FORCE');
  const dryRun = script.accept('DRY', 'RUN');
  return {
    writes: !dryRun,
    async run(catalog) {
      const { files } = await catalog.vacuum(table, { retentionHours, force, dryRun });
      return answerOf(
        'path STRING',
        files.map((path) => ({ path })),
      );
    },
  };
}

export function readRestore(script: Script): Statement {
  script.accept('TABLE');
  const table = readTableName(script);
  script.accept('TO');
  const to = readAsOf(script);
  if (to === undefined) throw script.expected('VERSION AS OF or TIMESTAMP AS OF');
  return { writes: true, run: async (catalog) => commitAnswer(await catalog.restore(table, to)) };
}
