import { commandLine, count, duration, list, type Operation, text, toggle } from "./option.js";
import { NEEDS_REMOTE, REMOTE } from "./remote.js";
import { CONFIG_FILE, FROZEN, JSON_FLAG, POLICY, SHOW_SECRETS, STACK, WAIT, YES } from "./shared.js";

const DISPLAY = commandLine({
  diff: toggle("Show the properties of new resources too, and those of each step of an update"),
  urns: toggle("Show URNs instead of types and names"),
  showConfig: toggle("Show the stack's config"),
  showSames: toggle("Show unchanged resources too"),
  showReads: toggle("Show resources that are only read"),
  showReplacementSteps: toggle("Show the create and the delete of a replacement"),
  showFullOutput: toggle("Show long values whole"),
  showPolicyExceptions: toggle("Show each exempted policy violation, and not only their number"),
  showPolicyRemediations: toggle("Show what each remediation changes"),
  suppressOutputs: toggle("Do not show the stack's outputs"),
  suppressProgress: toggle("Do not list the steps that are still running"),
  suppressPermalink: toggle("Do not show where the state is"),
});
const REPORTING = commandLine({
  ...JSON_FLAG,
  output: text("json prints one summary at the end", { choices: ["default", "json"] }),
  eventLog: text("Write each event as JSON to this file, or send it to tcp://host:port"),
});
const ENGINE = {
  ...STACK,
  ...CONFIG_FILE,
  ...FROZEN,
  overrideEnvs: list("ENV=REPLACEMENT: import another environment in the place of this one", { flag: "override-env" }),
  parallel: count("The most provider operations at once. 0 is the default for this machine", {
    least: 0,
    short: "p",
    variable: "PULUMI_PARALLEL",
  }),
  debug: toggle("Report the debug messages of programs and providers", { short: "d" }),
  skipPluginPreInstall: toggle("Download each provider only when it is first needed"),
};
const HISTORY = {
  message: text("A note for the stack's history", { short: "m" }),
  execKind: text("For the history: what started this, such as auto.inline"),
  execAgent: text("For the history: the tool that started this"),
};
const RUNNING = { ...ENGINE, ...HISTORY, ...SHOW_SECRETS, ...REPORTING, ...DISPLAY };
const CHANGING = {
  ...YES,
  ...WAIT,
  ...commandLine({ skipPreview: toggle("Do not preview first", { short: "f" }) }),
  previewOnly: toggle("Change nothing, and take no lock"),
};
const CONFIG = commandLine({
  config: list("Save KEY=VALUE to the stack's config first", { short: "c" }),
  configPath: toggle("The keys of --config go on into a map or a list"),
});
const PROGRAM = {
  runProgram: toggle("Run the program in a refresh or a destroy too, for its hooks and provider config", {
    variable: "PULUMI_RUN_PROGRAM",
  }),
  client: text("The address of a language host that is running already"),
  skipConfigValidation: toggle("Do not hold the config against what the project declares"),
};
const TARGETS = {
  targets: list("Only this resource: a URN, which may have * and ** in it", { flag: "target", short: "t" }),
  targetDependents: toggle("Also what depends on the targets"),
  excludes: list("Not this resource: a URN, which may have * and ** in it", { flag: "exclude", short: "x" }),
  excludeDependents: toggle("Nor what depends on the excluded ones"),
};
const REFRESH = { refresh: toggle("Refresh the state first", { short: "r" }) };
const EXPECTING = { expectNoChanges: toggle("Fail, with the exit code 7, if anything changes") };
const CONTINUING = {
  continueOnError: toggle("Go on with what does not depend on a failed resource", {
    variable: "PULUMI_CONTINUE_ON_ERROR",
  }),
};
const UNPROTECTING = { ignoreProtect: toggle("Delete and replace protected resources too") };
const UPDATING = {
  ...RUNNING,
  ...CONFIG,
  ...TARGETS,
  ...PROGRAM,
  ...REFRESH,
  ...EXPECTING,
  ...POLICY,
  ...UNPROTECTING,
  replaces: list("Replace this resource: a URN, which may have * and ** in it", { flag: "replace" }),
  targetReplaces: list("Both --target and --replace", { flag: "target-replace" }),
  attachDebugger: list("Wait for a debugger. After = comes all, program, plugins or plugin:NAME", { bare: "all" }),
};

const SELECTION = {
  filters: list("Only these stacks, as in db, ./apps/**, tag=team=web, !db, db... or ...db", { flag: "filter" }),
  changedSince: text("Only the stacks that have changed since this git reference, and those that depend on them"),
  parallelStacks: count("The most stacks that run at once. The default is the number of processors, and at least 4"),
};
const ALL = commandLine({
  all: toggle("Take the stack of --stack in every project at or below this folder"),
  ...SELECTION,
});
const needs = { filters: "all", changedSince: "all", parallelStacks: "all" };
/** These name one stack's resources, files or process. */
const notWithAll = (...more: readonly string[]): string[][] =>
  ["targets", "targetDependents", "excludes", "excludeDependents", "configFile", "overrideEnvs", "client", ...more].map(
    (name) => ["all", name],
  );
