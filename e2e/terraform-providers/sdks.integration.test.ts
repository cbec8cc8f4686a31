// The plugin in this process, with providers that are built on Terraform's two SDKs behind it.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { containsSecrets, revealSecrets, Secret, Unknown } from "@purlin/model";
import { fromWireProperties, toWireProperties } from "@purlin/protocol";
import { checkPackage, parseSchema } from "@purlin/schema";
import { cleanUp, contextIn, newFolder, start, TestResource } from "../../packages/provider-terraform/test/harness.js";
import { TOOLS } from "../support/tool-paths.js";
import { linkProvider, MIRROR } from "./support.js";

afterEach(cleanUp);

async function lab(env = {}) {
  const context = contextIn(newFolder(), env);
  const { cwd: folder, printed } = context;
  const provider = await start(context, [linkProvider(folder, "lab_v1.0.0")], { folder, labels: '{"team":"red"}' });
  return { folder, printed, provider, thing: new TestResource(provider, "lab:index/thing:Thing") };
}

async function legacy() {
  const context = contextIn(newFolder());
  const provider = await start(context, [linkProvider(context.cwd, "legacy")]);
  const note = (name: string) => readFileSync(join(context.cwd, name), "utf8");
  return { provider, note, box: new TestResource(provider, "legacy:index/box:Box") };
}

