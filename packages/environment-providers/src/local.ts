// The providers that use this machine's files, programs and variables. A server never has them.
import { dirname, resolve } from "node:path";
import { Concealed, parseJson, type Plain, type Provider } from "@purlin/environments";
import { getOwn } from "@purlin/model";
import { describeExit, type Environment, tryTool } from "@purlin/plugin-kit";
import { readText } from "@purlin/workspace";
import { FLAG, named, record, TEXT } from "./schemas.js";
import { failure, providersOf, type Session, type Surroundings } from "./session.js";

interface Reading {
  readonly format?: "text" | "raw" | "json";
  readonly secret?: boolean;
}

const READING = { "format?": { enum: ["text", "raw", "json"] }, "secret?": FLAG };
const MAX_BYTES = 8 * 1024 ** 2;
const KEPT_ERROR_CHARACTERS = 500;

/** A path in a document is relative to that document's folder, and else to `cwd`. */
export function localProviders(surroundings: Surroundings, cwd: string): Record<string, Provider> {
  const folderOf = ({ call: { file } }: Session): string => (file === undefined ? cwd : dirname(resolve(cwd, file)));

  async function file(inputs: Reading & { path: string }, session: Session): Promise<Plain> {
    const path = resolve(folderOf(session), inputs.path);
    const content = await readText(path, MAX_BYTES);
    if (!content) throw failure(`${path} does not exist`, "A path is relative to the environment's file.");
    return interpret(content.text, inputs);
  }

  function variable(inputs: Reading & { name: string; default?: string }, { env }: Session): Promise<Plain> {
    const text = getOwn(env, inputs.name) ?? inputs.default;
    if (text === undefined) throw failure(`${inputs.name} is not set`, "Set it, or give a `default`.");
    return Promise.resolve(interpret(text, inputs));
  }

  async function command(
    inputs: Reading & { command: string[]; variables?: Environment },
    session: Session,
  ): Promise<Plain> {
    return interpret(await run(inputs.command, folderOf(session), inputs.variables, session), inputs);
  }

  async function sops(inputs: { file: string; variables?: Environment }, session: Session): Promise<Plain> {
    const folder = folderOf(session);
    const words = ["sops", "--decrypt", "--output-type", "json", resolve(folder, inputs.file)];
    return interpret(await run(words, folder, inputs.variables, session), { format: "json" });
  }

  const variables = { "variables?": named(TEXT) };
  const words = { type: "array", items: TEXT, minItems: 1 } as const;
  const specs = {
    file: { inputs: record({ path: TEXT, ...READING }), outputs: true, open: file },
    variable: { inputs: record({ name: TEXT, "default?": TEXT, ...READING }), outputs: true, open: variable },
    command: { inputs: record({ command: words, ...variables, ...READING }), outputs: true, open: command },
    sops: { inputs: record({ file: TEXT, ...variables }), outputs: true, open: sops },
  };
  return providersOf(specs, surroundings);
}

/** `text` drops the last line end, which `raw` keeps. The result is secret unless the document says otherwise. */
function interpret(text: string, { format = "text", secret = true }: Reading): Plain {
  const plain = format === "json" ? parseJson(text) : format === "raw" ? text : text.replace(/\r?\n$/, "");
  if (plain === undefined) throw failure("its text is not JSON");
  return secret ? new Concealed(plain) : plain;
}

/** Runs a program with no shell. An error quotes its stderr, and never its output. */
async function run(
  words: readonly string[],
  cwd: string,
  variables: Environment = {},
  session: Session,
): Promise<string> {
  const [command = "", ...args] = words;
  const tooLong = new AbortController();
  let text = "";
  const running = tryTool({
    label: command,
    command,
    args,
    cwd,
    env: { ...session.env, ...variables },
    signal: AbortSignal.any([session.signal, tooLong.signal]),
    output(stream, line) {
      if (stream === "stdout" && !tooLong.signal.aborted && (text += line).length > MAX_BYTES) tooLong.abort();
    },
  });
  session.onEnd(() => running);
  const result = await running.catch((error: unknown) => {
    throw tooLong.signal.aborted ? failure(`${command} prints more than ${MAX_BYTES / 1024 ** 2} MiB`) : error;
  });
  if (result.code === 0) return text;
  const said = result.stderr.trim().slice(0, KEPT_ERROR_CHARACTERS);
  throw failure(`${command} ${describeExit(result)}${said && `: ${said}`}`);
}
