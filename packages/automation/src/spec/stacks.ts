import { commandLine, count, type Operation, text, toggle } from "./option.js";
import {
  CONFIG_FILE,
  EDITING,
  FORMAT,
  JSON_FLAG,
  OUTPUT,
  SECRETS_PROVIDER,
  SHOW_SECRETS,
  STACK,
  WAIT,
  YES,
} from "./shared.js";

const SHOWING = {
  ...{ ...STACK, ...OUTPUT, ...SHOW_SECRETS },
  ...commandLine({
    showUrns: toggle("Show URNs", { short: "u" }),
    showIds: toggle("Show IDs", { short: "i" }),
    showName: toggle("Print only the stack's name"),
  }),
};

export const STACKS = {
  stack: {
    summary: "Show the stack's resources and outputs, or manage stacks",
    api: "inspectStack",
    options: SHOWING,
    examples: ["--show-urns"],
  },
  "stack get": {
    summary: "Show the stack's resources and outputs",
    api: "inspectStack",
    options: SHOWING,
    examples: ["--output json"],
  },
  "stack init": {
    summary: "Create a stack, and select it",
    args: "[name]",
    aliases: ["new", "create", "setup"],
    api: "createStack",
    options: {
      ...{ ...STACK, ...YES, ...SECRETS_PROVIDER, ...commandLine({ noSelect: toggle("Do not select it") }) },
      copyConfigFrom: text("The stack whose config it starts with"),
    },
    examples: ["dev", "prod --copy-config-from dev"],
  },
  "stack select": {
    summary: "Choose the stack that other commands use",
    args: "[name]",
    api: "selectStack",
    options: {
      ...STACK,
      ...commandLine({ ...SECRETS_PROVIDER, create: toggle("Create it if it does not exist", { short: "c" }) }),
    },
    needs: { secretsProvider: "create" },
    examples: ["--create dev"],
  },
  "stack unselect": { summary: "Select no stack", api: "selectStack" },
  "stack ls": {
    summary: "List the project's stacks",
    aliases: ["list"],
    api: "listStacks",
    options: {
      ...FORMAT,
      all: toggle("Those of all projects", { short: "a" }),
      organization: text("Only those of this organization", { short: "o" }),
      project: text("Those of this project", { short: "p" }),
      tag: text("Only those with this tag: NAME or NAME=VALUE", { short: "t" }),
    },
    examples: ["--all --tag team=web"],
  },
  "stack rm": {
    summary: "Remove a stack, its history and its config file",
    args: "[name]",
    aliases: ["remove", "delete"],
    api: "removeStack",
    options: {
      ...{ ...STACK, ...YES },
      force: toggle("Even if it has resources", { short: "f" }),
      preserveConfig: toggle("Keep the config file"),
      removeBackups: toggle("Remove its backups too"),
    },
    examples: ["dev --yes"],
  },
  "stack output": {
    summary: "Print the stack's outputs, or one of them",
    args: "[name]",
    api: "getOutputs",
    options: {
      ...STACK,
      ...JSON_FLAG,
      ...SHOW_SECRETS,
      ...commandLine({ shell: toggle("Print assignments for a shell") }),
    },
    exclusive: [["json", "shell"]],
    examples: ["url", "--shell --show-secrets"],
  },
  "stack tag": { summary: "Manage the stack's tags", group: true },
  "stack tag ls": {
    summary: "List the stack's tags",
    aliases: ["list"],
    api: "getTags",
    options: { ...STACK, ...FORMAT },
    examples: ["--json"],
  },
  "stack tag get": { summary: "Print one tag", args: "<name>", api: "getTags", options: STACK, examples: ["team"] },
  "stack tag set": {
    summary: "Set one tag",
    args: "<name> <value>",
    api: "setTags",
    options: STACK,
    examples: ["team web"],
  },
  "stack tag rm": {
    summary: "Remove one tag",
    args: "<name>",
    aliases: ["remove", "delete"],
    api: "setTags",
    options: STACK,
    examples: ["team"],
  },
  "stack graph": {
    summary: "Write the stack's resources as a graph in the DOT language",
    args: "<file>",
    api: "drawGraph",
    options: {
      ...STACK,
      ignoreParentEdges: toggle("Leave out the edges to parents"),
      ignoreDependencyEdges: toggle("Leave out the edges of dependencies"),
      parentEdgeColor: text("The colour of the edges to parents"),
      dependencyEdgeColor: text("The colour of the edges of dependencies"),
      shortNodeName: toggle("Label each node with its name, and not its URN"),
      dotFragment: text("DOT to put at the top of the graph"),
    },
    examples: ["stack.dot --short-node-name"],
  },
  "stack export": {
    summary: "Print the stack's state as JSON",
    api: "exportState",
    options: {
      ...{ ...STACK, ...SHOW_SECRETS, ...commandLine({ file: text("Write to this file") }) },
      version: count("The state after this update of the history"),
    },
    examples: ["--file state.json"],
  },
  "stack import": {
    summary: "Replace the stack's state with an export",
    api: "importState",
    options: {
      ...{ ...STACK, ...WAIT, ...commandLine({ file: text("Read this file instead of stdin") }) },
      force: toggle("Take state that is invalid or another stack's, and replace state that cannot be read", {
        short: "f",
      }),
    },
    examples: ["--file state.json"],
  },
  "stack rename": {
    summary: "Rename the stack, and the URNs in it",
    args: "<new-name>",
    api: "renameStack",
    options: STACK,
    examples: ["prod"],
  },
  "stack change-secrets-provider": {
    summary:
      "Put the stack's secrets under a new key: passphrase, the URL of one in a key manager, or default for a server's own",
    args: "<provider>",
    api: "changeSecretsProvider",
    options: { ...STACK, ...CONFIG_FILE },
    examples: ["'awskms://alias/state?region=eu-west-1'"],
  },
  "stack migrate": {
    summary: "Copy a stack from another backend into the current one",
    args: "<url> [name]",
    api: "migrateStack",
    options: {
      ...{ ...YES, ...SECRETS_PROVIDER },
      target: text("The name of the copy"),
      force: toggle("Even if its state is invalid", { short: "f" }),
    },
    examples: ["file://~ dev"],
  },
  "stack history": {
    summary: "List the stack's updates, newest first",
    aliases: ["hist"],
    api: "listHistory",
    options: {
      ...{
        ...STACK,
        ...FORMAT,
        ...SHOW_SECRETS,
        ...commandLine({ fullDates: toggle("Show when, and not how long ago") }),
      },
      pageSize: count("How many to list: 10, or 0 for all", { least: 0 }),
      page: count("Which page to list"),
    },
    examples: ["--json --page-size 1"],
  },
  "stack diff": {
    summary: "Compare the state after two updates, or after one with the current state",
    args: "<from> [to]",
    api: "diffVersions",
    options: { ...STACK, ...JSON_FLAG },
    examples: ["3 5"],
  },
  "stack restore": {
    summary: "Bring back the state after an earlier update. Objects stay as they are",
    args: "<version>",
    api: "restoreVersion",
    options: EDITING,
    examples: ["3"],
  },
  "stack replay": {
    summary: "List the steps of an update, or print the state after one of them",
    args: "<version>",
    api: "replayUpdate",
    options: {
      ...{ ...STACK, ...JSON_FLAG },
      ...commandLine({
        step: count("Print the state after this step, as an export. 0 is the state before the first", { least: 0 }),
      }),
    },
    examples: ["3 --step 12"],
  },
  "stack prune": {
    summary: "Delete the older part of the stack's history, with its backups",
    api: "pruneHistory",
    options: {
      ...STACK,
      ...YES,
      ...commandLine({ keep: count("How many updates to keep", { least: 0, required: true }) }),
    },
    examples: ["--keep 20"],
  },
  cancel: {
    summary: "Take the stack's lock away from whoever has it",
    args: "[stack]",
    api: "cancel",
    options: { ...STACK, ...YES },
    examples: ["dev --yes"],
  },
} as const satisfies Record<string, Operation>;
