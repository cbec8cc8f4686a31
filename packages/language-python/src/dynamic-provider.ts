// The plugin `pulumi-python`. The provider itself is part of the program's SDK.
import { messageOf, present } from "@purlin/model";
import { exitOf, type OutputSink, processEnvironment, startProcess } from "@purlin/plugin-kit";
import { locateInterpreter } from "./environment.js";
import { chooseToolchain } from "./toolchains/choose.js";

const env = processEnvironment();
const stopping = new AbortController();
const output: OutputSink = (stream, text) => void process[stream].write(text);
for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => stopping.abort());
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

try {
  const job = {
    rootDirectory: env.PULUMI_ROOT_DIRECTORY || process.cwd(),
    programDirectory: process.cwd(),
    entryPoint: ".",
    options: present({ toolchain: env.PULUMI_RUNTIME_TOOLCHAIN, virtualenv: env.PULUMI_RUNTIME_VIRTUALENV }) as Record<
      string,
      string
    >,
    env,
    signal: stopping.signal,
    engineAddress: "",
    // The first line on stdout has to be the provider's port.
    output: (_: string, text: string) => output("stderr", text),
  };
  const interpreter = await locateInterpreter(job, chooseToolchain(job), true);
  const args = ["-u", "-m", "pulumi.dynamic", ...process.argv.slice(2)];
  const provider = await startProcess({
    label: "Python",
    command: interpreter.python,
    args,
    cwd: process.cwd(),
    env: interpreter.env,
    output,
  });
  process.exitCode = (await exitOf(provider, stopping.signal)).code ?? 1;
} catch (error) {
  process.stderr.write(`error: ${messageOf(error)}\n`);
  process.exitCode = 1;
}
