import { readFileSync } from "node:fs";
import { OPERATIONS } from "@purlin/spec";
import { dispatch, helpFor } from "../src/syntax/commands.js";
import { markdownReference } from "../src/syntax/reference.js";
import { operationAt } from "../src/syntax/tree.js";
import { findCommand } from "../src/syntax/pulumi-syntax.js";

async function parse(line: string | string[], env = {}) {
  const found = findCommand(typeof line === "string" ? line.split(" ") : line);
  return dispatch<object>(found, env, { run: (invocation) => invocation, showHelp: (help) => ({ help }) });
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
  ["version -v=9", { globals: { verbose: 9 } }],
  ["config set-all --json {}", { flags: { values: "{}" } }],
  ["config set 0x10 1e3", { args: ["0x10", "1e3"] }],
  ["stack init --no-select a.b", { args: ["a.b"], flags: { noSelect: true } }],
  ["up -m -- -c a.b=1 -c __proto__=x", { flags: { message: "--", config: ["a.b=1", "__proto__=x"] } }],
  ["up --json=false --output json", { flags: { json: false, output: "json" } }],
  [
    "stack -h",
    { help: expect.stringMatching(/^purlin stack \[command\][^]*purlin stack init +Create a stack[^]*-s, --stack/) },
  ],
])("%j is read as Pulumi reads it", async (line, expected) => {
  expect(await parse(line)).toMatchObject(expected);
});

test("a variable stands in for a flag that is not given", async () => {
  const env = { PULUMI_OPTION_TARGET: 'a,"b,c"', PULUMI_OPTION_REFRESH: "1", PULUMI_PARALLEL: "3" };
  expect((await parse("up --refresh=false", env)).flags).toEqual({
    targets: ["a", "b,c"],
    refresh: false,
    parallel: 3,
  });
  await expect(parse("up", { PULUMI_PARALLEL: "many" })).rejects.toThrow("PULUMI_PARALLEL has to be");
  expect((await parse("config cp", { PULUMI_OPTION_DEST: "prod" })).flags).toEqual({ dest: "prod" });
});

test.each([
  ["prevew", "Did you mean `preview`?"],
  ["stack exprot", "Did you mean `export`?"],
  ["prevew --stack dev", 'unknown command "prevew"'],
  ["--yes -sdev upp", 'unknown command "upp"'],
  ["stack exprot --file x", 'unknown command "exprot"'],
  ["prevew --help", 'unknown command "prevew"'],
  ["config --secrt hunter2", /^unknown flag: --secrt$/],
  ["config set a b c", /^`config set` got too many arguments$/],
  ["plugin -- ls", "a command is missing"],
  ["up --color pink", '--color is "pink", and has to be one of "auto"'],
  ["up -p 1e3", "--parallel has to be a whole number"],
  ["up --showSames", "unknown flag"],
  ["up --no-refresh", "unknown flag"],
  ["up --traget x", "Did you mean `--target`?"],
  ["up --message", "--message needs a value"],
  ["up --refresh=maybe", "true or false"],
  ["up --skip-preview --preview-only", "cannot be used together"],
  ["stack select --secrets-provider x", "needs --create"],
  ["config cp", "--dest is missing"],
  ["config get", "needs <key>"],
  ["plugin", "a command is missing"],
  ["logs -f", "the provider protocol has no call"],
  ["org usage", "needs Pulumi Cloud"],
  ["up --neo", "needs Pulumi Cloud"],
])("%s is refused", async (line, message) => {
  await expect(parse(line)).rejects.toThrow(message);
});

test.each(Object.keys(OPERATIONS))("%s has help, and its examples parse", async (command) => {
  const { examples = [], group } = operationAt(command);
  if (!group) expect(await helpFor(command)).toContain(`Examples:\n  purlin ${command}`);
  for (const example of examples) {
    const words = example.replace(/ [<>]+ .*/, "").match(/'[^']*'|\S+/g) ?? [];
    expect((await parse([...command.split(" "), ...words])).command).toBe(command);
  }
});

test("docs/cli.md is what `purlin gen-markdown docs` writes", () => {
  expect(readFileSync(new URL("../../../docs/cli.md", import.meta.url), "utf8")).toBe(markdownReference());
});