describe("protocol 6, on terraform-plugin-framework", () => {
  const INPUTS = {
    name: "one",
    ratio: 0.1,
    extra: { a_key: [1, "two", null], nothing: null },
    zones: ["b", "a", "b"],
    rules: [{ fromPort: 80 }, { fromPort: 53, protocol: "udp" }],
    login: { userName: "ada", password: "hunter2" },
    mounts: JSON.parse('{"my_home": {"readOnly": true}, "__proto__": {}}'),
    dataDisk: [{ diskKind: "ssd" }],
  };

  test("every kind of value comes back, and is no change afterwards", async () => {
    const { thing, folder } = await lab();
    await thing.create({ ...INPUTS, oneTime: "only once" });
    expect(thing.plain).toMatchObject({ ...INPUTS, zones: ["a", "b"], allLabels: { team: "red" }, revision: 1 });
    expect(Object.keys(thing.plain.mounts!)).toContain("__proto__");
    expect(thing.outputs.login).toEqual({ userName: "ada", password: expect.any(Secret) });
    expect(readFileSync(join(folder, "one.once"), "utf8")).toBe("only once");
    expect(JSON.stringify(thing.plain)).not.toContain("only once");
    expect(await thing.diff({ ...INPUTS, zones: ["a", "b"], rules: INPUTS.rules.toReversed() })).toEqual({});
  });

  test("the plan decides between an update and a replacement, and private state is kept", async () => {
    const { thing } = await lab();
    await thing.create(INPUTS);
    const changed = { ...INPUTS, note: "n", ratio: null, mounts: { ...INPUTS.mounts, my_home: { readOnly: false } } };
    expect(await thing.diff(changed)).toEqual({ note: "ADD", ratio: "DELETE", "mounts.my_home.readOnly": "UPDATE" });
    expect(await thing.diff({ ...INPUTS, dataDisk: [{ diskKind: "tape" }], rules: [] })).toEqual({
      "dataDisk[0].diskKind": "UPDATE_REPLACE",
      rules: "DELETE",
    });
    await expect(thing.update({ ...INPUTS, name: "two" })).rejects.toThrow("plans a replacement, because of name");
    await thing.update(changed);
    await thing.read(changed);
    await thing.update(INPUTS);
    expect(thing.plain.revision).toBe(3);
  });

  test("unknowns are checked, planned and previewed", async () => {
    const { thing } = await lab();
    const unknown = {
      name: new Unknown(),
      zones: ["a", new Unknown()],
      extra: [new Unknown()],
      dataDisk: new Unknown(),
    };
    expect(await thing.failures(unknown)).toEqual({});
    await thing.create(unknown, { preview: true });
    expect(thing.outputs).toMatchObject({ ...unknown, revision: new Unknown() });
    await thing.create({ name: "one" });
    expect(await thing.diff({ name: new Unknown() })).toEqual({ name: "UPDATE_REPLACE" });
    expect(await thing.diff({ name: "one", note: new Unknown() })).toEqual({ note: "ADD" });
  });

  test("a number keeps the digits that a double does not have", async () => {
    const { thing } = await lab();
    await thing.create({ name: "one", ratio: "9007199254740993" });
    expect(await thing.diff({ name: "one", ratio: "9007199254740993" })).toEqual({});
    expect(await thing.diff({ name: "one", ratio: "9007199254740992" })).toEqual({ ratio: "UPDATE" });
    expect(await thing.diff({ name: "one" }, { ignoreChanges: ["ratio"] })).toEqual({});
  });

  test("a refresh finds drift and loss, and ignoreChanges keeps what the object has", async () => {
    const { thing, folder } = await lab();
    await thing.create({ name: "one", rules: [{ fromPort: 80 }] });
    writeFileSync(join(folder, "one"), "drift");
    const inputs = { name: "one", rules: [{ fromPort: 80 }] };
    expect(await thing.read(inputs)).toEqual({ ...inputs, note: "drift" });
    expect(await thing.diff(inputs)).toEqual({ note: "DELETE" });
    await thing.update({ ...inputs, ratio: 1 }, { ignoreChanges: ["note"] });
    expect(readFileSync(join(folder, "one"), "utf8")).toBe("drift");
    rmSync(join(folder, "one"));
    await thing.read(inputs);
    expect(thing.id).toBe("");
  });

  test("the provider's diagnostics are named by our paths", async () => {
    const { thing, printed } = await lab();
    expect(await thing.failures({ name: 1, dataDisk: [{ diskKind: "tape" }, { diskKind: "floppy" }] })).toEqual({
      "dataDisk[1].diskKind": "Unknown kind of disk: Choose ssd or tape.",
    });
    expect(printed).toEqual(["warning: dataDisk[0].diskKind: Tapes are slow\n"]);
  });

  test("state is upgraded by a newer provider, and refused by an older one", async () => {
    const { provider, folder } = await lab();
    const record = await new TestResource(provider, "lab:index/record:Record").create({ text: "a,b" });
    expect(record.id).toBe("none");
    record.provider = await start(contextIn(folder), [linkProvider(folder, "lab_v2.0.0")], { folder });
    expect(await record.diff({ words: ["a", "c"] })).toEqual({ "words[1]": "UPDATE" });
    expect(await record.read({ text: "a,b" })).toEqual({ words: ["a", "b"] });
    expect(await record.diff({ words: ["a", "b"] })).toEqual({});
    record.provider = provider;
    await expect(record.delete()).rejects.toMatchObject({ code: "STATE_TOO_NEW" });
  });

  test("a provider that prints a lot does not block", async () => {
    const { thing } = await lab({ LAB_FAULT: "chatter" });
    expect((await thing.create({ name: "one" })).id).toBe("one");
  });

  test("the schema is valid, and a function keeps a secret", async () => {
    const { provider } = await lab();
    const document = await parseSchema((await provider.getSchema({})).schema, "lab");
    expect(await checkPackage(document, async () => undefined)).toEqual([]);
    const args = toWireProperties({ separator: "+", words: ["a", new Secret("b")] });
    const { result } = fromWireProperties(
      (await provider.invoke({ tok: "lab:index/joinWords:joinWords", args })).return,
    );
    expect((result as Secret).value).toBe("a+b");
  });
});

