import { execFileSync } from "node:child_process";
import { parsePlans } from "../src/sets/plan.js";
import { type Declared, Estate } from "./estate.js";
import { purlin } from "./project.js";

const TIERS: Declared[] = [
  { project: "net", name: "main", key: "10.0" },
  { project: "net", name: "zone" },
  { project: "db", name: "data", key: "@main" },
  { project: "db", name: "record", key: "@zone" },
  { project: "app", name: "web", value: "@data" },
  { project: "dns", name: "alone" },
];
const ALL_WELL = { app: "succeeded", db: "succeeded", dns: "succeeded", net: "succeeded" };
const edited = (name: string, change: object, program = TIERS) =>
  program.map((each) => (each.name === name ? { ...each, ...change } : each));
const NEW_NETWORK = edited("main", { key: "10.1" });

async function deployed(program = TIERS) {
  const estate = await Estate.create("app", "db", "dns", "net");
  estate.resources = program;
  expect((await estate.run("upAll", { parallelStacks: 1 })).results).toEqual(ALL_WELL);
  return estate;
}

test("a replacement is previewed with its causes across stacks, and the old objects go last, also under a plan", async () => {
  const estate = await deployed();
  estate.resources = NEW_NETWORK;
  const { why, planJson } = await estate.run("previewAll", { generatePlan: true });
  const fromNet = "its `key` comes from net/dev's `main`, which is replaced because `key` changed";
  expect(why).toEqual({
    "replace main": "`key` changed",
    "replace data": fromNet,
    "update web": `its \`value\` comes from db/dev's \`data\`, which is replaced because ${fromNet}`,
  });
  estate.resources = edited("alone", { value: "unplanned" }, NEW_NETWORK);
  expect((await estate.run("upAll", { planJson })).results).toEqual({ ...ALL_WELL, dns: "failed" });
  expect(estate.mutations).toEqual(["create main", "create data", "update web", "delete data", "delete main"]);
  estate.resources = NEW_NETWORK;
  expect((await estate.run("upAll", { planJson, confirm: async () => undefined })).results).toEqual(ALL_WELL);
  estate.resources = TIERS;
  expect([(await estate.run("upAll", { planJson })).by.net.error.cause.code, estate.mutations]).toEqual([
    "PLAN_STALE",
    [],
  ]);
});

test("a failure holds back its dependents and the deletions upstream, and the next run finishes", async () => {
  const estate = await deployed();
  estate.resources = NEW_NETWORK;
  estate.failing.add("create data");
  const { results, by } = await estate.run("upAll");
  expect([results, estate.mutations]).toEqual([{ ...ALL_WELL, db: "failed", app: "skipped" }, ["create main"]]);
  expect(by.app.because).toBe("db/dev comes before it, and has not succeeded");
  estate.failing.clear();
  await estate.run("upAll", { strict: true });
  expect(estate.mutations).toEqual(["create data", "update web", "delete data", "delete main"]);
  estate.failing.add("delete data");
  expect((await estate.run("destroyAll")).results).toEqual({ ...ALL_WELL, db: "failed", net: "skipped" });
});

test("what is declared only for a known value is undecided, even if protected, and deleting first is warned of", async () => {
  const program = edited("data", { isLate: true, options: { protect: true } }).filter(({ name }) => name !== "web");
  const estate = await deployed([...program, { project: "db", name: "other", key: "@main" }]);
  estate.resources = edited(
    "main",
    { key: "10.1", options: { deleteBeforeReplace: true, deleteBeforeReplaceDefined: true } },
    estate.resources,
  );
  const { steps, by, results } = await estate.run("previewAll");
  expect([steps, results, by.db.resourceChanges.delete]).toEqual([
    ["replace main", "replace other", "undecided data"],
    ALL_WELL,
    undefined,
  ]);
  expect([...by.net.warnings, ...by.db.warnings]).toEqual([
    "`main` is deleted before its replacement exists, and so before db/dev can move",
    expect.stringContaining("`other` still uses net/dev's `main` when that is deleted"),
  ]);
});

