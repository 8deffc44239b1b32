import { Decimal, type Field, type HistoryEntry, type Row, typeName, type Value } from 'lakelet';

// Whatever comes from a table reaches the page as a text node, never as markup.

function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** A radio button for each commit, so that the arrow keys move through time. */
export function versionChoices(history: readonly HistoryEntry[], onChoose: (entry: HistoryEntry) => void): Node[] {
  return history.map((entry, index) => {
    const { version, operation, timestamp, userMetadata } = entry;
    const radio = element('input', { type: 'radio', name: 'version', checked: index === 0 });
    radio.addEventListener('change', () => onChoose(entry));
    const time = timestamp?.toLocaleString(undefined, { dateStyle: 'short', timeStyle: 'short' }).replace(', ', '\n');
    const detail = element('small', {}, userMetadata ?? operation?.toLowerCase() ?? '');
    return element(
      'label',
      {},
      radio,
      element('span', {}, `Version ${version}`, detail),
      element('small', {}, time ?? ''),
    );
  });
}

const NUMERIC = new Set(['byte', 'short', 'integer', 'long', 'float', 'double', 'decimal']);

export function tableSections(fields: readonly Field[], rows: readonly Row[]): Node[] {
  const alignment = ({ type }: Field) => (NUMERIC.has(type.kind) ? 'number' : '');
  const heading = (field: Field) =>
    element(
      'th',
      { scope: 'col', className: alignment(field) },
      field.name,
      element('small', {}, typeName(field.type)),
    );
  const cell = (field: Field, value: Value) => {
    const text = cellText(value, field);
    return element('td', { className: `${alignment(field)} ${value === null ? 'null' : ''}`, title: text }, text);
  };
  return [
    element('thead', {}, element('tr', {}, ...fields.map(heading))),
    element('tbody', {}, ...rows.map((row) => element('tr', {}, ...fields.map((it) => cell(it, row[it.name]))))),
  ];
}

function cellText(value: Value, { type }: Field): string {
  if (value instanceof Date) return type.kind === 'date' ? value.toJSON().split('T')[0] : value.toJSON();
  const shown = readable(value);
  return typeof shown === 'object' ? JSON.stringify(shown, (_, nested) => readable(nested)) : String(shown);
}

/** Stands in for the values that JSON has no form for. */
function readable(value: unknown): unknown {
  if (typeof value === 'bigint' || value instanceof Decimal) return String(value);
  if (value instanceof Map) return [...value];
  if (!(value instanceof Uint8Array)) return value;
  return `0x${Array.from(value, (byte) => byte.toString(16).padStart(2, '0')).join('')}`;
}