describe("protocol 5, on the older SDK", () => {
  const INPUTS = { name: "one", lid: { material: "tin" }, slot: [{ width: 0.1 }, { width: 2, label: "wide" }] };

  test("a block that cannot repeat is one object, in values, paths and the mapping", async () => {
    const { box, provider } = await legacy();
    await box.create(INPUTS);
    expect(box.plain.lid).toEqual({ material: "tin", hingeCount: 2 });
    expect(await box.diff({ ...INPUTS, slot: INPUTS.slot.toReversed() })).toEqual({});
    expect(await box.diff({ ...INPUTS, lid: { material: "tin", hingeCount: 3 } })).toEqual({
      "lid.hingeCount": "UPDATE",
    });
    expect(await box.diff({ ...INPUTS, lid: { material: "oak" } })).toEqual({ "lid.material": "UPDATE_REPLACE" });
    expect(await box.diff({ ...INPUTS, lid: null })).toEqual({ lid: "DELETE_REPLACE" });
    expect(Object.keys(await box.failures({ lid: { hingeCount: 5 } }))).toEqual(["lid.hingeCount"]);

    const mapping = JSON.parse(Buffer.from((await provider.getMapping({ key: "terraform" })).data).toString());
    expect(mapping.resources.legacy_box).toMatchObject({
      tok: "legacy:index/box:Box",
      fields: { lid: { maxItemsOne: true, element: { fields: { hinge_count: { name: "hingeCount" } } } } },
    });
    expect(mapping.provider.resources.legacy_box.slot).toMatchObject({ type: 7, block: true });
  });

  test("customTimeouts reach the provider, and leave no change behind", async () => {
    const { box, note } = await legacy();
    await box.create(INPUTS, { timeout: 90 });
    expect([note("one"), await box.diff(INPUTS)]).toEqual(["create 1m30s", {}]);
    const changed = { ...INPUTS, tags: { a: "b" }, timeouts: { update: "3m" } };
    await box.update(changed);
    expect(note("one")).toBe("update 3m0s");
    await box.delete({ timeout: 7 });
    expect(note("one")).toBe("delete 7s");
  });

  test("an import leaves out one of two inputs that exclude each other", async () => {
    const { box } = await legacy();
    box.id = "one";
    const inputs = await box.read();
    expect(inputs).toEqual({ name: "one" });
    expect(await box.diff(inputs)).toEqual({});
  });
});

test("the instances of a state file are adopted as they are, with no importer", async () => {
  const folder = newFolder();
  writeFileSync(
    join(folder, "main.tf"),
    `resource "tls_private_key" "a" { algorithm = "ED25519" }
     resource "null_resource" "a" { triggers = { open = "plain", closed = sensitive("sesame") } }`,
  );
  const env = { HOME: folder, CHECKPOINT_DISABLE: "1" };
  const providers = ["tls", "null"].map((name) => `${name} = { source = "registry.terraform.io/hashicorp/${name}" }`);
  writeFileSync(join(folder, "versions.tf"), `terraform {\nrequired_providers {\n${providers.join("\n")}\n}\n}`);
  for (const args of [
    ["init", `-plugin-dir=${MIRROR.PURLIN_TERRAFORM_MIRROR}`],
    ["apply", "-auto-approve"],
  ])
    execFileSync(join(TOOLS, "terraform/bin/tofu"), args, { cwd: folder, env });
  const { resources } = JSON.parse(readFileSync(join(folder, "terraform.tfstate"), "utf8"));

  const adopt = async (type: string, token: string) => {
    const [instance] = resources.find((resource) => resource.type === type).instances;
    const resource = new TestResource(await start(contextIn(folder, MIRROR), [token.split(":")[0]!]), token);
    resource.id = "anything";
    resource.wire = toWireProperties({
      __terraform: new Secret({
        version: 1,
        schemaVersion: instance.schema_version,
        attributes: JSON.stringify(instance.attributes),
        sensitiveAttributes: instance.sensitive_attributes,
      }),
    });
    const inputs = await resource.read();
    expect(resource.id).toBe(instance.attributes.id);
    return { resource, inputs, attributes: instance.attributes };
  };
  const key = await adopt("tls_private_key", "tls:index/privateKey:PrivateKey");
  expect((key.resource.outputs.privateKeyPem as Secret).value).toBe(key.attributes.private_key_pem);
  expect(containsSecrets(key.resource.outputs.publicKeyPem!)).toBe(false);
  expect(await key.resource.diff({ algorithm: "ED25519" })).toEqual({});

  const marker = await adopt("null_resource", "null:index/resource:Resource");
  expect(revealSecrets(marker.inputs)).toEqual({ triggers: { open: "plain", closed: "sesame" } });
  expect(JSON.stringify([marker.inputs, marker.resource.outputs])).not.toContain("sesame");
});
