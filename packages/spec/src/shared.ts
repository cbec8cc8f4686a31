// Options that several operations have.
import { commandLine, count, duration, list, text, toggle } from "./option.js";

export const STACK = commandLine({ stack: text("The stack to use instead of the selected one", { short: "s" }) });
export const CONFIG_FILE = commandLine({ configFile: text("Use this file instead of Pulumi.<stack>.yaml") });
export const JSON_FLAG = commandLine({ json: toggle("Print JSON", { short: "j" }) });
export const OUTPUT = commandLine({ output: text("The format to print", { choices: ["default", "json"] }) });
export const FORMAT = { ...JSON_FLAG, ...OUTPUT };
export const YES = commandLine({ yes: toggle("Go on without asking", { short: "y" }) });
export const SHOW_SECRETS = { showSecrets: toggle("Show secrets in plain") };
export const WAIT = {
  waitForLockSeconds: duration("Wait this long for the stack's lock, such as 10m", { flag: "wait-for-lock" }),
};
export const EDITING = { ...STACK, ...YES, ...WAIT };
export const FROZEN = { frozen: toggle("Refuse any plugin that purlin-lock.json does not pin") };
export const SECRETS_PROVIDER = {
  secretsProvider: text(
    "passphrase, or the URL of a key: age://, awskms://, gcpkms://, azurekeyvault://, hashivault://",
  ),
};
export const LOCAL = { local: toggle("Make the environment a file, although the backend is a server") };
export const GENERATING = {
  dir: text("The folder to write to, instead of this one"),
  force: toggle("Write although the folder is not empty", { short: "f" }),
  generateOnly: toggle("Only write the files", { short: "g" }),
  offline: toggle("Use no network: refuse a URL, and install nothing", { short: "o" }),
  runtimeOptions: list("KEY=VALUE for the language host, such as toolchain=uv"),
};
export const POLICY = {
  policyPacks: list("The folder of a policy pack", { flag: "policy-pack" }),
  policyPackConfigs: list("The config file of the policy pack in the same place", { flag: "policy-pack-config" }),
};

export const GLOBAL_OPTIONS = commandLine({
  cwd: text("Run as if started in this folder", { short: "C" }),
  color: text("When to use colours. raw is always", { choices: ["auto", "always", "never", "raw"] }),
  emoji: toggle("Mark the outcome of a run with an emoji", { short: "e" }),
  nonInteractive: toggle("Never ask a question"),
  fullyQualifyStackNames: toggle("Print stack names as organization/project/stack", { short: "Q" }),
  disableIntegrityChecking: toggle("Go on although the state is invalid"),
  verbose: count("Write a log: 3 has messages, 9 the engine's decisions, and 11 every call", { short: "v", least: 0 }),
  logtostderr: toggle("Log to stderr, and not to a temporary file"),
  logflow: toggle("Have plugins log too"),
  tracing: text("Write a trace: file:PATH, zipkin://HOST:PORT, or the URL of a Zipkin collector"),
  otelTraces: text("Send a trace by OTLP to grpc://, grpcs://, http:// or https://, or write it to file://"),
  profiling: text("Write a profile of the CLI's own process to NAME.<pid>.cpuprofile"),
});
