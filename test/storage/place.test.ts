import { describe, expect, it } from 'vitest';
import type { Location } from '../../src/model/location.ts';
import { childOf, parentsOf, placeOf } from '../../src/storage/place.ts';
import { failureOf, lakeError } from './fixtures.ts';

const PAGE = 'https://example.org/app/index.html?page=1';

function dropped(...paths: string[]): File[] {
  return paths.map((path) => {
    const file = new File([], path.replace(/.*\//, ''));
    return Object.assign(file, { webkitRelativePath: path.includes('/') ? path : '' });
  });
}

describe('placeOf', () => {
  it.each([
    ['data/trips', 'https://example.org/app/data/trips'],
    ['../my trips?sig=1', 'https://example.org/my%20trips?sig=1'],
    ['//cdn.example.org/trips', 'https://cdn.example.org/trips'],
    ['opfs://My notes/100%', 'opfs://My notes/100%'],
    [new URL('s3://bucket/my café'), 's3://bucket/my café'],
    [new URL('https://example.org/my trips'), 'https://example.org/my%20trips'],
  ])('resolves %s', (location, place) => {
    expect(placeOf(location, PAGE)).toBe(place);
  });

  it('takes a location as a path when the base is a folder on disk', () => {
    expect(placeOf('../100% #1?', 'file:///home/me/')).toBe('file:///home/100%25%20%231%3F');
  });

  it.each([
    [
      ['trips/_delta_log/0.json', 'trips/part'],
      ['_delta_log/0.json', 'part'],
    ],
    [
      ['_delta_log/0.json', 'part'],
      ['_delta_log/0.json', 'part'],
    ],
  ])('strips the folder that dropped files have in common: %j', (paths, expected) => {
    const files = dropped(...paths);
    expect(placeOf(new Set(files), PAGE)).toEqual(expected.map((path, index) => ({ path, file: files[index] })));
  });

  it.each<[unknown, string]>([
    ['', 'opfs://name'],
    [undefined, 'A location is'],
    [{}, 'A location is'],
    [['a'], 'A location is'],
    [{ kind: 'file' }, 'A location is'],
    [{ kind: 'directory', name: '_delta_log' }, 'the folder that holds it'],
    [dropped('_delta_log/0.json'), 'the folder that holds it'],
  ])('refuses what is no location (%#)', async (location, words) => {
    expect(await failureOf(() => placeOf(location as Location, PAGE))).toMatchObject(lakeError('InvalidInput', words));
  });
});

it.each([
  ['opfs://a/b/', ['opfs://a', 'opfs://']],
  ['idb://', []],
  ['s3a://bucket/a/b?c', ['s3://bucket/a', 's3://bucket']],
  ['https://example.org/a%2Fb/c?sig=1', ['https://example.org/a%2Fb?sig=1', 'https://example.org?sig=1']],
  ['file:///a%20b/c', ['file:///a%20b', 'file://']],
])('gives the parents of %s', (place, parents) => {
  expect(parentsOf(place)).toEqual(parents);
});

it.each([
  ['opfs://', 'opfs://x y/100%'],
  ['s3://bucket/a/', 's3://bucket/a/x y/100%'],
  ['https://example.org/a?sig=1', 'https://example.org/a/x%20y/100%25?sig=1'],
  ['file:///', 'file:///x%20y/100%25'],
])('gives a child of %s', async (place, child) => {
  expect(childOf(place, 'x y/100%')).toBe(child);
  expect(await failureOf(() => childOf(place, '../x'))).toMatchObject(lakeError('InvalidInput'));
});
