import { openStore } from '../../src/storage/open.ts';
import { type Place, placeOf } from '../../src/storage/place.ts';

// The script of both the test page and its workers.

const posted = new Promise<Place>((resolve) => addEventListener('message', (event) => resolve(event.data)));
const storage = { openStore, placeOf, posted };
Object.assign(globalThis, { storage });
if (typeof document === 'undefined') postMessage('ready');

export type Storage = typeof storage;
