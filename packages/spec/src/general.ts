import { SIGN_ON, SIGN_ON_NEEDS } from "./access.js";
import { commandLine, list, count, type Operation, text, toggle } from "./option.js";
import { SERVER } from "./server.js";
import { FORMAT, JSON_FLAG } from "./shared.js";

const BACKEND = commandLine({
  local: toggle("The one in your home folder: file://~", { short: "l" }),
  cloudUrl: text("The URL, instead of the argument", { short: "c" }),
});

export const GENERAL = {
  login: {
    summary: "Choose where state is kept",
    args: "[url]",
    api: "logIn",
    options: {
      ...BACKEND,
      ...commandLine({ interactive: toggle("Choose among the earlier logins") }),
      defaultOrg: text("On a server, the organization of a stack whose name has none"),
      insecure: toggle("Accept any TLS certificate from the server"),
      credentialHelper: text("The program to ask for credentials, now and in later commands"),
      credentialHelperArgs: list("An argument for that program", { flag: "credential-helper-arg" }),
      ...SIGN_ON,
    },
    needs: { credentialHelperArgs: "credentialHelper", ...SIGN_ON_NEEDS },
    exclusive: [
      ["local", "cloudUrl", "interactive"],
      ["browser", "oidcToken", "credentialHelper"],
      ["oidcTeam", "oidcUser"],
    ],
    examples: [
      "file://./state",
      "s3://team-state",
      "postgres://user@db/state",
      "https://purlin.example.com --default-org acme",
    ],
  },
  logout: {
    summary: "Forget a login: the current one, unless another is named",
    args: "[url]",
    api: "logOut",
    options: { ...BACKEND, all: toggle("All of them") },
    exclusive: [["local", "cloudUrl", "all"]],
    examples: ["--all"],
  },
  whoami: {
    summary: "Print who you are to the backend",
    api: "whoAmI",
    options: {
      ...FORMAT,
      ...commandLine({ details: toggle("Name the backend too", { flag: "verbose", short: "v" }) }),
    },
    examples: ["--verbose"],
  },
  about: {
    summary: "Describe this machine, the backend, the stack and the program, as a bug report needs",
    api: "about",
    options: {
      ...FORMAT,
      stack: text("The stack to use instead of the selected one", { short: "s" }),
      transitive: toggle("List the dependencies of dependencies too", { short: "t" }),
    },
    examples: ["--json"],
  },
  doctor: {
    summary: "Check the runtime, the SDK, the plugins, the backend and the stack, and say what to do about each fault",
    api: "doctor",
    options: { ...JSON_FLAG, stack: text("The stack to use instead of the selected one", { short: "s" }) },
    examples: ["--stack prod"],
  },
  ...SERVER,
  "view-trace": {
    summary: "Show the file of --tracing as a page, with its critical path",
    args: "<file>",
    options: commandLine({
      port: count("The port on loopback. The default is 8008", { least: 0 }),
      out: text("Write the page to this file, instead of serving it"),
    }),
    exclusive: [["port", "out"]],
    examples: ["trace.json", "trace.json --out trace.html"],
  },
  "about env": { summary: "List the PULUMI_ and PURLIN_ variables that are set" },
  shim: {
    summary: "Put a link named pulumi into a folder, for tools that look for that command",
    args: "<folder>",
    examples: ["~/.local/bin"],
  },
  "gen-completion": {
    summary: "Print the completion script for bash, zsh or fish",
    args: "<shell>",
    aliases: ["completion"],
    examples: ["bash >> ~/.bashrc"],
  },
  "gen-markdown": {
    summary: "Write the reference of all commands, as cli.md, into a folder",
    args: "<folder>",
    examples: ["docs"],
  },
  "generate-cli-spec": { summary: "Print all commands and flags as JSON" },
  help: { summary: "Show the help of a command", args: "[command..]", examples: ["stack export"] },
  version: { summary: "Print the version" },
} as const satisfies Record<string, Operation>;
