import { type MessagePort, parentPort } from 'node:worker_threads';
import { expose } from 'comlink';
import { helper } from '../src/engine/helper.ts';
import { endpointOf } from '../src/node/threads.ts';

expose(helper, endpointOf(parentPort as MessagePort));
