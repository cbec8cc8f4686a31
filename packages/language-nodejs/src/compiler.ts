// Compiles in a process of its own, so that the compiler's memory and globals stay out of the program's.
//   compiler.js once REQUEST       prints the answer
//   compiler.js serve              answers on descriptor 3
//   compiler.js resident SOCKET    does the same, and stays for later runs. A version of Node may follow
import { Socket } from "node:net";
import { CompilerServer } from "./typescript/compiler-server.js";
import type { CompileRequest } from "./typescript/settings.js";

const IDLE_MS = 15 * 60_000;

const [mode, argument = "", nodeVersion] = process.argv.slice(2);
const server = new CompilerServer();
if (mode === "once") {
  process.stdout.write(JSON.stringify(server.compile(JSON.parse(argument) as CompileRequest)));
} else if (nodeVersion && nodeVersion !== process.version) {
  // A version manager has chosen another Node than the program's, since a resident gets few variables.
  process.exitCode = 1;
} else {
  if (mode === "resident") {
    process.umask(0o077);
    process.chdir("/");
    // Without its socket, it still serves the run that has started it.
    await server.listen({ socket: argument, idleMs: IDLE_MS }).catch(() => undefined);
  }
  server.serve(new Socket({ fd: 3 }));
}
