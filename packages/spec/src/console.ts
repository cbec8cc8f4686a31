import { commandLine, count, type Operation, text } from "./option.js";

export const CONSOLE = {
  console: {
    summary: "Serve the console for a self-managed backend, read-only and on loopback. For a server, print its address",
    options: commandLine({
      stack: text("The stack whose page the address leads to. The default is the list of stacks", { short: "s" }),
      port: count("The port on loopback. The default is any free one", { least: 0 }),
    }),
    examples: ["--stack dev --port 8009"],
  },
} as const satisfies Record<string, Operation>;
