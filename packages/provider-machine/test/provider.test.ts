import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Secret, Unknown } from "@purlin/model";
import { createClient, createNetwork, fromWireProperties, implement, toWireProperties } from "@purlin/protocol";
import { PropertyDiff_Kind, ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { createHandlers } from "../src/provider.js";

const cwd = mkdtempSync(join(tmpdir(), "purlin-machine-"));
afterAll(() => rmSync(cwd, { recursive: true }));
const network = createNetwork();
const handlers = createHandlers({ cwd, env: { PATH: process.env.PATH! }, args: [], network, output: () => undefined });
const provider = createClient(
  ResourceProviderDefinition,
  network.connect((await network.listen([implement(ResourceProviderDefinition, handlers)], "memory")).address),
);
const urn = (type: string) => `urn:pulumi:s::p::machine:index:${type}::x`;

test("inputs are checked, and the schema has every type", async () => {
  const { failures } = await provider.check({ urn: urn("File"), news: { path: 1, mode: "777", other: 1 } });
  expect(failures.map(({ property }) => property)).toEqual(["path", "content", "mode", "other"]);
  expect(Object.keys(JSON.parse((await provider.getSchema({})).schema).resources)).toHaveLength(4);
});

test("a file that exists is not overwritten, and a new path is a replacement", async () => {
  writeFileSync(join(cwd, "mine"), "mine");
  const olds = { path: "mine", content: "a", mode: "0644" };
  await expect(provider.create({ urn: urn("File"), properties: olds })).rejects.toThrow("exists already");
  expect(readFileSync(join(cwd, "mine"), "utf8")).toBe("mine");
  const { detailedDiff } = await provider.diff({
    urn: urn("File"),
    olds,
    news: { ...olds, path: "other", content: "b" },
  });
  expect({ ...detailedDiff }).toMatchObject({
    path: { kind: PropertyDiff_Kind.UPDATE_REPLACE },
    content: { kind: PropertyDiff_Kind.UPDATE },
  });
});

test("a command takes values as text, and its output is as secret as they are", async () => {
  const properties = toWireProperties({
    create: 'touch made; echo "$V"',
    delete: "rm made",
    environment: { V: new Secret("$(false); x") },
  });
  const created = await provider.create({ urn: urn("Command"), properties });
  expect((fromWireProperties(created.properties).stdout as Secret).value).toBe("$(false); x");
  await provider.delete({ urn: urn("Command"), ...created });
  expect(existsSync(join(cwd, "made"))).toBe(false);
  await expect(
    provider.create({ urn: urn("Command"), properties: { create: "echo why >&2; exit 3" } }),
  ).rejects.toThrow("exited with code 3\nwhy");
});

test("an imported random text does not stay in the ID", async () => {
  const { id, properties } = await provider.read({ urn: urn("Random"), id: "hunter22" });
  expect([id === "hunter22", (fromWireProperties(properties).result as Secret).value]).toEqual([false, "hunter22"]);
});

test("a preview runs nothing, and leaves the outputs unknown", async () => {
  const news = { create: "touch previewed" };
  const created = await provider.create({ urn: urn("Command"), properties: news, preview: true });
  const updated = await provider.update({ urn: urn("Command"), news, preview: true });
  for (const { properties } of [created, updated])
    expect(fromWireProperties(properties).stdout).toBeInstanceOf(Unknown);
  expect(existsSync(join(cwd, "previewed"))).toBe(false);
});

test("a random text is secret, and has the length and alphabet that were asked for", async () => {
  const { properties } = await provider.create({ urn: urn("Random"), properties: { length: 40, alphabet: "a😀" } });
  expect((fromWireProperties(properties).result as Secret).value).toMatch(/^[a😀]{40}$/u);
});
