import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { childrenOf, flagsOf, operationAt } from "../src/syntax/tree.js";
import { findCommand, readArguments } from "../src/syntax/pulumi-syntax.js";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const page = readFileSync(`${ROOT}/docs/compatibility.md`, "utf8");
const SUPPORTED = ["works", "holds", "differs"];

function rowsOf(heading: string): string[][] {
  const lines =
    page
      .slice(page.search(new RegExp(`^\\| ${heading} +\\|`, "m")))
      .split("\n\n")[0]
      ?.trim()
      .split("\n") ?? [];
  return lines.slice(2).map((line) =>
    line
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim().replaceAll("`", "")),
  );
}

const commands = rowsOf("Command").flatMap(([command = "", flags = "", status = "", note]) =>
  flags.split(", ").map((flag) => ({
    name: [command.replace(/^any$/, ""), { itself: "", all: "*" }[flag] ?? flag].join(" ").trim(),
    status,
    note,
  })),
);
const [variables = [], keys = []] = ["Variables", "Project keys"].map((heading) =>
  rowsOf(heading).flatMap(([names = "", status = "", note]) =>
    names.split(", ").map((name) => ({ name, status, note })),
  ),
);

function isTaken(line: string): boolean {
  try {
    const { command, rest } = findCommand(line.replace(" *", "").split(" "));
    // A flag of a group is one that all its commands have.
    const commands = command && operationAt(command).group ? childrenOf(command) : [command];
    const words = rest.map((word) => word.replace(/^--.*/, "$&=1"));
    return commands.every(
      (each) => readArguments({ command: each, rest: words }, flagsOf(each)).positionals.length === 0,
    );
  } catch (error) {
    expect(error).toMatchObject({ code: "COMMAND_UNSUPPORTED" });
    return false;
  }
}

test("the table has the commands and flags of Pulumi 3.260", () => {
  // Of the sorted names from `pulumi generate-cli-spec`, where a subtree that is refused is one name.
  const digest = createHash("sha256").update(
    commands
      .map(({ name }) => name)
      .sort()
      .join("\n"),
  );
  expect([commands.length, digest.digest("hex")]).toEqual([
    1023,
    "9d08543a846aa90d0e56827379f4fe898e827f27af25d3130f539b014948bc0c",
  ]);
});

test("each of them is taken, or is refused with a reason, as the table says", () => {
  const wrong = commands.filter(
    ({ name, status, note }) =>
      isTaken(name) !== (SUPPORTED.includes(status) || Boolean(note?.includes("=false is taken"))),
  );
  expect(wrong).toEqual([]);
});

test("each variable that works or is refused, and each project key, is read somewhere", () => {
  const source = execFileSync("sh", ["-c", "cat $(find packages/*/src -name '*.ts' -not -path '*/generated/*')"], {
    cwd: ROOT,
    maxBuffer: 1 << 26,
  }).toString();
  const isRead = (name: string): boolean =>
    source.includes(name.replace("*", "")) ||
    [/^PULUMI_DIY_BACKEND_/, /^PULUMI_NODEJS_/].some((prefix) =>
      new RegExp(`\\b${name.replace(prefix, "")}["':]`).test(source),
    );
  expect(variables.filter(({ name, status }) => ["works", "refused"].includes(status) && !isRead(name))).toEqual([]);
  expect(variables.filter(({ name, status }) => status === "differs" && source.includes(`${name}"`))).toEqual([]);
  const schema = JSON.parse(readFileSync(`${ROOT}/packages/workspace/schemas/project.json`, "utf8"));
  // The last three are not Pulumi's.
  expect([...keys.map(({ name }) => name), "dependsOn", "packageSchemas", "requireEncryptedState"].sort()).toEqual(
    Object.keys(schema.properties).sort(),
  );
});

test("each row that differs from Pulumi has a note", () => {
  const unexplained = [...commands, ...variables, ...keys].filter(
    ({ status, note }) => !["works", "hosted"].includes(status) && !note,
  );
  expect(unexplained).toEqual([]);
});
