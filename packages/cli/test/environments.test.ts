import { existsSync, readdirSync } from "node:fs";
import { Shell } from "./session.js";

const DEV = "environments/shop/dev.yaml";

async function withEnvironment(values: string, imports = "environment: [shop/dev]\n") {
  const shell = new Shell();
  shell.write(DEV, `values:\n${values}`);
  await shell.ok("stack init dev");
  shell.write("Pulumi.dev.yaml", shell.read("Pulumi.dev.yaml") + imports);
  return shell;
}

test("an edit keeps comments and layout, and a secret is never in the file in plain", async () => {
  const shell = await withEnvironment("  # The region.\n  region:   eu # for now\n\n  list: [a, b]\n");
  await shell.ok("env set shop/dev db.password --secret hush-hush");
  await shell.ok("env set shop/dev port 5432");
  await shell.ok("env set shop/dev zip --string", { input: "01234\n" });
  expect(shell.read(DEV)).toContain("  # The region.\n  region:   eu # for now\n\n  list: [a, b]\n");
  expect(shell.read(DEV)).not.toContain("hush-hush");
  await shell.ok("env rm shop/dev list");
  expect(await shell.json("env get shop/dev")).toEqual({
    region: "eu",
    db: { password: "[secret]" },
    port: 5432,
    zip: "01234",
  });
  expect((await shell.json("env open shop/dev")).db).toEqual({ password: "hush-hush" });
  expect(await shell.ok("env get shop/dev region")).toBe(`"eu"\n\nDefined at ${DEV}:3:13\n`);
  expect(await shell.ok("env get shop/dev db --definition --show-secrets")).toContain("fn::secret: hush-hush");
  expect(await shell.fails("env set shop/dev apiToken 8f14e45fceea167a5a36")).toContain("--secret");
});

test("a secret in plain is refused until it is encrypted, and the key can be changed", async () => {
  const shell = await withEnvironment("  pulumiConfig:\n    key: {fn::secret: hush-hush}\n");
  for (const command of ["config", "env open shop/dev", "preview"]) {
    const message = await shell.fails(command);
    expect([message.includes("hush-hush"), message]).toEqual([
      false,
      expect.stringContaining("purlin env encrypt shop/dev"),
    ]);
  }
  await shell.ok("env encrypt shop/dev");
  await shell.ok("env encrypt shop/dev --secrets-provider passphrase", { input: "another one\n" });
  expect(await shell.fails("config get key")).toContain("incorrect passphrase for shop/dev");
  shell.env.PURLIN_ENV_PASSPHRASE = "another one";
  expect(await shell.ok("config get key")).toBe("hush-hush\n");
});

test("all errors are listed with their places, and a change that has one is not saved", async () => {
  const shell = await withEnvironment("  a: 1\n");
  shell.write("new.yaml", "imports: [shop/absent]\nvalues:\n  a: ${b}\n  c: {fn::join: 1}\n");
  const message = await shell.fails("env edit shop/dev --file new.yaml");
  expect(message.match(/dev\.yaml:\d+:\d+/g)).toEqual(["dev.yaml:1:11", "dev.yaml:3:8", "dev.yaml:4:17"]);
  await shell.fails("env init shop/new --file new.yaml");
  expect([shell.read(DEV), readdirSync(shell.path("environments/shop"))]).toEqual(["values:\n  a: 1\n", ["dev.yaml"]]);
});

test("the editor gets a private copy, which is gone afterwards", async () => {
  const shell = await withEnvironment("  a: 1\n");
  shell.write(
    "../bin/editor",
    `#!/bin/sh\necho "$1" > "$HOME/edited"\necho '  b: {fn::secret: hush-hush}' >> "$1"\n`,
    0o755,
  );
  await shell.ok("env edit shop/dev --editor editor");
  expect([shell.read(DEV).includes("hush-hush"), existsSync(shell.read("../edited").trim())]).toEqual([false, false]);
  expect(await shell.json("env open shop/dev")).toEqual({ a: 1, b: "hush-hush" });
});

test("clone, diff, ls and rm", async () => {
  const shell = await withEnvironment("  a: 1\n");
  await shell.ok("env clone shop/dev prod");
  await shell.fails("env clone shop/dev prod");
  await shell.ok("env set shop/prod a 2");
  expect(await shell.ok("env diff shop/dev shop/prod")).toMatch(/- {2}"a": 1\n\+ {2}"a": 2[^]*- {2}a: 1\n\+ {2}a: 2/);
  await shell.fails("env rm shop/dev", 2);
  await shell.ok("env rm shop/dev --yes");
  expect(await shell.json("env ls --output json")).toEqual([
    { name: "shop/prod", location: "environments/shop/prod.yaml" },
  ]);
  expect(await shell.fails("env version history shop/prod")).toContain("kept by a server");
  expect(await shell.fails("env open ../x")).toContain("not the name of an environment");
});

