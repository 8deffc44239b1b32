import { rowRange } from '../../columns/bitmap.ts';
import type { Context } from '../../model/context.ts';
import { LakeError } from '../../model/errors.ts';
import {
  type Action,
  type Add,
  type AppTransaction,
  type DomainMetadata,
  decodePath,
  type FileAction,
  type Metadata,
  type Protocol,
  type Remove,
  vectorId,
} from './actions.ts';
import { AddTable } from './add-table.ts';
import type { Checkpoint } from './checkpoint-reader.ts';
import type { LiveAdds } from './file-set.ts';

/** The protocol's action reconciliation. */

/** A version of the table. File actions are reconciled only on demand, as an append never looks at them. */
export interface LogState {
  readonly protocol: Protocol;
  readonly metadata: Metadata;
  readonly transactions: ReadonlyMap<string, AppTransaction>;
  readonly domains: ReadonlyMap<string, DomainMetadata>;
  readonly checkpoint?: Checkpoint;
  /** The actions of each commit since the checkpoint. */
  readonly tail: readonly (readonly Action[])[];
}

export function replay(checkpoint: Checkpoint | undefined, commits: readonly (readonly Action[])[]): LogState {
  return { ...applyTableActions({}, [checkpoint?.actions ?? [], ...commits]), checkpoint, tail: commits };
}

export function advance(state: LogState, commits: readonly (readonly Action[])[]): LogState {
  return { ...applyTableActions(state, commits), checkpoint: state.checkpoint, tail: [...state.tail, ...commits] };
}

function applyTableActions(before: Partial<LogState>, commits: readonly (readonly Action[])[]) {
  let { protocol, metadata } = before;
  const transactions = new Map(before.transactions);
  const domains = new Map(before.domains);
  for (const actions of commits) {
    for (const { protocol: newProtocol, metaData, txn, domainMetadata: domain } of actions) {
      protocol = newProtocol ?? protocol;
      metadata = metaData ?? metadata;
      if (txn) transactions.set(txn.appId, txn);
      if (domain?.removed) domains.delete(domain.domain);
      else if (domain) domains.set(domain.domain, domain);
    }
  }
  if (!protocol || !metadata) {
    throw new LakeError('CorruptTable', `The log has no ${protocol ? 'metaData' : 'protocol'} action.`);
  }
  return { protocol, metadata, transactions, domains };
}

/** What commits after a checkpoint have done to one path. */
interface PathFate {
  /** Whether an add has replaced whatever the checkpoint holds for the path. */
  readded: boolean;
  add?: Add;
  /** By the id of the deletion vector that each names. */
  readonly removes: Map<string, Remove>;
}

function fatesOf(tail: LogState['tail']): Map<string, PathFate> {
  const fates = new Map<string, PathFate>();
  const fateOf = ({ path: uri }: FileAction) => {
    const path = decodePath(uri);
    const fate: PathFate = fates.get(path) ?? { readded: false, removes: new Map() };
    fates.set(path, fate);
    return fate;
  };
  for (const actions of tail) {
    for (const { add, remove } of actions) {
      if (add) {
        Object.assign(fateOf(add), { add, readded: true }).removes.delete(vectorId(add));
      } else if (remove) {
        const fate = fateOf(remove);
        fate.removes.set(vectorId(remove), remove);
        if (fate.add && vectorId(fate.add) === vectorId(remove)) fate.add = undefined;
      }
    }
  }
  return fates;
}

export async function liveAdds({ checkpoint, tail }: LogState, context: Context): Promise<LiveAdds[]> {
  const fates = fatesOf(tail);
  const recent = AddTable.of([...fates.values()].flatMap(({ add }) => add ?? []));
  const parts = [{ adds: recent, rows: rowRange(0, recent.length) }];
  if (checkpoint === undefined) return parts;

  const adds = await checkpoint.adds(context);
  const [path, deletionVector] = [adds.reader('path'), adds.reader('deletionVector')];
  const survives = (row: number) => {
    const fate = fates.get(decodePath(path(row)));
    return !fate || !(fate.readded || fate.removes.has(vectorId({ deletionVector: deletionVector(row) })));
  };
  const rows = rowRange(0, adds.length);
  return [{ adds, rows: fates.size === 0 ? rows : rows.filter(survives) }, ...parts];
}

/** The removals that no later add has undone. */
export async function tombstones({ checkpoint, tail }: LogState, context: Context): Promise<Remove[]> {
  const older = (await checkpoint?.tombstones(context)) ?? [];
  const fates = fatesOf([older.map((remove) => ({ remove })), ...tail]);
  return [...fates.values()].flatMap(({ removes }) => [...removes.values()]);
}
