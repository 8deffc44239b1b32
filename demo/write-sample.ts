import { rm } from 'node:fs/promises';
import { Lake } from 'lakelet/node';

// A made-up year on a northern lake. Each month is one commit, so the table's history is the turn of the seasons.

const SCHEMA = 'day DATE NOT NULL, buoy STRING NOT NULL, water_c DECIMAL(3,1), wind_kmh INT, note STRING';

const BUOYS = [
  { buoy: 'North Bay', mean: 10, swing: 10.5, lag: 0.9, exposure: 18 },
  { buoy: 'Deep Hole', mean: 8, swing: 6, lag: 1.6, exposure: 24 },
  { buoy: 'Reed Marsh', mean: 12, swing: 13, lag: 0.3, exposure: 8 },
];

const NOTES: Readonly<Record<string, string>> = {
  '1 North Bay': 'Ice 20 cm thick',
  '3 Reed Marsh': 'First open water',
  '4 Deep Hole': 'Spring turnover',
  '5 Reed Marsh': 'Grebes nesting',
  '7 North Bay': 'Swimming season',
  '8 Reed Marsh': 'Algae bloom',
  '10 Deep Hole': 'Storm broke the wind vane',
  '11 Deep Hole': 'Vane replaced',
  '12 Reed Marsh': 'Frozen over',
};

function readingsOf(month: number) {
  return BUOYS.map(({ buoy, mean, swing, lag, exposure }, index) => {
    const water = mean - swing * Math.cos(((month - 1 - lag) / 6) * Math.PI);
    const note = NOTES[`${month} ${buoy}`] ?? null;
    return {
      day: `2026-${String(month).padStart(2, '0')}-15`,
      buoy,
      water_c: Number(Math.max(water, 0.1).toFixed(1)),
      wind_kmh: note?.startsWith('Storm') ? null : Math.round(exposure * (1 + 0.4 * Math.sin(month * 2.3 + index))),
      note,
    };
  });
}

/** Writes the sample table anew. Its rows and versions are the same every time. */
export async function writeSample(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true });
  const lake = new Lake();
  try {
    const table = await lake.create(folder, { schema: SCHEMA });
    for (let month = 1; month <= 12; month++) {
      const name = new Date(2026, month - 1).toLocaleString('en-US', { month: 'long' });
      await table.append(readingsOf(month), { message: `${name}'s readings` });
    }
  } finally {
    await lake.close();
  }
}