test("run passes variables and files, masks secrets, and gives the command's exit code", async () => {
  const shell = await withEnvironment(
    "  a: it's\n  environmentVariables: {A: '${a} $$HOME', B: {fn::secret: hush-hush}}\n",
  );
  await shell.ok("env encrypt shop/dev");
  expect(await shell.ok("env open shop/dev --format shell")).toBe(`export A='it'\\''s $HOME'\nexport B='hush-hush'\n`);
  await shell.ok("env set shop/dev files.F content");
  const script = 'echo "$A $B $1"; cat "$F" >&2; echo "$F" > path; exit 7';
  expect(await shell.run(["env", "run", "shop/dev", "--", "sh", "-c", script, "-", "${a}"])).toEqual({
    code: 7,
    stdout: "it's $HOME [secret] it's\n",
    stderr: "content",
  });
  expect(existsSync(shell.read("path").trim())).toBe(false);
  expect(await shell.fails("env open shop/dev --format dotenv")).toContain("left on the disk");
});

test("the stack's config wins over the environment's, which wins over the project's, and each names its place", async () => {
  const shell = await withEnvironment("  pulumiConfig:\n    a: env\n    b: env\n    m: {x: 1, y: 1}\n");
  shell.write("Pulumi.yaml", "name: p\nruntime: pcl\nconfig:\n  b: project\n  c: project\n");
  await shell.ok("config set a stack");
  await shell.ok("config set --path m.y 2");
  expect(await shell.json("config --json")).toMatchObject({
    "p:a": { value: "stack", sources: [expect.stringMatching(/^Pulumi.dev.yaml:\d$/), `${DEV}:3`] },
    "p:b": { value: "env", sources: [`${DEV}:4`, "Pulumi.yaml:4"] },
    "p:c": { value: "project" },
    "p:m": { objectValue: { x: 1, y: 2 } },
  });
  expect(await shell.ok("config")).toContain(`${DEV}:4, over Pulumi.yaml:4`);
});

test("config env init leaves the program's config as it was, and add and rm change the imports", async () => {
  const shell = await withEnvironment("  pulumiConfig: {extra: 1}\n", "");
  await shell.ok(["config", "set", "text", "$$ and ${a}"]);
  await shell.ok("config set zip 012");
  await shell.ok("config set --path --secret db.password hush-hush");
  const values = async () =>
    Object.entries(await shell.json("config --json --show-secrets")).map(([key, { sources, ...entry }]) => [
      key,
      entry,
    ]);
  const before = await values();
  await shell.ok("config env init --yes");
  expect([await values(), shell.read("Pulumi.dev.yaml").includes("zip")]).toEqual([before, false]);
  await shell.fails("config env add shop/absent --yes");
  await shell.ok("config env add shop/dev", { keys: ["yes\r"] });
  expect(await shell.ok("config env ls")).toBe("p/dev\nshop/dev\n");
  await shell.ok("config env rm p/dev --yes");
  expect(Object.keys(await shell.json("config --json"))).toEqual(["p:extra"]);
});

test("on a server: versions, tags and roles, and a name that is also a file", async () => {
  const { startServer } = await import("../../server/src/server.js");
  const shell = new Shell();
  const server = await startServer({
    cwd: shell.home,
    data: "data",
    port: 0,
    env: { PURLIN_SERVER_ADMIN_TOKEN: "first" },
    log: console.error,
  });
  Object.assign(shell.env, { PULUMI_BACKEND_URL: server.url, PULUMI_ACCESS_TOKEN: "first" });
  try {
    await shell.ok("env init shop/dev");
    for (const value of ["one", "two", "three"]) await shell.ok(`env set shop/dev a ${value}`);
    expect(await shell.ok("env version tag shop/dev@stable @2")).toBe("shop/dev@stable is revision 2.\n");
    await shell.ok("env version retract shop/dev@3 --reason wrong");
    await shell.ok("env version rollback shop/dev@stable");
    expect(await shell.json("env open shop/dev")).toEqual({ a: "one" });
    expect(await shell.ok("env version history shop/dev")).toMatch(
      /\n5 .*latest\n4 .*\n3 .*replaced by 2: wrong\)\n2 .*stable\n1 /,
    );
    await shell.ok("env version tag rm shop/dev@stable");
    expect(await shell.json("env version tag ls shop/dev --output json")).toMatchObject([
      { name: "latest", revision: 5 },
    ]);
    for (const command of ["tag shop/dev team a", "tag shop/dev team b", "tag mv shop/dev team owner"])
      await shell.ok(`env ${command}`);
    expect([
      await shell.ok("env tag get shop/dev owner"),
      await shell.json("env tag ls shop/dev --output json"),
    ]).toEqual(["b\n", { owner: "b" }]);
    await shell.ok("env tag rm shop/dev owner");
    await shell.fails("env tag get shop/dev owner");
    await shell.ok("admin role set admin read --env shop/dev");

    shell.write(DEV, "values: {}\n");
    expect(await shell.fails("env open shop/dev")).toContain(`both ${DEV} and an environment on`);
  } finally {
    await server.close();
  }
});
