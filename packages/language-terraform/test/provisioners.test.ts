import { readFileSync } from "node:fs";
import { join } from "node:path";
import { succeed } from "./harness.js";

const server = (...provisioners: string[]) =>
  `resource "cloud_server" "a" {\n for_each = toset(["k"])\n${provisioners.map((body) => `provisioner "local-exec" {\n${body}\n}\n`).join("")}}`;

async function create(...provisioners: string[]) {
  let failure = "not run";
  const result = await succeed(server(...provisioners), {
    atEnd: async ({ runHook, seen }) =>
      (failure = await runHook(seen.resources.get("a-k")!.hooks!.afterCreate[0], { id: "i-1" })),
  });
  return { ...result, failure };
}

test("commands run in order, with self and their environment", async () => {
  const { failure, folder, printed } = await create(
    'command = "echo ${self.id} $KEY >> log"\nenvironment = { KEY = "$(${each.key})" }',
    'command = "exit 3"\non_failure = continue',
    'command = "echo last >> log"\ninterpreter = ["/bin/sh", "-c"]\nquiet = true',
  );
  expect([failure, readFileSync(join(folder, "log"), "utf8")]).toEqual(["", "i-1 $(k)\nlast\n"]);
  expect(printed).not.toContain("last");
});

test("a failure is the hook's, and a sensitive value hides all that is printed", async () => {
  const { failure, printed } = await create('command = "echo ${sensitive("hush")} | rev; exit 2"');
  expect(failure).toMatch(/the provisioner at main\.tf:3 .*2/);
  expect(printed).not.toMatch(/hush|hsuh/);
});

test("an instance that is no longer declared still runs its block's commands when it is deleted", async () => {
  const files = server('when = destroy\ncommand = "echo ${each.key} ${self.host_name} > log"');
  const [hook] = (await succeed(files)).resources.get("a-k")!.hooks!.beforeDelete;
  const later = {
    deleteHooks: [hook],
    atEnd: async ({ runHook }) => expect(await runHook(hook, { oldOutputs: { hostName: "n" } })).toBe(""),
  };
  const { folder } = await succeed(files.replace('["k"]', "[]"), later);
  expect(readFileSync(join(folder, "log"), "utf8")).toBe("k n\n");
  await succeed('output "a" { value = 1 }', later);
});
