import { type HistoryEntry, Lake, LakeError, type Table, type Version } from 'lakelet';
import { copySample, discardCopy, openSample } from './sample.ts';
import { tableSections, versionChoices } from './view.ts';

const ROW_LIMIT = 200;

const lake = new Lake();

const find = <T extends HTMLElement>(selector: string) => document.querySelector(selector) as T;
const locationInput = find<HTMLInputElement>('#open input');
const appendForm = find<HTMLFormElement>('#append');
const count = (n: number, noun: string) => `${n.toLocaleString('en-US')} ${noun}${n === 1 ? '' : 's'}`;

let current = new AbortController();

/** Runs what the user asked for and shows its failure. The next request aborts it, so it cannot paint over that one. */
async function perform(action: (signal: AbortSignal) => Promise<void>): Promise<void> {
  current.abort();
  current = new AbortController();
  const { signal } = current;
  find('#error').textContent = '';
  document.body.ariaBusy = 'true';
  try {
    await action(signal);
  } catch (error) {
    if (error !== signal.reason) {
      find('#error').textContent = error instanceof LakeError ? `${error.code}: ${error.message}` : String(error);
    }
  }
  if (!signal.aborted) document.body.ariaBusy = 'false';
}

async function showVersion(table: Table, version: Version | undefined, signal: AbortSignal) {
  try {
    const snapshot = await table.snapshot({ version, signal });
    const [result, total] = await Promise.all([
      snapshot.read({ limit: ROW_LIMIT, signal }),
      snapshot.count({ signal }),
    ]);
    signal.throwIfAborted();
    find('#rows').replaceChildren(...tableSections(snapshot.schema.fields, result.rows({ exact: true })));
    // What differs between versions of the sample is its last rows.
    if (!appendForm.hidden) find('#scroller').scrollTop = find('#rows').offsetHeight;
    const shown = total > ROW_LIMIT ? `, the first ${ROW_LIMIT} shown` : '';
    find('#summary').textContent =
      `Version ${snapshot.version} · ${count(total, 'row')}${shown} · ${count(result.metrics.filesRead, 'file')} read`;
  } catch (error) {
    // The rows of another version must not stand under this one's name.
    if (!signal.aborted) for (const part of ['#rows', '#summary']) find(part).replaceChildren();
    throw error;
  }
}

async function showTable(table: Table, source: { url: string } | { isCopy: boolean }, signal: AbortSignal) {
  const history = await table.history({ signal });
  signal.throwIfAborted();
  const choose = ({ version }: HistoryEntry) => perform((next) => showVersion(table, version, next));
  find('#versions').replaceChildren(...versionChoices(history, choose));

  const isCopy = 'isCopy' in source && source.isCopy;
  find('#title').textContent = 'url' in source ? source.url : `A year on a made-up lake${isCopy ? ': your copy' : ''}`;
  find('#discard').hidden = !isCopy;
  appendForm.hidden = 'url' in source;
  find('main').hidden = false;
  await showVersion(table, history[0]?.version, signal);
}

/** The address names the open table, so a reload, a link and the back button all lead to it. */
function showAddressedTable(): Promise<void> {
  const url = new URLSearchParams(location.hash.slice(1)).get('table');
  locationInput.value = url ?? '';
  return perform(async (signal) => {
    if (url) return showTable(await lake.open(url, { signal }), { url }, signal);
    const { table, isCopy } = await openSample(lake);
    return showTable(table, { isCopy }, signal);
  });
}

function goTo(url: string): void {
  history.pushState(null, '', url ? `#${new URLSearchParams({ table: url })}` : location.pathname);
  showAddressedTable();
}

function enteredRow(): Record<string, string | number | null> {
  const inputs = [...appendForm.querySelectorAll('input')];
  return Object.fromEntries(
    inputs.map(({ name, type, value }) => [name, value === '' ? null : type === 'number' ? Number(value) : value]),
  );
}

addEventListener('popstate', showAddressedTable);
find('#sample').addEventListener('click', () => goTo(''));
find('#open').addEventListener('submit', (event) => {
  event.preventDefault();
  goTo(locationInput.value.trim());
});
find('#discard').addEventListener('click', () =>
  perform(async (signal) => {
    await discardCopy(lake);
    await showTable((await openSample(lake)).table, { isCopy: false }, signal);
  }),
);
appendForm.addEventListener('submit', (event) => {
  event.preventDefault();
  const row = enteredRow();
  perform(async (signal) => {
    const copy = await copySample(lake);
    await copy.append([row], { message: 'Your reading' });
    await showTable(copy, { isCopy: true }, signal);
  });
});

showAddressedTable();
