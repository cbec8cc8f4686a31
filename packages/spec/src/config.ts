import { commandLine, list, type Operation, text, toggle } from "./option.js";
import { CONFIG_FILE, JSON_FLAG, SHOW_SECRETS, STACK } from "./shared.js";

const WHERE = { ...STACK, ...CONFIG_FILE };
const KEYED = { ...WHERE, path: toggle("A key goes on into a map or a list, as in a.b[0]") };

export const CONFIG = {
  config: {
    summary: "List the stack's config, or change it",
    api: "listConfig",
    options: { ...WHERE, ...JSON_FLAG, ...SHOW_SECRETS },
    examples: ["--json"],
  },
  "config get": {
    summary: "Print one value, even a secret",
    args: "<key>",
    api: "getConfig",
    options: { ...KEYED, ...JSON_FLAG },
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
} as const satisfies Record<string, Operation>;
