// Managed runs, which Pulumi calls deployments, with their settings and schedules, and the runners that do them.
import { commandLine, count, duration, list, type Operation, text, toggle } from "./option.js";
import { GIT_AUTH, RUN_REQUEST } from "./remote.js";
import { OUTPUT, STACK, YES } from "./shared.js";

const SHOWING = { ...STACK, ...OUTPUT };
const PAGING = commandLine({
  count: count("How many to list. The default is 10", { least: 0 }),
  all: toggle("List them all"),
});
const DECIDING = {
  ...SHOWING,
  ...commandLine({ comment: text("A note that is kept with the decision", { short: "m" }) }),
};
const SCHEDULE = commandLine({
  cron: text("When it repeats: five fields of cron, in UTC"),
  once: text("The one time that it runs, such as 2030-12-31T23:59:00Z"),
  operation: text("What a raw schedule does", { choices: ["update", "preview", "refresh", "destroy"] }),
  autoRemediate: toggle("A drift schedule also undoes the drift that it finds"),
  deleteAfterDestroy: toggle("A ttl schedule also removes the stack"),
});
const ORGANIZATION = commandLine({ org: text("The organization. The default is your default one") });

export const RUNS = {
  deployment: { summary: "Work with the runs that a server manages", group: true },
  "deployment run": {
    summary: "Queue a run: update, preview, destroy, refresh, detect-drift or remediate-drift",
    args: "<operation> [url]",
    options: {
      ...STACK,
      ...RUN_REQUEST,
      ...commandLine({
        inheritSettings: toggle("Start from the stack's deployment settings, which is the default"),
        suppressStreamLogs: toggle("Only queue it, which is the default. Write --suppress-stream-logs=false to wait"),
        suppressPermalink: toggle("Do not show the run's page"),
      }),
    },
    examples: ["update", "preview https://git.example.com/infra.git --git-branch main --suppress-stream-logs=false"],
  },
  "deployment list": {
    summary: "List the stack's runs, newest first",
    aliases: ["ls"],
    options: {
      ...SHOWING,
      ...PAGING,
      ...commandLine({ sort: text("The field to sort by"), asc: toggle("List in ascending order") }),
    },
    exclusive: [["count", "all"]],
    examples: ["--all --output json"],
  },
  "deployment get": { summary: "Show a run, by its number or ID", args: "<run>", options: SHOWING, examples: ["12"] },
  "deployment log": {
    summary: "Print a run's log",
    args: "<run>",
    options: {
      ...SHOWING,
      ...commandLine({
        job: count("Only this job, from 0. A run that needs approval has two", { least: 0 }),
        step: count("Only this step of that job, from 0", { least: 0 }),
        offset: count("Skip this many lines", { least: 0 }),
        count: count("The most lines to print", { least: 0 }),
        all: toggle("Print all that there is so far, which is the default without --count"),
        follow: toggle("Wait for the run's end, and fail if it does", { short: "f" }),
      }),
    },
    exclusive: [["count", "all"], ...["output", "job", "step", "offset", "count"].map((name) => ["follow", name])],
    examples: ["12 --follow"],
  },
  "deployment cancel": {
    summary: "Cancel a run. The steps in flight end first",
    args: "<run>",
    options: { ...SHOWING, ...YES, ...commandLine({ force: toggle("End it now, without waiting for its runner") }) },
    examples: ["12 --yes"],
  },
  "deployment approve": {
    summary: "Let a run that awaits approval apply its plan",
    args: "<run>",
    options: DECIDING,
    examples: ["12 --comment 'As reviewed'"],
  },
  "deployment reject": {
    summary: "End a run that awaits approval",
    args: "<run>",
    options: DECIDING,
    examples: ["12"],
  },
  "deployment pause": { summary: "Start no further run of the stack. New ones are still queued", options: STACK },
  "deployment resume": { summary: "Start the stack's runs again", options: STACK },

  "deployment approval": { summary: "Have someone else approve each change to a stack", group: true },
  "deployment approval get": { summary: "Show whether the stack requires approval", options: SHOWING },
  "deployment approval require": {
    summary: "Let only approved runs change the stack",
    options: {
      ...SHOWING,
      ...commandLine({
        role: text("The role that an approver needs. The default is admin", { choices: ["write", "admin"] }),
      }),
    },
    examples: ["--stack prod --role write"],
  },
  "deployment approval drop": { summary: "Let the stack change without approval again", options: SHOWING },

  "deployment settings": { summary: "Keep a stack's repository, variables and commands on the server", group: true },
  "deployment settings get": { summary: "Show the settings, without the values of variables", options: SHOWING },
  "deployment settings edit": {
    summary: "Set what is given, and keep the rest. An empty value removes a setting",
    aliases: ["update", "modify"],
    options: {
      ...SHOWING,
      ...GIT_AUTH,
      ...commandLine({
        gitUrl: text("The repository's URL"),
        branch: text("The branch to deploy"),
        commit: text("The commit to deploy"),
        folder: text("The project's folder in the repository"),
        gitAuthClear: toggle("Remove the repository's credentials"),
        runnerPool: text("The runner pool, by its name or ID"),
        executorImage: RUN_REQUEST.executorImage,
        preRunCommand: list("A shell command to run before the dependencies are installed. These replace all others"),
        env: RUN_REQUEST.env,
        secretEnv: RUN_REQUEST.envSecret,
        removeEnv: list("The names of variables to remove, with commas between them"),
        skipInstallDeps: RUN_REQUEST.skipInstallDependencies,
        skipIntermediateDeployments: toggle("Of the runs that are queued, do only the newest"),
        shell: text("The shell for pre-run commands. The default is sh"),
        deleteAfterDestroy: toggle("Remove the stack when a run has destroyed it"),
      }),
    },
    exclusive: [["branch", "commit"], ...Object.keys(GIT_AUTH).map((name) => ["gitAuthClear", name])],
    examples: ["--git-url https://git.example.com/infra.git --branch main --folder web", "--secret-env API_KEY=abc123"],
  },
  "deployment settings destroy": {
    summary: "Remove all the settings",
    aliases: ["down", "dn", "clear"],
    options: { ...STACK, ...YES },
  },

  "stack schedule": { summary: "Have the server start runs at set times", group: true },
  "stack schedule new": {
    summary: "Add a schedule: raw for an operation, drift to look for drift, or ttl to destroy the stack",
    aliases: ["create", "setup"],
    options: {
      ...SHOWING,
      ...YES,
      ...commandLine({ kind: text("The kind of schedule", { choices: ["raw", "drift", "ttl"] }) }),
      ...SCHEDULE,
    },
    exclusive: [["cron", "once"]],
    examples: ["--kind drift --cron '0 */4 * * *' --auto-remediate", "--kind ttl --once 2030-12-31T23:59:00Z"],
  },
  "stack schedule list": {
    summary: "List the stack's schedules",
    aliases: ["ls"],
    options: { ...SHOWING, ...commandLine({ count: count("The most to list", { least: 0 }) }) },
  },
  "stack schedule get": { summary: "Show a schedule", args: "<id>", options: SHOWING, examples: ["ID"] },
  "stack schedule edit": {
    summary: "Change a schedule",
    args: "<id>",
    aliases: ["update", "modify"],
    options: { ...SHOWING, ...SCHEDULE },
    exclusive: [["cron", "once"]],
    examples: ["ID --cron '0 6 * * 1'"],
  },
  "stack schedule pause": { summary: "Let a schedule start no run", args: "<id>", options: STACK, examples: ["ID"] },
  "stack schedule resume": {
    summary: "Let a schedule start runs again",
    args: "<id>",
    options: STACK,
    examples: ["ID"],
  },
  "stack schedule remove": {
    summary: "Remove a schedule",
    args: "<id>",
    aliases: ["rm", "delete"],
    options: { ...STACK, ...YES },
    examples: ["ID --yes"],
  },

  "stack drift": { summary: "Show the drift that the server's runs have found", group: true },
  "stack drift status": { summary: "Show whether the stack has drifted", options: SHOWING },
  "stack drift list": {
    summary: "List the runs that looked for drift, newest first",
    aliases: ["ls"],
    options: { ...SHOWING, ...PAGING },
    exclusive: [["count", "all"]],
  },

  runner: {
    summary: "Take runs from a server and do them, with the pool's token from --token-file or PURLIN_RUNNER_TOKEN",
    options: commandLine({
      servers: list(
        "The server's URL, or that of each of its instances. The default is the one that you are logged in to",
        {
          flag: "server",
          variable: "PURLIN_RUNNER_SERVER",
        },
      ),
      tokenFile: text("A file with the pool's token"),
      name: text("The name that its runs show. The default is the machine's"),
      concurrency: count("The most runs at once. The default is 2, or 20 with --kubernetes"),
      dir: text("Where runs and their downloads are kept. The default is runner in PULUMI_HOME"),
      passEnv: list("A variable of the runner's that each run gets too. The name may end with *"),
      allowFileUrls: toggle("Let runs clone repositories from the disk that they run on"),
      stopSeconds: duration("How long a cancelled run's steps may take to end. The default is 5m", {
        flag: "stop-timeout",
      }),
      leaseSeconds: duration("How long the server waits for a silent run, from 5s to 15m. The default is 1m", {
        flag: "lease",
      }),
      pollSeconds: duration("How often to ask for a run when there is none. The default is 1s", {
        flag: "poll-interval",
      }),
      kubernetes: toggle("Do each run in a Kubernetes Job"),
      image: text("The Jobs' image, which has purlin, git and the programs' toolchains"),
      namespace: text("The Jobs' namespace. The default is that of the kubeconfig or the runner's Pod"),
      podTemplate: text("A Pod's manifest for the Jobs to start from"),
      startSeconds: duration("How long a Pod may take to start. The default is 10m", { flag: "start-timeout" }),
    }),
    exclusive: [
      ["kubernetes", "dir"],
      ["kubernetes", "passEnv"],
    ],
    needs: { image: "kubernetes", namespace: "kubernetes", podTemplate: "kubernetes", startSeconds: "kubernetes" },
    examples: ["--token-file pool.token --pass-env 'AWS_*'", "--kubernetes --image registry.example.com/purlin:1"],
  },
  "runner exec": { summary: "Do the one run of a Kubernetes Job. The Job's Pod runs this" },
  "runner pool": { summary: "Manage the pools that runners take their runs from", group: true },
  "runner pool add": {
    summary: "Add a pool, and print its token. An organization's first pool is its default",
    args: "<name>",
    options: { ...ORGANIZATION, ...commandLine({ description: text("What the pool is for") }) },
    examples: ["default > pool.token"],
  },
  "runner pool ls": { summary: "List the pools", aliases: ["list"], options: { ...ORGANIZATION, ...OUTPUT } },
  "runner pool default": {
    summary: "Make a pool the one for runs that name none",
    args: "<name>",
    options: ORGANIZATION,
    examples: ["large"],
  },
  "runner pool token": {
    summary: "Replace a pool's token, and print the new one. Runners that have the old one stop",
    args: "<name>",
    options: ORGANIZATION,
    examples: ["default > pool.token"],
  },
  "runner pool rm": {
    summary: "Remove a pool",
    args: "<name>",
    aliases: ["remove"],
    options: { ...ORGANIZATION, ...commandLine({ force: toggle("Remove it although it is in use") }) },
    examples: ["large"],
  },
} as const satisfies Record<string, Operation>;