test("a cycle is named on a first deployment, with one stack at once", async () => {
  const estate = await Estate.create("a", "b");
  estate.resources = [
    { project: "a", name: "x", key: "@y" },
    { project: "b", name: "y", key: "@x" },
  ];
  const { by } = await estate.run("upAll", { parallelStacks: 1 });
  expect([by.a.result, by.b.error.cause.message]).toEqual([
    "skipped",
    expect.stringContaining("b/dev -> a/dev -> b/dev"),
  ]);
});

test.each([
  [
    "has another passphrase",
    (estate: Estate) =>
      estate.stack("db").then((stack) => purlin.changeSecretsProvider(stack, "passphrase", async () => "other")),
    "PASSPHRASE_WRONG",
  ],
  [
    "is unreadable",
    ({ folder }: Estate) => folder.write("../state/.pulumi/stacks/db/dev.json", "{"),
    "STATE_UNREADABLE",
  ],
  [
    "is missing",
    (estate: Estate) =>
      estate.stack("db").then((stack) => purlin.removeStack(stack, { force: true, preserveConfig: true })),
    "STACK_NOT_FOUND",
  ],
  [
    "is locked",
    (estate: Estate) =>
      estate.stack("db").then(({ backend, name }) => backend.client.beginUpdate({ name, kind: "update" })),
    "STACK_LOCKED",
  ],
  ["has a broken project file", ({ folder }: Estate) => folder.write("db/Pulumi.yaml", "name: ["), "FILE_INVALID"],
  [
    "depends on a project that is not there",
    ({ folder }: Estate) => folder.write("db/Pulumi.yaml", "name: db\nruntime: fake\ndependsOn: [nett]"),
    "FILE_INVALID",
  ],
])("a stack that %s is named, and holds back only its dependents", async (_, spoil, code) => {
  const estate = await deployed();
  await spoil(estate);
  const { results, by } = await estate.run("upAll");
  expect([results, by.db.error.code]).toEqual([{ ...ALL_WELL, db: "failed", app: "skipped" }, code]);
  if (code === "STATE_UNREADABLE")
    await expect(estate.run("destroyAll")).rejects.toThrow("nothing is destroyed, because db/dev");
});

test("an environment orders stacks, gets planned outputs that are known, and reaches no other stack", async () => {
  const estate = await Estate.create("app", "dns", "net");
  const { folder } = estate;
  estate.resources = TIERS.slice(0, 2);
  const read = (output: string) =>
    folder.write(
      "environments/shop/dev.yaml",
      `values: {pulumiConfig: '\${s.net}', s: {fn::open::pulumi-stacks: {stacks: {net: {stack: net/dev, outputs: [${output}]}}}}}`,
    );
  read("main");
  folder.write("app/Pulumi.dev.yaml", `${folder.read("app/Pulumi.dev.yaml")}environment: [shop/dev]\n`);
  folder.write("dns/Pulumi.yaml", "name: dns\nruntime: fake\ndependsOn: [app]\n");
  expect(
    (await purlin.getStackGraph(estate.workspace, {})).stacks.map(({ name, dependsOn }) => `${name} ${dependsOn}`),
  ).toEqual(["net/dev ", "app/dev net/dev", "dns/dev app/dev"]);
  const { results, planJson } = await estate.run("previewAll", { generatePlan: true });
  expect(results).toEqual({ net: "succeeded", app: "deferred", dns: "deferred" });
  expect((await estate.run("upAll", { planJson })).results).toEqual(results);
  await estate.run("upAll");
  expect([estate.configs.get("app"), estate.configs.get("dns")]).toEqual([{ "app:main": "main#1" }, {}]);
  estate.resources = NEW_NETWORK.slice(0, 2);
  read("zone");
  expect((await estate.run("previewAll")).results.app).toBe("succeeded");
});

