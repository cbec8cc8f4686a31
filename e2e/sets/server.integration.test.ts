// A set of stacks on our server, with each component in a process of its own.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { sandboxOn, serve, stopProcesses } from "../server/support/processes.js";
import { asPeer } from "../support/peer.js";
import { eventually, faults, removeSandboxes } from "../support/sandbox.js";

afterAll(stopProcesses);
afterAll(removeSandboxes);

test("an environment on the server orders stacks, and an interrupt deletes nothing that is in use", async () => {
  const box = sandboxOn((await serve()).url, { PULUMI_STACK: "dev", PURLIN_ISOLATE: "1" });
  const template = box.read("Pulumi.yaml");
  rmSync(join(box.project, "Pulumi.yaml"));
  function write(project: string, source: string) {
    box.program(source).write(`${project}/index.js`, box.read("index.js"));
    box.write(`${project}/package.json`, "{}");
    box.write(`${project}/Pulumi.yaml`, `${template.replace("name: p", `name: ${project}`)}dependsOn: []\n`);
  }
  const net = (version: number) =>
    write("net", `exports.id = pulumi.secret(new Thing("main", { replaceMe: ${version} }).id);`);
  net(1);
  write("db", `new Thing("data", { value: config.requireSecret("id") });`);
  for (const project of ["net", "db"]) await box.ok(`-C ${project} stack init dev`);
  const values = {
    pulumiConfig: "${read.net}",
    read: { "fn::open::pulumi-stacks": { stacks: { net: { stack: "net/dev" } } } },
  };
  await box.ok("env init shop/dev --file -", { input: JSON.stringify({ values }) });
  box.write("db/Pulumi.dev.yaml", "environment: [shop/dev]\n");
  expect((await box.ok("up --all --yes")).stdout).toMatch(
    /db\/dev +not known yet, because its environment on the server reads/,
  );
  await box.ok("-C net preview --expect-no-changes", asPeer(box));

  net(2);
  box.calls();
  const { child, done } = box.start("up --all --yes --skip-preview", faults({ "Update data": "hang" }));
  await eventually(() => box.mutations().includes("Update data-1"), "the database is being moved");
  child.kill("SIGTERM");
  expect([(await done).code, box.objects()]).toEqual([8, ["data-1", "main-1", "main-2"]]);
  await box.ok("up --all --yes --skip-preview");
  expect([box.objects(), box.read("../cloud/data-1.json")]).toEqual([
    ["data-1", "main-2"],
    expect.stringContaining("main-2"),
  ]);
});