const OF_ONE_RUN = ["config", "configPath", "eventLog"];
const OF_ONE_UPDATE = [...OF_ONE_RUN, "targetReplaces", "attachDebugger"];

/** For an operation that has a preview of its own, as `preview` is that of `up`. */
const PLANNING = commandLine({
  savePlan: text("With --preview-only, write a plan for --plan to this file"),
  plan: text("Refuse to run if the state has changed since this plan, and refuse any step that is not in it"),
});
const REMOTE_EXAMPLE = "--remote https://git.example.com/infra.git --remote-git-branch main";

const exclusive = [
  ["skipPreview", "previewOnly"],
  ["json", "output"],
];

export const DEPLOYING = {
  up: {
    summary: "Create or update the stack's resources",
    args: "[url]",
    aliases: ["update"],
    api: "up",
    options: {
      ...UPDATING,
      ...ALL,
      ...CHANGING,
      ...CONTINUING,
      ...commandLine({ plan: text("Refuse any step that is not in this plan") }),
      strict: toggle("Preview first, and refuse any step that the preview did not have"),
      ...REMOTE,
    },
    exclusive: [...exclusive, ["strict", "skipPreview"], ["strict", "plan"], ...notWithAll(...OF_ONE_UPDATE)],
    needs: { ...needs, ...NEEDS_REMOTE },
    examples: [
      "--yes",
      "--all --stack dev",
      "--target '**::web' --target-dependents",
      "--policy-pack ../policies",
      REMOTE_EXAMPLE,
    ],
  },
  preview: {
    summary: "Show what `up` would do",
    args: "[url]",
    aliases: ["pre"],
    api: "preview",
    options: {
      ...UPDATING,
      ...ALL,
      ...commandLine({
        output: text("json prints one summary at the end, and markdown a comment for a pull request", {
          choices: ["default", "json", "markdown"],
        }),
        savePlan: text("Write a plan for `up --plan` to this file"),
        importFile: text("List what would be created in this file, for `import --file`"),
        comment: text("Post the preview on this CI job's pull request, or on the one whose URL follows a =", {
          bare: "job",
        }),
      }),
      ...REMOTE,
    },
    exclusive: [...exclusive, ["comment", "showSecrets"], ...notWithAll(...OF_ONE_UPDATE, "importFile")],
    needs: { ...needs, ...NEEDS_REMOTE },
    examples: ["--diff", "--all --stack dev --changed-since main --comment", "--save-plan plan.json"],
  },
  destroy: {
    summary: "Delete the stack's resources",
    args: "[url]",
    aliases: ["down", "dn"],
    api: "destroy",
    options: {
      ...RUNNING,
      ...CHANGING,
      ...CONFIG,
      ...TARGETS,
      ...PROGRAM,
      ...REFRESH,
      ...CONTINUING,
      ...UNPROTECTING,
      ...ALL,
      excludeProtected: toggle("Leave protected resources, and what they need"),
      remove: toggle("Then remove the stack and its config file"),
      ...PLANNING,
      ...REMOTE,
    },
    exclusive: [
      ...exclusive,
      ["excludeProtected", "ignoreProtect"],
      ["remove", "previewOnly"],
      ["plan", "savePlan"],
      ...notWithAll(...OF_ONE_RUN, "plan", "savePlan"),
    ],
    needs: { ...needs, ...NEEDS_REMOTE, savePlan: "previewOnly" },
    examples: ["--yes --remove"],
  },
  refresh: {
    summary: "Read every object again, and correct the state",
    args: "[id-or-url..]",
    api: "refresh",
    options: {
      ...RUNNING,
      ...CHANGING,
      ...CONFIG,
      ...TARGETS,
      ...PROGRAM,
      ...EXPECTING,
      ...ALL,
      ...commandLine({
        importPendingCreates: list("Adopt the object of a create that was cut off: its URN, then its ID"),
        clearPendingCreates: toggle("Forget the creates that were cut off"),
        skipPendingCreates: toggle("Leave the creates that were cut off on record, without asking"),
      }),
      ...PLANNING,
      ...REMOTE,
    },
    exclusive: [
      ...exclusive,
      ["clearPendingCreates", "skipPendingCreates"],
      ["clearPendingCreates", "previewOnly"],
      ["importPendingCreates", "previewOnly"],
      ...notWithAll(...OF_ONE_RUN, "importPendingCreates", "clearPendingCreates", "plan", "savePlan"),
      ["plan", "savePlan"],
    ],
    needs: { ...needs, ...NEEDS_REMOTE, savePlan: "previewOnly" },
    examples: ["--yes", "--import-pending-creates 'urn:pulumi:…::web' i-0123"],
  },
  drift: {
    summary: "Report what has changed outside Purlin. Writes nothing, and exits with 7 if anything has",
    api: "detectDrift",
    options: {
      ...ENGINE,
      ...JSON_FLAG,
      ...TARGETS,
      ...PROGRAM,
      ...ALL,
      ignore: list("A property path that may drift, such as tags.* or rules[*].id"),
    },
    exclusive: notWithAll(),
    needs,
    examples: ["--json --ignore 'tags.*'"],
  },
  graph: {
    summary: "Show how the stacks of all projects at or below this folder depend on each other",
    api: "getStackGraph",
    options: {
      ...STACK,
      ...SELECTION,
      runProgram: toggle("Preview each stack, to find the references that its state does not have yet"),
      ...JSON_FLAG,
      ...commandLine({ output: text("The format to print", { choices: ["default", "json", "mermaid"] }) }),
    },
    exclusive: [["json", "output"]],
    needs: { parallelStacks: "runProgram" },
    examples: ["--stack dev --output mermaid", "--stack dev --filter '...net'"],
  },
  refactor: {
    summary: "Rename and move resources in the state, to where the program has them now. No object is touched",
    api: "refactor",
    options: {
      ...STACK,
      ...FROZEN,
      ...YES,
      ...WAIT,
      ...JSON_FLAG,
      ...ALL,
      previewOnly: toggle("Only list what would move"),
      ...commandLine({ mapping: text("A YAML file of old URNs, each with its new one, or with null if it has none") }),
    },
    needs,
    examples: ["--preview-only", "--all --stack dev --mapping moves.yaml"],
  },
  import: {
    summary: "Adopt objects that exist already: one by its type, a name and its ID, or all that a file lists",
    args: "[argument..]",
    api: "importResources",
    options: {
      ...RUNNING,
      ...CHANGING,
      runProgram: toggle(
        "Run the program, and give each object the parent, provider and options of the resource with its type and name. It is the default with --from terraform",
      ),
      ...commandLine({
        skipPreview: toggle("Do not preview first"),
        file: text("A JSON file that lists the objects", { short: "f" }),
        from: text("terraform, or another converter's name. It gets the arguments, and lists the objects"),
        parent: text("The URN of the parent"),
        provider: text("The URN of the provider"),
        properties: list("An input to keep. Without this, all are kept"),
        protect: toggle("Protect what is imported, which is the default. Write --protect=false not to"),
        generateCode: toggle(
          "Print the code that declares them, which is the default. Write --generate-code=false not to",
        ),
        out: text("Write the code to this file instead", { short: "o" }),
      }),
    },
    exclusive: [
      ...exclusive,
      ["file", "from"],
      ...["file", "from"].flatMap((source) => ["parent", "provider", "properties"].map((flag) => [source, flag])),
    ],
    examples: ["machine:index:File hosts /etc/hosts", "--file resources.json", "--from terraform terraform.tfstate"],
  },
  watch: {
    summary: "Update the stack whenever one of the project's files changes",
    api: "watch",
    options: {
      ...ENGINE,
      ...HISTORY,
      ...DISPLAY,
      ...CONFIG,
      ...REFRESH,
      ...POLICY,
      paths: list("Watch this file or folder instead of the project's", { flag: "path" }),
    },
    examples: ["--path src"],
  },
  "policy analyze": {
    summary: "Check a stack's state against policy packs, without its program or providers",
    api: "analyze",
    options: {
      ...STACK,
      ...JSON_FLAG,
      diff: DISPLAY.diff,
      ...POLICY,
      policyPacks: { ...POLICY.policyPacks, required: true },
      ...commandLine({ file: text("An export to read instead of a stack") }),
    },
    exclusive: [
      ["stack", "file"],
      ["json", "diff"],
    ],
    examples: ["--policy-pack ../policies"],
  },
  "replay-events": {
    summary: "Show a run again, from the file of its --event-log",
    args: "<kind> <file>",
    options: {
      ...DISPLAY,
      ...JSON_FLAG,
      ...commandLine({
        preview: toggle("The events are of a preview, although they do not say so", { short: "p" }),
        debug: toggle("Show debug messages", { short: "d" }),
        delay: duration("Wait this long before the first event"),
        period: duration("Wait this long between events"),
      }),
    },
    examples: ["update events.jsonl --period 100ms"],
  },
  events: { summary: "Work with the events of a run", group: true },
  "events filter": {
    summary: "Copy events from stdin to stdout",
    options: commandLine({ changesOnly: toggle("Leave out unchanged resources and unchanged inputs") }),
    examples: ["--changes-only < events.jsonl"],
  },
} as const satisfies Record<string, Operation>;
