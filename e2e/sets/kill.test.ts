import { rmSync } from "node:fs";
import { join } from "node:path";
import { eventually, faults, removeSandboxes, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

test("after a kill between two stacks, the old object is still there, and the next run finishes", async () => {
  const box = new Sandbox({ PULUMI_STACK: "dev", PURLIN_LEASE_SECONDS: "2" });
  function write(project: string, source: string) {
    box.program(source).write(`${project}/index.js`, box.read("index.js"));
    box.write(`${project}/package.json`, "{}");
    box.write(`${project}/Pulumi.yaml`, template.replace("name: p", `name: ${project}`));
  }
  const template = box.read("Pulumi.yaml");
  rmSync(join(box.project, "Pulumi.yaml"));
  const net = (version: number) => write("net", `exports.id = new Thing("main", { replaceMe: ${version} }).id;`);
  net(1);
  write("db", `new Thing("data", { value: new pulumi.StackReference("organization/net/dev").getOutput("id") });`);
  for (const project of ["net", "db"]) await box.ok(`-C ${project} stack init dev`);
  await box.ok("up --all --yes --skip-preview");

  net(2);
  box.calls();
  const { child, done } = box.start("up --all --yes --skip-preview", faults({ "Update data": "hang" }));
  await eventually(() => box.mutations().includes("Update data-1"), "the database is being moved");
  child.kill("SIGKILL");
  await done;
  expect(box.objects()).toEqual(["data-1", "main-1", "main-2"]);
  await box.ok("up --all --yes --skip-preview --wait-for-lock 1m");
  expect(box.mutations().at(-1)).toBe("Delete main-1");
  expect([box.objects(), box.read("../cloud/data-1.json")]).toEqual([
    ["data-1", "main-2"],
    expect.stringContaining("main-2"),
  ]);
});
