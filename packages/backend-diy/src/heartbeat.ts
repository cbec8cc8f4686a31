// The thread that renews a lease.
import { parentPort, workerData } from "node:worker_threads";
import { keepRenewing, type Renewal } from "./lease/renewer.js";
import { openStore, type StoreAddress } from "./stores/open.js";

const { address, renewal } = workerData as { address: StoreAddress; renewal: Renewal };
await keepRenewing(
  () => openStore(address),
  renewal,
  (beat) => parentPort?.postMessage(beat),
);
