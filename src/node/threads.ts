import { type MessagePort, Worker } from 'node:worker_threads';
import { type Endpoint, type Remote, wrap } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
import { LakeError, messageOf } from '../model/errors.ts';
import type { Thread } from '../model/remote.ts';

export const endpointOf = (port: Worker | MessagePort): Endpoint => nodeEndpoint(port);

export function startThread<Api>(url: URL): Thread<Remote<Api>> {
  // Flags of the main script, such as `--input-type`, do not apply to the thread's.
  const worker = new Worker(url, { execArgv: [] });
  const died = new Promise<LakeError>((report) => {
    const ended = (why: string) => report(new LakeError('Internal', `Lakelet's helper thread has stopped (${why}).`));
    worker.on('error', (error) => ended(messageOf(error))).on('exit', (code) => ended(`exit code ${code}`));
  });
  return {
    api: wrap<Api>(endpointOf(worker)),
    died,
    terminate: () => void worker.terminate(),
    setBusy: (busy) => (busy ? worker.ref() : worker.unref()),
  };
}
