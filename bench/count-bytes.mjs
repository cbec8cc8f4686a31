// Preloaded into the CLI. It adds up the bytes that the file store writes.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { isMainThread } from "node:worker_threads";

const { writeFile } = fs;
let bytes = 0;
fs.writeFile = (file, data, ...rest) => {
  bytes += Buffer.byteLength(data);
  return writeFile(file, data, ...rest);
};
syncBuiltinESMExports();
if (isMainThread) process.on("exit", () => fs.writeFileSync(process.env.BENCH_BYTES_FILE, String(bytes)));
