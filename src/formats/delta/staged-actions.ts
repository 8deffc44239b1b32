import { type Action, type Add, decodePath, type FileAction, type Remove, vectorId } from './actions.ts';

/** The net effect of a transaction. A commit may hold only one action of each kind for a file, domain or table. */
export class StagedActions {
  readonly #table = new Map<string, Action>();
  readonly #adds = new Map<string, Add>();
  readonly #removes = new Map<string, Remove>();
  readonly #changeFiles: FileAction[] = [];
  /** The paths whose staged add only restates a file that the table has. */
  readonly #restated = new Set<string>();

  /** `restating` says that the adds are for logical files which the table already has. */
  push(actions: readonly Action[], restating = false): void {
    for (const action of actions) {
      const { add, remove, cdc, domainMetadata } = action;
      if (add) this.#add(add, restating);
      else if (remove) this.#remove(remove);
      else if (cdc) this.#changeFiles.push(cdc);
      else this.#table.set(domainMetadata ? `domain ${domainMetadata.domain}` : Object.keys(action)[0], action);
    }
  }

  #add(add: Add, restating: boolean): void {
    const path = decodePath(add.path);
    const earlier = this.#adds.get(path);
    if (restating && earlier === undefined) this.#restated.add(path);
    this.#adds.set(path, restating && earlier ? { ...add, dataChange: earlier.dataChange } : add);
  }

  #remove(remove: Remove): void {
    const path = decodePath(remove.path);
    const earlier = this.#adds.get(path);
    const undoesOwnAdd = earlier !== undefined && vectorId(earlier) === vectorId(remove);
    if (undoesOwnAdd) this.#adds.delete(path);
    if (!undoesOwnAdd || this.#restated.delete(path)) this.#removes.set(path, remove);
  }

  get actions(): Action[] {
    const table = [...this.#table.values()];
    return [
      ...table.filter(({ protocol }) => protocol),
      ...table.filter(({ protocol }) => !protocol),
      ...[...this.#removes.values()].map((remove) => ({ remove })),
      ...[...this.#adds.values()].map((add) => ({ add })),
      ...this.#changeFiles.map((cdc) => ({ cdc })),
    ];
  }
}
