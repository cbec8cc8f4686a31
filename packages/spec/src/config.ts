import { commandLine, list, type Operation, text, toggle } from "./option.js";
import { CONFIG_FILE, FORMAT, JSON_FLAG, LOCAL, SHOW_SECRETS, STACK, YES } from "./shared.js";

const WHERE = { ...STACK, ...CONFIG_FILE };
const KEYED = { ...WHERE, path: toggle("A key goes on into a map or a list, as in a.b[0]") };
const REVIEWED = { ...WHERE, ...YES, ...SHOW_SECRETS };

export const CONFIG = {
  config: {
    summary: "List the stack's config, or change it",
    api: "listConfig",
    options: {
      ...WHERE,
      ...JSON_FLAG,
      ...SHOW_SECRETS,
      open: toggle("Call the providers of the stack's environment, as --show-secrets does"),
    },
    examples: ["--json"],
  },
  "config get": {
    summary: "Print one value, even a secret",
    args: "<key>",
    api: "getConfig",
    options: { ...KEYED, ...JSON_FLAG, open: toggle("With =false, call no provider of the stack's environment") },
    examples: ["aws:region"],
  },
  "config set": {
    summary: "Set one value. Without one, it is asked for or read from stdin",
    args: "<key> [value]",
    api: "setConfig",
    options: {
      ...KEYED,
      secret: toggle("Encrypt the value"),
      type: text("What the value has to be. Inside a map or a list it is stored as that", {
        choices: ["string", "bool", "int", "float"],
      }),
      ...commandLine({ plaintext: toggle("Do not encrypt the value"), raw: toggle("Keep the last line end of stdin") }),
    },
    exclusive: [
      ["secret", "plaintext"],
      ["secret", "type"],
    ],
    examples: ["--secret token", "--path 'ports[0]' 80", "offset -- -1"],
  },
  "config set-all": {
    summary: "Set several values in one write",
    api: "setAllConfig",
    options: {
      ...KEYED,
      ...commandLine({
        plaintext: list("KEY=VALUE"),
        secret: list("KEY=VALUE, to encrypt"),
        values: text("The values, as `config --json --show-secrets` prints them", { flag: "json" }),
      }),
    },
    exclusive: [
      ["values", "plaintext"],
      ["values", "secret"],
      ["values", "path"],
    ],
    examples: ["--plaintext aws:region=eu-west-1 --secret token=abc"],
  },
  "config rm": {
    summary: "Remove one value",
    args: "<key>",
    aliases: ["remove", "delete"],
    api: "removeConfig",
    options: KEYED,
    examples: ["token"],
  },
  "config rm-all": {
    summary: "Remove several values in one write",
    args: "<key..>",
    aliases: ["remove-all", "delete-all"],
    api: "removeConfig",
    options: KEYED,
    examples: ["token aws:region"],
  },
  "config cp": {
    summary: "Copy one value, or all of them, to another stack",
    args: "[key]",
    aliases: ["copy"],
    api: "copyConfig",
    options: { ...KEYED, ...commandLine({ dest: text("The stack to copy to", { short: "d", required: true }) }) },
    examples: ["--dest prod"],
  },
  "config refresh": {
    summary: "Bring back the config of the stack's last update",
    api: "refreshConfig",
    options: { ...WHERE, force: toggle("Keep no copy of the file", { short: "f" }) },
    examples: ["--stack dev"],
  },
  "config env": { summary: "Manage the environments that a stack imports", group: true },
  "config env init": {
    summary: "Move the stack's config into a new environment, and import that",
    api: "moveConfigToEnvironment",
    options: {
      ...REVIEWED,
      ...LOCAL,
      env: text("Its name. The default is project/stack"),
      keepConfig: toggle("Leave the values in the stack's file too"),
    },
    examples: ["--yes"],
  },
  "config env add": {
    summary: "Import environments. A later one overrides an earlier one",
    args: "<environment..>",
    api: "addStackEnvironments",
    options: REVIEWED,
    examples: ["shop/dev --yes"],
  },
  "config env ls": {
    summary: "List the environments that the stack imports",
    aliases: ["list"],
    api: "listStackEnvironments",
    options: { ...WHERE, ...FORMAT },
  },
  "config env rm": {
    summary: "Stop importing an environment",
    args: "<environment>",
    aliases: ["remove", "delete"],
    api: "removeStackEnvironment",
    options: REVIEWED,
    examples: ["shop/dev --yes"],
  },
} as const satisfies Record<string, Operation>;
