// Node connects a child's output to sockets. Linux cannot open a socket by a name, so `echo x > /dev/stderr` fails there.
import { spawnSync } from "node:child_process";
import { constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The two file descriptors of a pipe. Whoever takes it has to close them. */
export interface Pipe {
  readonly read: number;
  readonly write: number;
}

/** Node has no call that makes a pipe. It takes a process, so several are made at once. */
const BATCH = 16;
const spare: Pipe[] = [];

/** Returns undefined where a socket does as well, and where no pipe can be made, as with a read-only temporary folder. */
export function takePipe(): Pipe | undefined {
  if (spare.length === 0 && process.platform === "linux") {
    try {
      makePipes();
    } catch {
      // Only /dev/stdout and /dev/stderr need a pipe, and that is no reason to start nothing.
    }
  }
  return spare.pop();
}

/** Named pipes stay usable once they are open, so their folder is removed at once. */
function makePipes(): void {
  const folder = mkdtempSync(join(tmpdir(), "purlin-pipes-"));
  try {
    const paths = Array.from({ length: BATCH }, (_, index) => join(folder, String(index)));
    spawnSync("/bin/sh", ["-c", 'command -p mkfifo -m 600 -- "$@"', "sh", ...paths], { stdio: "ignore", env: {} });
    for (const path of paths) {
      const read = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      spare.push({ read, write: openSync(path, constants.O_WRONLY) });
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
