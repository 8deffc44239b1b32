const FIXED_ZONE = /^(?:UTC|GMT|UT)?(?:([+-])(\d\d?)(?::(\d\d?)(?::(\d\d))?|(?<=\d\d)(\d\d)(\d\d)?)?)?$/;
const MAX_OFFSET = 18 * 3600;
const DAY = 24 * 3600;
/** The seconds either side of the epoch that a `Date` can hold. */
const DATE_RANGE = 8.64e12;

function fixedOffset(zone: string): number | undefined {
  if (zone === 'Z') return 0;
  const parts = zone === '' ? null : FIXED_ZONE.exec(zone);
  if (parts === null) return undefined;
  const minutes = +(parts[3] ?? parts[5] ?? 0);
  const seconds = +(parts[4] ?? parts[6] ?? 0);
  const offset = +(parts[2] ?? 0) * 3600 + minutes * 60 + seconds;
  if (minutes > 59 || seconds > 59 || offset > MAX_OFFSET) return undefined;
  return parts[1] === '-' ? -offset : offset;
}

/** Making a format takes far longer than using one. There are a few hundred zones, so the cache is bounded. */
const regionFormats = new Map<string, Intl.DateTimeFormat>();

function regionOffset(timeZone: string, seconds: number): number | undefined {
  if (!/^[A-Za-z]/.test(timeZone)) return undefined;
  const key = timeZone.toLowerCase();
  let format = regionFormats.get(key);
  try {
    format ??= new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    return undefined;
  }
  regionFormats.set(key, format);
  const text = format.format(Math.max(-DATE_RANGE, Math.min(seconds, DATE_RANGE)) * 1000);
  return fixedOffset(text.slice(text.indexOf('GMT')));
}

/** The seconds that a zone (`Z`, `+01:00`, `UTC-8`, `Europe/Paris`) is ahead of UTC at an instant, if it is a zone. */
export function zoneOffsetAt(zone: string, seconds: number): number | undefined {
  return fixedOffset(zone) ?? regionOffset(zone, seconds);
}

/** As {@link zoneOffsetAt}, for a reading of the zone's clock. One that it skips or repeats has the earlier offset. */
export function zoneOffsetAtLocal(zone: string, local: number): number | undefined {
  const fixed = fixedOffset(zone);
  if (fixed !== undefined) return fixed;
  const before = regionOffset(zone, local - DAY);
  if (before === undefined || regionOffset(zone, local - before) === before) return before;
  const after = regionOffset(zone, local + DAY) as number;
  return regionOffset(zone, local - after) === after ? after : before;
}
