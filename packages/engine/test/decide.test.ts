import { applyIgnoreChanges, carrySecrets, createUrn, Secret, type Urn, UrnPatterns } from "@purlin/model";
import { resolveAliases } from "../src/decide/aliases.js";
import { createAutonamer } from "../src/decide/autonaming.js";
import { normalizeAliases } from "../src/monitor/wire-aliases.js";
import { defaultProviderName } from "../src/providers/package-spec.js";

const urn = (type: string, name: string, parent?: Urn) => createUrn({ stack: "s", project: "p", type, name, parent });

test("a child inherits its parent's alias, with and without the parent's old name", () => {
  const [parent, was] = [urn("m:i:New", "new"), urn("m:i:Old", "old")];
  const aliases = resolveAliases({
    urn: urn("t:i:T", "new-x", parent),
    parent,
    aliases: [],
    namesOf: () => ({ urn: parent, aliases: [was] }),
  });
  expect(aliases).toEqual([urn("t:i:T", "old-x", was), urn("t:i:T", "new-x", was)]);
});

test("the aliases of an old Node SDK have their parents turned round", () => {
  const spec = (parent) => ({ alias: { $case: "spec", value: { name: "a", parent } } });
  const request = {
    aliasURNs: [],
    aliasSpecs: false,
    aliases: [spec({ $case: "noParent", value: true }), spec(undefined)],
  } as never;
  expect(normalizeAliases(request, { "user-agent": "grpc-node-js/1.0" })).toEqual([
    spec(undefined),
    spec({ $case: "noParent", value: true }),
  ]);
});

test("a list that has one secret of its own still hides another that it echoes", () => {
  const source = { list: [new Secret("ours"), new Secret("theirs"), "plain"] };
  expect(carrySecrets({ list: [new Secret("theirs"), "ours"] }, source).list).toBeInstanceOf(Secret);
  expect(carrySecrets({ list: [new Secret("theirs"), "plain"] }, source).list).toHaveLength(2);
});

test("ignoreChanges restores, removes and keeps a secret secret", () => {
  const olds = { tags: new Secret({ a: "old" }), list: [{ id: 1 }] };
  const result = applyIgnoreChanges({ tags: { a: "new", b: "new" }, list: [{ id: 2 }, { id: 3 }], added: 1 }, olds, [
    "tags.a",
    "list[*].id",
    "added",
  ]);
  expect([(result.tags as Secret).value, result.list, result.added]).toEqual([
    { a: "old", b: "new" },
    [{ id: 1 }, { id: 3 }],
    undefined,
  ]);
});

test.each([
  ["**::web-*", true],
  ["*::web-1", false],
  ["urn:pulumi:s::p::t:*:T::*", true],
  [`${"**e".repeat(40)}x`, false],
])("the pattern %s matches: %s", (pattern, expected) => {
  expect(new UrnPatterns("--target", [pattern]).matches(urn("t:i:T", "web-1"))).toBe(expected);
});

test("the most specific autonaming wins, and its random parts follow the seed", () => {
  const setting = {
    mode: "verbatim",
    providers: { t: { pattern: "${stack}-${name}-${hex(6)}", resources: { "t:i:Off": { mode: "disabled" } } } },
  };
  const name = (type: string, seed = 1) =>
    createAutonamer(setting, (key) => (key === "stack" ? "s" : undefined))(urn(type, "a"), Buffer.from([seed]));
  expect([name("u:i:T"), name("t:i:Off"), name("t:i:T")]).toMatchObject([
    { mode: "enforce", proposedName: "a", deleteBeforeReplace: true },
    { mode: "disable" },
    { mode: "propose", proposedName: expect.stringMatching(/^s-a-[0-9a-f]{6}$/), deleteBeforeReplace: false },
  ]);
  expect(new Set([1, 1, 2].map((seed) => name("t:i:T", seed)?.proposedName)).size).toBe(2);
  expect(() => createAutonamer({ pattern: "${config.missing}" }, () => undefined)).toThrow("${config.missing}");
});

test("a default provider is named after its version and source", () => {
  expect(defaultProviderName({ name: "t", version: "1.2.3-rc.1+b7", downloadUrl: "github://api.github.com/o" })).toBe(
    "default_1_2_3_rc_1_b7_github_/api.github.com/o",
  );
});
