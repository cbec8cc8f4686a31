// Preloaded into the CLI. It adds up the bytes that go to files, which are all the state's.
import { writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { isMainThread } from "node:worker_threads";

const handle = await open(import.meta.filename);
const prototype = Object.getPrototypeOf(handle);
await handle.close();
const { writeFile } = prototype;
let bytes = 0;
prototype.writeFile = function (data, ...rest) {
  bytes += Buffer.byteLength(data);
  return writeFile.call(this, data, ...rest);
};
if (isMainThread) process.on("exit", () => writeFileSync(process.env.BENCH_BYTES_FILE, String(bytes)));