test("selection by a change in git and by tag, drift, and the stacks that refer to one", async () => {
  const estate = await deployed();
  const { folder, workspace } = estate;
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@test", ...args], {
      cwd: folder.cwd,
      env: folder.env,
      stdio: "pipe",
    });
  for (const command of ["init", "add .", "commit -m first"]) git(...command.split(" "));
  const names = async (selection: object) =>
    (await purlin.getStackGraph(workspace, selection)).stacks.map(({ name }) => name);
  folder.write("net/Pulumi.prod.yaml", "");
  expect(await names({ changedSince: "HEAD" })).toEqual([]);
  folder.write("db/new.txt", "");
  expect(await names({ changedSince: "HEAD" })).toEqual(["db/dev", "app/dev"]);
  await expect(names({ changedSince: "absent" })).rejects.toThrow("git cannot compare with absent");
  const [net, dns] = [await estate.stack("net"), await estate.stack("dns")];
  await purlin.setTags(net, { team: "core" });
  expect(await names({ filters: ["1...tag=team=core"], runProgram: true })).toEqual(["net/dev", "db/dev"]);
  expect([...(await purlin.findReferrers([net, dns])).values()]).toMatchObject([[{ project: "db" }], []]);
  estate.objects.delete([...estate.objects.keys()].find((id) => id.startsWith("alone"))!);
  expect((await estate.run("detectDriftAll")).by.dns.drift).toMatchObject([{ kind: "deleted" }]);
  expect((await estate.run("refreshAll")).by.dns.resourceChanges.delete).toBe(1);
});

describe("refactor", () => {
  const short = (moves) =>
    moves.map(({ from, to }) => [from, to].map((urn) => urn.replace(/.*?::(\w+)::.*::/, "$1:")).join(" ")).sort();

  test("twins are told apart by what depends on them, a component by its children, and the rest is asked", async () => {
    const estate = await Estate.create("q");
    const program = (suffix: string, group: string) =>
      [
        { name: `a${suffix}` },
        { name: `b${suffix}` },
        { name: `in${suffix}`, key: `@b${suffix}`, value: "inner", group, options: { protect: true } },
        { name: "stays", key: `@a${suffix}` },
        { name: `x${suffix}`, key: "twin" },
        { name: `y${suffix}`, key: "twin" },
        { name: `changed${suffix}`, key: "other", value: suffix },
      ].map((each) => ({ ...each, project: "q" }));
    estate.resources = program("", "old");
    await estate.run("upAll");
    estate.resources = program("2", "new");
    const stack = await estate.stack("q");
    const found = await purlin.refactor(stack, { previewOnly: true });
    expect([short(found.moves), found.ambiguous.length]).toEqual([
      ["q:a q:a2", "q:b q:b2", "q:in q:in2", "q:old q:new"],
      2,
    ]);
    const urn = (name: string) => `urn:pulumi:dev::q::test:index:Thing::${name}`;
    await expect(purlin.refactor(stack, { mapping: { [urn("stays")]: urn("x2") } })).rejects.toThrow("does not delete");
    await purlin.refactor(stack, { mapping: { [urn("changed")]: urn("changed2") }, choose: async () => urn("x2") });
    await estate.run("upAll");
    expect(estate.mutations).toEqual(["update changed"]);
  });

  test("resources move between stacks, into a component that is new", async () => {
    const estate = await deployed();
    estate.resources = [
      { project: "dns", name: "domain", group: "zones" },
      ...edited("record", { key: "@domain" }).filter(({ name }) => name !== "zone" && name !== "alone"),
      TIERS[5]!,
    ];
    const { moves } = await purlin.refactorAll(estate.workspace, {});
    expect(short(moves)).toEqual(["net:zone dns:domain"]);
    expect([(await estate.run("upAll")).results, estate.mutations]).toEqual([ALL_WELL, []]);
  });
});

test("a plan of version 1 for a set is read, and any other file is refused", () => {
  const text = '\uFEFF{"purlinPlanSet": 1, "stacks": {"db/dev": null, "net/dev": {"purlinPlan": 1}}}';
  expect([...parsePlans(text)]).toEqual([
    ["db/dev", undefined],
    ["net/dev", '{"purlinPlan":1}'],
  ]);
  for (const other of ["", '{"purlinPlan": 1}', '{"purlinPlanSet": 2, "stacks": {}}'])
    expect(() => parsePlans(other)).toThrow("not a plan for a set");
});
