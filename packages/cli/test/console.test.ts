import { Shell } from "./session.js";

const automation = await import("@purlin/automation");
const { Viewer } = await import("@purlin/console");
const { backendSource } = await import("../src/console-source.js");

test("the console reads a self-managed backend without its key, also once history is pruned", async () => {
  const shell = new Shell();
  await shell.ok("stack init dev");
  await shell.ok("config set --secret --path db.key hush-hush");
  for (const text of ["one", "two", "three"]) {
    shell.program({ web: text }, `output "key" {\n  value = secret("hush-hush")\n}\n`);
    await shell.ok("up --skip-preview");
  }
  await shell.ok("stack prune --keep 2 --yes");
  const { PULUMI_CONFIG_PASSPHRASE, ...env } = shell.env;
  await automation.Workspace.use({ cwd: shell.cwd, env }, async (workspace) => {
    const source = backendSource(automation, workspace, await workspace.backend());
    const stack = (await source.stack("organization/p/dev"))!;
    const viewer = new Viewer();
    const view = (name: string, query = {}) => viewer.stackView(stack, name, query);
    expect(await source.stacks()).toMatchObject([{ name: "organization/p/dev", updates: [{ id: "3" }, { id: "2" }] }]);
    expect(await viewer.view(source, "search", { find: "web" })).toMatchObject({ items: [{ id: "one" }] });
    expect(await view("overview")).toMatchObject({ outputs: [["key", { special: "[secret]" }]] });
    expect(await view("update", { update: "2" })).toMatchObject({
      hasStates: false,
      config: [["p:db", { special: "[secret]" }]],
    });
    expect(JSON.stringify(await view("changes", { update: "3" }))).toMatch(/inputs.text.*two.*three/);
    for (const update of ["1", "4", "x"])
      await expect(view("update", { update })).rejects.toMatchObject({ status: 404 });
    for (const name of ["organization/p/none", "organization/../dev", "other/p/dev"])
      expect(await source.stack(name)).toBeUndefined();
  });
});
