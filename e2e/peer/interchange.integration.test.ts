import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { asPeer, PEER_MINOR } from "../support/peer.js";
import { httpProxy, type Proxy } from "../support/proxies.js";
import { eventually, faults, removeSandboxes, Sandbox, urnOf } from "../support/sandbox.js";
import { IS_LONG } from "../support/sample.js";
import { startStore, stopServers, type StoreServer } from "../support/servers.js";
import { TOOLS } from "../support/tool-paths.js";

afterAll(removeSandboxes);
afterAll(stopServers);

/** The first Pulumi that has the store. */
const FIRST_MINOR: Record<string, number> = { postgres: 176, pgbouncer: 176 };

const RICH_PROGRAM = `
import * as pulumi from "@pulumi/pulumi";
const enum Level { High = 3 }
const key = new pulumi.Config().requireSecret("key");
class Notes implements pulumi.dynamic.ResourceProvider {
  async create(inputs: any) {
    return { id: inputs?.name ?? "note", outs: { ...inputs, level: Level.High } };
  }
}
const note = new (class extends pulumi.dynamic.Resource {})(new Notes(), "note", { key });
const pack = new pulumi.asset.AssetArchive({ site: new pulumi.asset.FileArchive("site"), "é.txt": new pulumi.asset.StringAsset("x") });
new (class extends pulumi.CustomResource {})("test:index:Thing", "a", { noOpinion: true, key, pack, note: note.id, folder: new pulumi.asset.FileArchive("site") });
export const secret = key;`;

// The oldest SDK has no TypeScript beside it, so there the vendored compiler is used.
test.each([
  ["purlin", "current"],
  ["pulumi", "oldest"],
])("a stack that %s made on the %s SDK shows no changes in the other tool", async (maker, sdk) => {
  const box = new Sandbox();
  const [first, second] = maker === "purlin" ? [{}, asPeer(box)] : [asPeer(box), {}];
  if (sdk === "oldest") {
    rmSync(join(box.root, "node_modules"));
    symlinkSync(join(TOOLS, "oldest-sdk/node_modules"), join(box.root, "node_modules"));
  }
  rmSync(join(box.project, "index.js"));
  box.writeProject("nodejs");
  box.write("index.ts", RICH_PROGRAM);
  box.write("tsconfig.json", '{"compilerOptions": {"types": []}}');
  for (const name of ["site/index.html", "site/b/deep.txt", `site/${"n".repeat(120)}`]) box.write(name, name);
  await box.ok("stack init dev", first);
  await box.ok("config set --secret key hush-hush", first);
  await box.ok("up --yes --skip-preview", first);
  for (const tool of [second, first]) {
    await box.ok("up --yes --skip-preview --expect-no-changes", tool);
    expect((await box.ok("stack output secret --show-secrets", tool)).stdout).toBe("hush-hush\n");
  }
  expect(JSON.parse((await box.ok("stack history --json", second)).stdout)).toHaveLength(3);
  await box.ok("destroy --yes --skip-preview", second);
  expect(box.mutations()).toEqual(["Create a", "Delete a-1"]);
});

describe.each(["file", "s3", "gcs", "azure", "postgres", "pgbouncer"] as const)("on %s", (kind) => {
  if (PEER_MINOR < (FIRST_MINOR[kind] ?? 0))
    return test.skip(`Pulumi 3.${PEER_MINOR} does not have this store`, () => undefined);
  let server: StoreServer;
  /** Refuses whatever a tool would send to a cloud's own address. Loopback is reached directly. */
  let proxy: Proxy;
  beforeAll(async () => void ([server, proxy] = await Promise.all([startStore(kind), httpProxy(0, () => "deny")])));
  afterAll(() => proxy.close());

  function sandbox(name: string, env = {}): Sandbox {
    const backend = server.backend(name);
    if (kind === "file") mkdirSync(backend.PULUMI_BACKEND_URL.slice("file://".length));
    const address = `http://127.0.0.1:${proxy.port}`;
    // Pulumi wants credentials even for an emulator, and with a token it looks for no others.
    return new Sandbox({
      ...backend,
      GOOGLE_OAUTH_ACCESS_TOKEN: "unused",
      HTTP_PROXY: address,
      HTTPS_PROXY: address,
      ...env,
    });
  }

  test.each(["purlin", "pulumi"])(
    "the other tool opens a stack of %s, compressed too, and respects its lock",
    async (holder) => {
      const box = sandbox(holder, { PULUMI_DIY_BACKEND_GZIP: "true" });
      const [first, second] = holder === "purlin" ? [{}, asPeer(box)] : [asPeer(box), {}];
      box.program(
        `new Thing("a"); (function wait() { if (!require("fs").existsSync("go")) setTimeout(wait, 20); })();`,
      );
      await box.ok("stack init dev", first);
      const { done } = box.start("up --yes --skip-preview", first);
      await eventually(() => box.objects().length > 0, "the holder is at work");
      const refused = await box.run("destroy --yes --skip-preview --stack dev", second);
      box.write("go", "");
      expect((await done).code).toBe(0);
      expect(refused.all).toContain("the stack is currently locked by");
      box.program(`new Thing("a"); new Thing("b");`);
      await box.ok("up --yes --skip-preview --stack dev", second);
      await box.ok("destroy --yes --skip-preview", first);
      expect(box.mutations().sort()).toEqual(["Create a", "Create b", "Delete a-1", "Delete b-1"]);
    },
  );

  const crashTest = IS_LONG || kind === "file" || kind === "s3" ? test : test.skip;
  crashTest("after our crash Pulumi warns, and we then name what only the journal knew", async () => {
    const box = sandbox("crash").program(
      `new Thing("c", {}, { dependsOn: new Thing("b", {}, { dependsOn: new Thing("a") }) });`,
    );
    await box.ok("stack init dev");
    await box.run("up --skip-preview", faults({ "Create c": "kill-engine" }));
    await box.ok("cancel --yes", asPeer(box));
    expect((await box.ok("up --yes --skip-preview", asPeer(box))).all).toMatch(
      /pending operations[^]*run purlin to recover/,
    );
    expect(box.objects()).toEqual(["a-1", "a-2", "b-1", "b-2", "c-1", "c-2"]);

    const { stderr } = await box.ok("up --skip-preview --expect-no-changes");
    for (const stray of [`${urnOf("a")} (ID a-1)`, `${urnOf("b")} (ID b-1)`, `${urnOf("c")}\n`])
      expect(stderr).toContain(stray);
    await box.ok([
      "refresh",
      "--skip-preview",
      ...["a", "b", "c"].flatMap((name) => ["--import-pending-creates", urnOf(name), `${name}-1`]),
    ]);
    await box.up();
    expect(box.objects()).toEqual(["a-2", "b-2", "c-2"]);
  });
});
