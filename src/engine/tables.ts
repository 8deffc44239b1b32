import { delta } from '../formats/delta/index.ts';
import type { Format, TableLog } from '../formats/format.ts';
import type { Context } from '../model/context.ts';
import { hasCode, LakeError } from '../model/errors.ts';
import type { AccessOptions } from '../model/location.ts';
import type { CommitOptions } from '../model/options.ts';
import { type define, fill, redefineEmpty } from '../operations/create.ts';
import { checkVacant, dropTable, findTables, whileClaimed } from '../operations/folders.ts';
import type { Caller } from '../operations/row-writer.ts';
import { transact } from '../operations/transact.ts';
import type { Helpers } from '../scan/helpers.ts';
import { confine } from '../storage/confine.ts';
import type { OpenStore } from '../storage/open.ts';
import { childOf, type Place, parentsOf } from '../storage/place.ts';
import type { Store } from '../storage/store.ts';
import { writerOf } from '../storage/writer-of.ts';

export type IfExists = 'error' | 'open' | 'replace';

type Define = () => ReturnType<typeof define>;

/** A table that `list` found. */
export interface TableEntry {
  /** What to give to `open`. */
  readonly location: string;
  /** Its path from the listed folder. */
  readonly name: string;
  readonly format: string;
}

/** One place with its way of access, and what can be done there with tables as a whole. */
export class TablePlace {
  readonly format: Format = delta;
  readonly store: Store;
  readonly #place: Place;
  readonly #helpers: Helpers;
  readonly #storeAt: (place: Place) => Store;

  constructor(place: Place, access: AccessOptions, openStore: OpenStore, helpers: Helpers) {
    this.#place = place;
    this.#helpers = helpers;
    this.#storeAt = (other) => openStore(other, access);
    this.store = confine(this.#storeAt(place), access, openStore);
  }

  log(): TableLog {
    return this.format.open({ store: this.store, helpers: this.#helpers });
  }

  async open(context: Context): Promise<TableLog> {
    const log = this.log();
    await log.snapshot({}, context);
    return log;
  }

  /** `define` is called only once a definition is needed, as it may start on the caller's rows. */
  async create(define: Define, ifExists: IfExists, options: CommitOptions, caller: Caller): Promise<TableLog> {
    const { context } = caller;
    const log = this.log();
    if (await this.#isVacant(context)) {
      const { definition, source } = await define();
      const scope = { ...caller, transaction: log.create(definition), shared: false };
      const create = () => transact(scope.transaction, options, context, () => fill(scope, source, 'CREATE'));
      try {
        await (source ? whileClaimed(this.store, context, create) : create());
        return log;
      } catch (error) {
        // Another writer came first. Its table can be opened, but not replaced, as the rows have been used up.
        if (!hasCode(error, 'TableExists') || ifExists !== 'open') throw error;
      }
    }
    if (ifExists === 'open') return this.open(context);
    if (ifExists === 'error') {
      const fix = "Pass `ifExists: 'open'` to use it, or `ifExists: 'replace'` to give it new contents.";
      throw new LakeError('TableExists', `${this.store.location} is a table already. ${fix}`);
    }
    const scope = { ...caller, transaction: await log.begin(context), shared: false };
    await transact(scope.transaction, options, context, async () => {
      const { definition, source } = await define();
      await redefineEmpty(scope, definition);
      return fill(scope, source, 'CREATE OR REPLACE');
    });
    return log;
  }

  /** False where a table is. Any other obstacle to a new one is an error. */
  async #isVacant(context: Context): Promise<boolean> {
    const exists = () => this.format.holdsTable(this.store, context);
    if (await exists()) return false;
    writerOf(this.store);
    try {
      await Promise.all([checkVacant(this.store, context), this.#checkNotInsideTable(context)]);
      return true;
    } catch (error) {
      // The files may be those of another tab, which has made the table since the first look.
      if (hasCode(error, 'InvalidInput') && (await exists())) return false;
      throw error;
    }
  }

  async #checkNotInsideTable(context: Context): Promise<void> {
    const parents = typeof this.#place === 'string' ? parentsOf(this.#place).map(this.#storeAt) : [];
    // Access is often granted for the table's own folder alone.
    const holds = await Promise.all(parents.map((store) => this.format.holdsTable(store, context).catch(() => false)));
    const outer = parents[holds.indexOf(true)];
    if (outer === undefined) return;
    const danger = `${this.store.location} lies inside the table ${outer.location}, whose vacuum would delete it.`;
    throw new LakeError('InvalidInput', `${danger} Choose another folder.`);
  }

  async list(context: Context): Promise<TableEntry[]> {
    const place = this.#place;
    if (typeof place !== 'string') throw new LakeError('InvalidInput', '`list` takes a URL, such as "opfs://".');
    const names = await findTables(this.store, this.format, context);
    return names.map((name) => ({ location: childOf(place, name), name, format: this.format.name }));
  }

  drop(context: Context): Promise<void> {
    return dropTable(this.store, this.format, context);
  }
}
