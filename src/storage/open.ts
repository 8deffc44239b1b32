import type { AccessOptions } from '../model/location.ts';
import { parseStoreAddress, unknownLocation, wrongLocation } from './address.ts';
import { openStaticStore, openUrlMapStore } from './http/stores.ts';
import { openIdbStore } from './local/idb.ts';
import { openOpfsStore } from './local/opfs.ts';
import { openDroppedStore, openPickedStore } from './local/user-folder.ts';
import type { Place } from './place.ts';
import { openS3Store } from './s3/store.ts';
import type { Store } from './store.ts';

export type { Place };

/** Makes the store for a place, without a request. */
export type OpenStore = (place: Place, options: AccessOptions) => Store;

/** Opens every kind of store that needs no more than a browser offers. */
export const openStore: OpenStore = (place, options) => {
  if (typeof place !== 'string') return 'kind' in place ? openPickedStore(place) : openDroppedStore(place);
  const address = parseStoreAddress(place);
  if (options.files !== undefined) return openUrlMapStore(address, options.files, options);
  switch (address.scheme) {
    case 'http':
    case 'https':
      return openStaticStore(address, options);
    case 's3':
      return openS3Store(address, options);
    case 'opfs':
      return openOpfsStore(address);
    case 'idb':
      return openIdbStore(address);
    case 'file':
      throw wrongLocation(
        place,
        "is on the disk, where a page cannot reach. Serve the folder over HTTP, pass its directory handle or its files, or use 'lakelet/node'.",
      );
    default:
      throw unknownLocation(place);
  }
};
