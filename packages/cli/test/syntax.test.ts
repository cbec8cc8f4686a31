import { readFileSync } from "node:fs";
import * as automation from "@purlin/automation";
import { OPERATIONS } from "@purlin/spec";
import { helpFor, parseInvocation } from "../src/syntax/parse.js";
import { markdownReference } from "../src/syntax/reference.js";
import { flagsOf, operationAt } from "../src/syntax/tree.js";
import { findCommand } from "../src/syntax/words.js";

function parse(line: string | string[], env = {}) {
  const { command, rest } = findCommand(typeof line === "string" ? line.split(" ") : line);
  return { command, ...parseInvocation(command, rest, env) };
}

test.each([
  [
    "-s dev stack --color=never tag ls -j",
    { command: "stack tag ls", flags: { stack: "dev", json: true }, globals: { color: "never" } },
  ],
  ["config set key --path true", { args: ["key", "true"], flags: { path: true } }],
  ["config set key -1.50", { args: ["key", "-1.50"] }],
  ["config set key help", { args: ["key", "help"] }],
  ["config set -- --key -h", { args: ["--key", "-h"] }],
  [
    "update -yfp4 -sdev -m --diff --refresh=F",
    {
      command: "up",
      flags: { yes: true, skipPreview: true, parallel: 4, stack: "dev", message: "--diff", refresh: false },
    },
  ],
  [
    ["up", "-m", '"quoted"', "-t", "007", "-t=", "-s", "a", "-s", "1e3"],
    { flags: { message: '"quoted"', targets: ["007", ""], stack: "1e3" } },
  ],
  ["whoami -v", { flags: { details: true } }],
])("%j is read as Pulumi reads it", (line, expected) => {
  expect(parse(line)).toMatchObject(expected);
});

test("a variable stands in for a flag that is not given", () => {
  const env = { PULUMI_OPTION_TARGET: 'a,"b,c"', PULUMI_OPTION_REFRESH: "1", PULUMI_PARALLEL: "3" };
  expect(parse("up --refresh=false", env).flags).toEqual({ targets: ["a", "b,c"], refresh: false, parallel: 3 });
});

test.each([
  ["prevew", "Did you mean `preview`?"],
  ["stack exprot", "Did you mean `export`?"],
  ["up --traget x", "Did you mean `--target`?"],
  ["up --message", "--message needs a value"],
  ["up --refresh=maybe", "true or false"],
  ["up --skip-preview --preview-only", "cannot be used together"],
  ["stack select --secrets-provider x", "needs --create"],
  ["config cp", "--dest is missing"],
  ["config get", "needs <key>"],
  ["plugin", "a command is missing"],
  ["logs -f", "the provider protocol has no call"],
  ["stack webhook ls", "needs Pulumi Cloud"],
  ["up --remote", "needs Pulumi Cloud"],
])("%s is refused", (line, message) => {
  expect(() => parse(line)).toThrow(message);
});

test.each(Object.keys(OPERATIONS))("the specification of %s is sound", async (command) => {
  const { api, examples = [], group } = operationAt(command);
  const spellings = flagsOf(command).flatMap(({ flag, short }) => [flag, short ?? []].flat());
  expect(spellings).toEqual([...new Set(spellings)]);
  if (api) expect(automation).toHaveProperty([api]);
  if (!group) expect(await helpFor(command)).toContain(`Examples:\n  purlin ${command}`);
  for (const example of examples) {
    const words = example.replace(/ [<>]+ .*/, "").match(/'[^']*'|\S+/g) ?? [];
    expect(parse([...command.split(" "), ...words]).command).toBe(command);
  }
});

test("docs/cli.md is what `purlin gen-markdown docs` writes", () => {
  expect(readFileSync(new URL("../../../docs/cli.md", import.meta.url), "utf8")).toBe(markdownReference());
});
