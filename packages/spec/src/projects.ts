import { commandLine, count, list, type Operation, text, toggle } from "./option.js";
import { FORMAT, FROZEN, GENERATING, SECRETS_PROVIDER, YES } from "./shared.js";

const NEW = {
  summary: "Start a project from a template: typescript, javascript, python, go, a folder or a git URL",
  args: "[template]",
  aliases: ["create", "setup"],
  api: "createProject",
  options: {
    ...GENERATING,
    ...SECRETS_PROVIDER,
    ...YES,
    name: text("The project's name", { short: "n" }),
    description: text("The project's description", { short: "d" }),
    stack: text("The name of its first stack", { short: "s" }),
    config: list("KEY=VALUE for that stack's config", { short: "c" }),
    configPath: toggle("The keys of --config go on into a map or a list"),
    ...commandLine({
      listTemplates: toggle("List the built-in templates", { short: "l" }),
      templateMode: toggle("Start from a template, which is the only mode", { short: "t" }),
    }),
  },
  exclusive: [
    ["generateOnly", "stack"],
    ["generateOnly", "config"],
    ["generateOnly", "secretsProvider"],
  ],
  examples: [
    "typescript",
    "python --yes --runtime-options toolchain=uv",
    "https://example.com/team/templates.git/service",
  ],
} as const;
const INSTALLING = {
  reinstall: toggle("Even plugins that are installed"),
  parallel: count("The most downloads at once. 0 is no limit", { least: 0 }),
};
const PLATFORMS = { platforms: list("Only this platform, such as linux-amd64", { flag: "platform" }) };
const PLUGIN_KINDS = ["resource", "language", "analyzer", "converter", "tool"] as const;

export const PROJECTS = {
  new: NEW,
  project: { summary: "Start and list projects", group: true },
  "project new": NEW,
  "project ls": {
    summary: "List the projects that have stacks in the backend",
    aliases: ["list"],
    api: "listProjects",
    options: { ...FORMAT, organization: text("Only those of this organization", { short: "o" }) },
    examples: ["--json"],
  },
  install: {
    summary: "Install the dependencies and the plugins of the project, policy pack or plugin here",
    api: "install",
    options: {
      ...INSTALLING,
      ...FROZEN,
      noDependencies: toggle("Only the plugins"),
      noPlugins: toggle("Only the dependencies"),
      useLanguageVersionTools: toggle("Install the Node or Python that the project names, with fnm or pyenv"),
    },
    examples: ["--frozen"],
  },
  convert: {
    summary: "Write the program in this folder as a project in another language",
    args: "[argument..]",
    api: "convert",
    options: {
      from: text("pcl, terraform, or another converter's name. The converter gets the arguments"),
      mappings: list("A file that the converter gets in place of the mapping of the provider that it is named after"),
      language: text("typescript, python, go, pcl, or another host's name"),
      out: text("The folder for the project, which is new or empty"),
      name: text("The project's name. The default is that of the project or the folder here"),
      generateOnly: toggle("Do not install the dependencies"),
      strict: toggle(
        "Refuse a resource that lacks a required input, which is the default. Write --strict=false not to",
      ),
    },
    examples: [
      "--from pcl --language typescript --out app",
      "--from terraform --language python --out ../app -- --var-file prod.tfvars",
    ],
  },
  plugin: { summary: "Manage plugins", group: true },
  "plugin install": {
    summary: "Install a plugin, or all that the project needs",
    args: "[kind] [name] [version]",
    api: "installPlugin",
    options: {
      ...INSTALLING,
      server: text("Where from: https://, github://, gitlab://, git:// or npm:"),
      file: text("An archive, a folder or an executable to install instead of a download", { short: "f" }),
      checksum: text("The SHA-256 that the archive has to have"),
      exact: toggle("That very version, which is the default. With --exact=false, a newer one in the cache will do"),
    },
    exclusive: [["server", "file"]],
    examples: ["resource aws 7.0.0", "resource acme 1.2.0 --server github://api.github.com/acme"],
  },
  "plugin ls": {
    summary: "List the installed plugins",
    aliases: ["list"],
    api: "listPlugins",
    options: { ...FORMAT, project: toggle("List those that the project needs", { short: "p" }) },
    examples: ["--project --json"],
  },
  "plugin rm": {
    summary: "Remove plugins from the cache",
    args: "[kind] [name] [versions]",
    aliases: ["remove", "delete"],
    api: "removePlugins",
    options: { ...YES, all: toggle("All of them", { short: "a" }) },
    examples: ["resource aws '<7.0.0' --yes"],
  },
  "plugin run": {
    summary: "Run a plugin as a command, by its name or its path",
    args: "<plugin> [argument..]",
    api: "runPlugin",
    options: { kind: text("The plugin's kind. The default is tool", { choices: PLUGIN_KINDS }) },
    examples: ["lint@1.0.0 -- --fix"],
  },
  "plugin lock": {
    summary: "Pin the project's plugins in purlin-lock.json, with a checksum for each platform",
    api: "lockPlugins",
    options: PLATFORMS,
    examples: ["--platform linux-amd64 --platform darwin-arm64"],
  },
  "plugin mirror": {
    summary: "Download the plugins of purlin-lock.json into a folder, for PURLIN_PLUGIN_MIRROR",
    args: "<folder>",
    api: "mirrorPlugins",
    options: PLATFORMS,
    examples: ["/srv/plugins"],
  },
  policy: { summary: "Start and run policy packs", group: true },
  "policy new": {
    summary: "Start a policy pack from a template: typescript, python, a folder or a git URL",
    args: "[template]",
    aliases: ["create", "setup"],
    api: "createPolicyPack",
    options: GENERATING,
    examples: ["typescript --dir policies"],
  },
} as const satisfies Record<string, Operation>;
