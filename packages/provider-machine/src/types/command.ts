import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { describeExit, startProcess } from "@purlin/plugin-kit";
import type { Machine, ResourceType } from "../resource-type.js";

interface CommandState {
  readonly create: string;
  readonly update?: string;
  readonly delete?: string;
  readonly directory?: string;
  readonly environment?: Readonly<Record<string, string>>;
  readonly stdout?: string;
}

/** The output is stored in the state, so only its end is kept. */
const MAX_OUTPUT_CHARACTERS = 1 << 20;
const ERROR_CHARACTERS = 2000;

export const command: ResourceType<CommandState> = {
  description: "Shell commands that run when the resource is created, updated and deleted.",
  inputs: {
    create: { type: "string", required: true, description: "Runs on creation, and on an update if `update` is unset." },
    update: { type: "string", description: "Runs when an input changes." },
    delete: { type: "string", description: "Runs on deletion." },
    directory: { type: "string", description: "Where the commands run. The default is the program's folder." },
    environment: { type: "object", description: "More variables. Pass values this way, and not inside a command." },
    triggers: { type: "array", replaces: true, description: "Values whose change replaces the resource." },
  },
  outputs: { stdout: { type: "string", description: "What the last command printed, without its last line end." } },
  create: async (inputs, machine) => ({
    id: randomUUID(),
    state: { ...inputs, stdout: await run(inputs.create, inputs, machine) },
  }),
  read: (_, old) =>
    old ? Promise.resolve(old) : Promise.reject(new Error("a command leaves nothing that could be imported")),
  update: async (_id, _old, inputs, machine) => ({
    ...inputs,
    stdout: await run(inputs.update ?? inputs.create, inputs, machine),
  }),
  async delete(_, old, machine) {
    if (old.delete) await run(old.delete, old, machine);
  },
};

async function run(
  script: string,
  { directory = ".", environment }: CommandState,
  { cwd, env, signal }: Machine,
): Promise<string> {
  signal.throwIfAborted();
  const printed = { stdout: "", stderr: "" };
  const shell = await startProcess({
    label: "the shell",
    command: "/bin/sh",
    args: ["-c", script],
    cwd: resolve(cwd, directory),
    env: { ...env, ...environment },
    output: (stream, text) => (printed[stream] = (printed[stream] + text).slice(-MAX_OUTPUT_CHARACTERS)),
  });
  const stop = (): void => void shell.stop();
  signal.addEventListener("abort", stop);
  const exit = await shell.exited;
  signal.removeEventListener("abort", stop);
  if (exit.code === 0) return printed.stdout.replace(/\n$/, "");
  throw new Error(`the command ${describeExit(exit)}\n${printed.stderr.slice(-ERROR_CHARACTERS)}`.trimEnd());
}
