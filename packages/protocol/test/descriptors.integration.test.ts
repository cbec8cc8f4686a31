import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { tool } from "../../../e2e/conformance/tools.js";
import { REPOSITORY } from "../../../e2e/support/sandbox.js";

/** One line for each field, enum value and method. */
function factsOf(json: Buffer): string[] {
  const describe = (scope: string, { messageType = [], nestedType = [], enumType = [] }): string[] => [
    ...enumType.flatMap(({ name, value }) =>
      (value as { name: string; number?: number }[]).map(
        (item) => `${scope}.${name}.${item.name} = ${item.number ?? 0}`,
      ),
    ),
    ...[...messageType, ...nestedType].flatMap((message: { name: string; field?: Record<string, unknown>[] }) => [
      ...(message.field ?? []).map(
        (f) =>
          `${scope}.${message.name}.${f.name} = ${f.number} ${f.label} ${f.typeName ?? f.type} ${f.proto3Optional ?? false}`,
      ),
      ...describe(`${scope}.${message.name}`, message as object),
    ]),
  ];
  return JSON.parse(json.toString())
    .file.filter((file) => ["pulumirpc", "pulumirpc.codegen", "codegen"].includes(file.package))
    .flatMap((file) => [
      ...describe("", file),
      ...(file.service ?? []).flatMap(({ name, method }) =>
        method.map(
          (m) =>
            `${name}/${m.name} ${m.inputType} ${m.clientStreaming ?? false} ${m.outputType} ${m.serverStreaming ?? false}`,
        ),
      ),
    ]);
}

test("every name, number and type in proto/pulumi is the published one", () => {
  const options = { cwd: REPOSITORY, maxBuffer: 1 << 26 };
  const ours = factsOf(
    execFileSync(
      join(REPOSITORY, "node_modules/.bin/buf"),
      ["build", "--exclude-source-info", "-o", "-#format=json"],
      options,
    ),
  );
  const published = new Set(factsOf(execFileSync(tool("descriptors/bin/descriptors"), options)));
  expect(ours.length).toBeGreaterThan(500);
  expect(ours.filter((fact) => !published.has(fact))).toEqual([]);
});
