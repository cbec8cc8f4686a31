import { commandLine, duration, type Operation, text, toggle } from "./option.js";
import { FORMAT, LOCAL, SECRETS_PROVIDER, SHOW_SECRETS, YES } from "./shared.js";

const FORMATS = ["json", "yaml", "string", "detailed", "dotenv", "shell"] as const;
const FROM_FILE = commandLine({ file: text("Read it from this file, or from stdin for -", { short: "f" }) });
const CONTEXT = { stack: text("The stack for ${context.stack.name}. The default is the selected one", { short: "s" }) };
const OPENING = {
  ...CONTEXT,
  lifetimeSeconds: duration("How long a server keeps the result", { flag: "lifetime", short: "l" }),
};
const LISTING = { aliases: ["list"], options: FORMAT, args: "<environment>", examples: ["shop/dev"] } as const;
const REMOVING = ["remove", "delete"] as const;

export const ENVIRONMENTS = {
  env: { summary: "Manage environments: config and secrets that stacks share", group: true },
  "env init": {
    summary: "Create an environment: on the server if the backend is one, and else as a file",
    args: "<environment>",
    aliases: ["new"],
    api: "createEnvironment",
    options: { ...FROM_FILE, ...LOCAL, ...SECRETS_PROVIDER },
    examples: ["shop/dev"],
  },
  "env ls": {
    summary: "List the environments",
    aliases: ["list"],
    api: "listEnvironments",
    options: {
      organization: text("Only those of this organization on the server", { short: "o" }),
      project: text("Only those of this project", { short: "p" }),
      ...FORMAT,
    },
  },
  "env get": {
    summary: "Show an environment's values, or one of them, and where they are defined. It calls no provider",
    args: "<environment> [path]",
    api: "getEnvironment",
    options: {
      ...SHOW_SECRETS,
      ...CONTEXT,
      ...commandLine({
        value: text("Print only the value, in this format", { choices: FORMATS }),
        definition: toggle("Print only the definition"),
      }),
    },
    exclusive: [["value", "definition"]],
    examples: ["shop/dev pulumiConfig"],
  },
  "env set": {
    summary: "Set one value, which is read as YAML. Without one, it is asked for or read from stdin",
    args: "<environment> <path> [value]",
    api: "setEnvironmentValue",
    options: {
      secret: toggle("Encrypt the value, exactly as it is given"),
      string: toggle("Take the value as a string, and not as YAML"),
      ...commandLine({ plaintext: toggle("Do not encrypt the value, although it looks like a secret") }),
      ...FROM_FILE,
    },
    exclusive: [["secret", "plaintext"]],
    examples: ["shop/dev pulumiConfig.aws:region eu-west-1", "shop/dev pulumiConfig.token --secret"],
  },
  "env rm": {
    summary: "Remove an environment, or one value of it",
    args: "<environment> [path]",
    aliases: REMOVING,
    api: "removeEnvironment",
    options: YES,
    examples: ["shop/dev pulumiConfig.token"],
  },
  "env edit": {
    summary: "Change the definition in your editor. It is checked, and its secrets are encrypted",
    args: "<environment>",
    aliases: ["update", "modify"],
    api: "readEnvironment",
    options: {
      ...SHOW_SECRETS,
      ...FROM_FILE,
      ...commandLine({ editor: text("The command, instead of VISUAL or EDITOR") }),
    },
    exclusive: [
      ["file", "editor"],
      ["file", "showSecrets"],
    ],
    examples: ["shop/dev --show-secrets"],
  },
  "env encrypt": {
    summary: "Encrypt the secrets that a file has in plain. With --secrets-provider, put all under a new key",
    args: "<environment>",
    api: "encryptEnvironment",
    options: SECRETS_PROVIDER,
    examples: ["shop/dev"],
  },
  "env recipient": { summary: "Manage who can open an environment's file that is under age://", group: true },
  "env recipient ls": {
    summary: "List the environment's recipients",
    args: "<environment>",
    aliases: ["list"],
    api: "listEnvironmentRecipients",
    options: FORMAT,
    examples: ["shop/dev"],
  },
  "env recipient add": {
    summary: "Let the owners of these public keys open the environment",
    args: "<environment> <recipients..>",
    api: "addEnvironmentRecipients",
    examples: ["shop/dev age1..."],
  },
  "env recipient rm": {
    summary: "Remove recipients, and put the environment's secrets under a new key",
    args: "<environment> <recipients..>",
    aliases: ["remove", "delete"],
    api: "removeEnvironmentRecipients",
    examples: ["shop/dev age1..."],
  },
  "env diff": {
    summary: "Compare two environments, or two versions of one. The second is the latest by default",
    args: "<environment> [other]",
    options: commandLine({
      ...SHOW_SECRETS,
      path: text("Compare only this value"),
      format: text("Compare only the values, in this format", { short: "f", choices: FORMATS }),
    }),
    examples: ["shop/dev shop/prod", "shop/dev@3 @stable"],
  },
  "env clone": {
    summary: "Copy an environment, to where it is kept itself",
    args: "<environment> <copy>",
    api: "cloneEnvironment",
    options: {
      preserveHistory: toggle("On a server: copy its revisions"),
      preserveAccess: toggle("On a server: copy the roles on it"),
      preserveEnvironmentTags: toggle("On a server: copy its tags", { flag: "preserve-env-tags" }),
      preserveRevisionTags: toggle("On a server: copy the tags of its revisions", { flag: "preserve-rev-tags" }),
    },
    needs: { preserveRevisionTags: "preserveHistory" },
    examples: ["shop/dev shop/staging"],
  },
  "env open": {
    summary: "Call the providers, and print the values with their secrets",
    args: "<environment> [path]",
    api: "openEnvironment",
    options: { ...OPENING, ...commandLine({ format: text("The default is json", { short: "f", choices: FORMATS }) }) },
    examples: ["shop/dev --format shell"],
  },
  "env run": {
    summary: "Run a command with an environment's variables and files. Its secrets are masked in the output",
    args: "<environment> <command..>",
    api: "withEnvironment",
    options: {
      ...OPENING,
      ...commandLine({ interactive: toggle("Give the command the terminal, and mask nothing", { short: "i" }) }),
    },
    examples: ["shop/dev -- aws s3 ls"],
  },

  "env version": {
    summary: "Show one revision of an environment on a server",
    args: "<environment>",
    api: "listRevisions",
    examples: ["shop/dev@stable"],
  },
  "env version history": { ...LISTING, aliases: [], summary: "List the revisions, newest first", api: "listRevisions" },
  "env version rollback": {
    summary: "Save an earlier revision as the latest",
    args: "<environment>",
    api: "rollBackEnvironment",
    examples: ["shop/dev@3"],
  },
  "env version retract": {
    summary: "Erase a revision. Whatever names it gets another instead",
    args: "<environment>",
    api: "retractRevision",
    options: {
      replaceWith: text("That other version. The default is the one before"),
      reason: text("For the history"),
    },
    examples: ["shop/dev@3 --reason 'has a token in plain'"],
  },
  "env version tag": {
    summary: "Point a tag at a revision, which is the latest by default",
    args: "<environment> [version]",
    api: "tagRevision",
    examples: ["shop/dev@stable @3"],
  },
  "env version tag ls": { ...LISTING, summary: "List the tags of the revisions", api: "listRevisionTags" },
  "env version tag rm": {
    summary: "Remove the tag of a revision",
    args: "<environment>",
    aliases: REMOVING,
    api: "removeRevisionTag",
    examples: ["shop/dev@stable"],
  },
  "env tag": {
    summary: "Set a tag of an environment on a server",
    args: "<environment> <name> <value>",
    api: "setEnvironmentTag",
    examples: ["shop/dev team payments"],
  },
  "env tag get": {
    summary: "Print one tag",
    args: "<environment> <name>",
    api: "getEnvironmentTags",
    options: FORMAT,
    examples: ["shop/dev team"],
  },
  "env tag ls": { ...LISTING, summary: "List the tags", api: "getEnvironmentTags" },
  "env tag mv": {
    summary: "Rename a tag",
    args: "<environment> <name> <new-name>",
    aliases: ["move"],
    api: "renameEnvironmentTag",
    examples: ["shop/dev team owner"],
  },
  "env tag rm": {
    summary: "Remove a tag",
    args: "<environment> <name>",
    aliases: REMOVING,
    api: "setEnvironmentTag",
    examples: ["shop/dev owner"],
  },
} as const satisfies Record<string, Operation>;
