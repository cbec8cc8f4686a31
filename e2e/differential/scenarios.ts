// Each scenario runs through both CLIs. `needs` is the minor release of Pulumi 3 to compare it with, at least.

export interface Step {
  /** Replaces the program. */
  program?: string;
  /** The default is `up`. `@name` stands for the URN of a Thing. */
  run?: string;
  faults?: Record<string, string>;
  /** Objects that appear, change or vanish first. */
  cloud?: Record<string, object | null>;
  fails?: boolean;
}

export interface Scenario {
  name: string;
  needs?: number;
  /** A string is a program to run `up` on. */
  steps: (string | Step)[];
  config?: Record<string, unknown>;
  /** The dependencies fix the order of all mutations, so that is compared too. */
  ordered?: boolean;
  /** Compares only mutations. The reason is in docs/compatibility.md, under this heading. */
  asksDifferently?: string;
}

const thing = (name: string, inputs = "", options = "") =>
  `const ${name} = new Thing("${name}", {${inputs}}, {${options}});`;
const chain = (a: string, options = "") =>
  thing("a", a, options) + thing("b", "replaceOn: a.computed") + thing("c", "value: b.computed");
const trio = (n: number) => thing("a", `v: ${n}`) + thing("b", `v: ${n}`, "dependsOn: a") + thing("c", `v: ${n}`);
const hosted = (config: string) => `const p = new Provider("p", {${config}});` + thing("a", "", "provider: p");
const hook = (name: string) =>
  `const ${name} = new pulumi.ResourceHook("${name}", (args) => void require("fs").appendFileSync(process.env.TEST_CALLS, JSON.stringify({ method: "${name}", name: args.name, id: args.id || undefined }) + "\\n"));`;
const hooked = (n: number) =>
  hook("before") +
  hook("after") +
  thing(
    "a",
    `v: ${n}`,
    "hooks: { beforeCreate: [before], afterCreate: [after], beforeUpdate: [before], afterUpdate: [after], beforeDelete: [before], afterDelete: [after] }",
  );
const outside = (id: string) => `const a = new Thing("a", {}, { id: "${id}" });`;
const FOUND = { found: { v: 1 }, other: { v: 2 } };
const DBR = "deleteBeforeReplace: true";

export const SCENARIOS: Scenario[] = [
  // Steps.
  { name: "create, same and delete", ordered: true, steps: [chain(""), {}, ""] },
  { name: "update", ordered: true, steps: [thing("a", "v: 1"), thing("a", "v: 2")] },
  {
    name: "a provider with no opinion on a diff",
    steps: [thing("a", "noOpinion: true, v: 1"), thing("a", "noOpinion: true, v: 2")],
  },
  { name: "create before delete, down a chain", ordered: true, steps: [chain("replaceV: 1"), chain("replaceV: 2")] },
  {
    name: "delete before replace takes only what must go",
    ordered: true,
    steps: [chain("replaceV: 1", DBR), chain("replaceV: 2", DBR)],
  },
  {
    name: "delete before replace at the provider's wish",
    ordered: true,
    steps: [chain("replaceV: 1, deleteFirst: true"), chain("replaceV: 2, deleteFirst: true")],
  },
  {
    name: "deleteBeforeReplace: false overrides the provider",
    ordered: true,
    steps: [1, 2].map((n) => thing("a", `replaceV: ${n}, deleteFirst: true`, "deleteBeforeReplace: false")),
  },
  {
    name: "a pending delete is retried",
    needs: 260,
    steps: [
      thing("a", "replaceV: 1"),
      { program: thing("a", "replaceV: 2"), faults: { "Delete a": "error" }, fails: true },
      {},
    ],
  },
  {
    name: "a pending replacement is created",
    asksDifferently: "A forced replacement",
    needs: 260,
    steps: [
      thing("a", "replaceV: 1", DBR),
      { program: thing("a", "replaceV: 2", DBR), faults: { "Create a": "error" }, fails: true },
      {},
    ],
  },
  {
    name: "a pending replacement is dropped",
    steps: [
      thing("a", "replaceV: 1", DBR),
      { program: thing("a", "replaceV: 2", DBR), faults: { "Create a": "error" }, fails: true },
      "",
    ],
  },
  { name: "a failed create", steps: [{ program: chain(""), faults: { "Create b": "error" }, fails: true }] },
  {
    name: "a failed update",
    steps: [thing("a", "v: 1"), { program: thing("a", "v: 2"), faults: { "Update a": "error" }, fails: true }],
  },
  {
    name: "a partial create is updated next time",
    steps: [{ program: thing("a"), faults: { "Create a": "partial" }, fails: true }, {}],
  },
  {
    name: "a partial update",
    needs: 260,
    steps: [thing("a", "v: 1"), { program: thing("a", "v: 2"), faults: { "Update a": "partial" }, fails: true }],
  },
  { name: "refused inputs", steps: [{ program: thing("a", "invalid: true"), fails: true }] },
  {
    name: "read and discard",
    steps: [{ program: outside("found") + thing("b", "from: a.computed"), cloud: FOUND }, ""],
  },
  { name: "a read replaces a managed resource", steps: [thing("a"), { program: outside("found"), cloud: FOUND }] },
  { name: "a read of the same object gives it up", steps: [thing("a"), outside("a-1")] },
  { name: "a managed resource replaces a read", steps: [{ program: outside("found"), cloud: FOUND }, thing("a")] },
  { name: "views", needs: 176, steps: [thing("a", "view: 1"), thing("a", "view: 2"), {}, ""] },
  {
    name: "refreshBeforeUpdate",
    needs: 176,
    steps: [thing("a", "refreshFirst: true, v: 1"), { cloud: { "a-1": { refreshFirst: true, v: 5 } } }],
  },

  { name: "a logged error", steps: [thing("a"), `pulumi.log.error("bad");` + thing("a")] },

  // Values.
  {
    name: "secrets and stack outputs",
    config: { key: "plain" },
    steps: [
      thing("a", `key: pulumi.secret("x"), nested: { k: [pulumi.secret(1)] }, c: config.get("key")`) +
        "exports.key = a.key; exports.id = a.id;",
    ],
  },
  {
    name: "secrets for a provider that has none",
    steps: [
      {
        program: thing("a", `key: pulumi.secret("x"), nested: { k: pulumi.secret(1), open: 2 }`),
        faults: { Configure: "no-secrets" },
      },
    ],
  },
  {
    name: "assets and archives",
    steps: [
      thing(
        "a",
        `text: new pulumi.asset.StringAsset("é"), pack: new pulumi.asset.AssetArchive({ "z/b": new pulumi.asset.FileAsset("package.json"), ["long/".repeat(40) + "é"]: new pulumi.asset.StringAsset("x") })`,
      ),
    ],
  },
  { name: "resource references", needs: 260, steps: [thing("a") + thing("b", `ref: a, group: new Group("g")`)] },
  {
    name: "invokes",
    config: { "test:region": "north" },
    steps: [`exports.got = pulumi.runtime.invoke("test:index:echo", { v: 1 });`],
  },
  { name: "a preview with unknowns", steps: [chain("replaceV: 1"), { program: chain("replaceV: 2"), run: "preview" }] },

  // Options.
  {
    name: "an alias by name",
    steps: [
      thing("a") + thing("c", "", "dependsOn: a"),
      thing("b", "", `aliases: [{ name: "a" }]`) + thing("c", "", "dependsOn: b"),
    ],
  },
  {
    name: "an alias by URN, with a replacement",
    steps: [
      thing("a", "replaceV: 1"),
      thing("b", "replaceV: 2", `aliases: ["urn:pulumi:dev::p::test:index:Thing::a"]`),
    ],
  },
  {
    name: "an alias for a new parent",
    steps: [thing("a"), thing("a", "", `parent: new Group("g"), aliases: [{ parent: pulumi.rootStackResource }]`)],
  },
  {
    name: "inherited aliases",
    steps: [
      `new Thing("old-x", {}, { parent: new Group("old") });`,
      `new Thing("new-x", {}, { parent: new Group("new", { aliases: [{ name: "old", type: "my:index:Group" }] }, "my:index:Set") });`,
    ],
  },
  {
    name: "an alias for a parent that moves too",
    needs: 260,
    steps: [
      thing("db", "", `parent: new Group("g")`),
      `const top = new Group("top", {}, "my:index:Top"); const g = new Group("g", { parent: top, aliases: [{ parent: pulumi.rootStackResource }] });` +
        thing("db", "", "parent: top, aliases: [{ parent: g }]"),
    ],
  },
  { name: "protect refuses a delete", steps: [thing("a", "", "protect: true"), { program: "", fails: true }] },
  {
    name: "protect refuses a replacement",
    asksDifferently: "A refused replacement",
    steps: [
      thing("a", "replaceV: 1", "protect: true"),
      { program: thing("a", "replaceV: 2", "protect: true"), fails: true },
    ],
  },
  {
    name: "protect is inherited, and can be lifted",
    steps: [thing("a", "", `parent: new Group("g", { protect: true })`), thing("a", "", `parent: new Group("g")`), ""],
  },
  {
    name: "retainOnDelete",
    steps: [thing("a", "replaceV: 1", "retainOnDelete: true"), thing("a", "replaceV: 2", "retainOnDelete: true"), ""],
  },
  {
    name: "deletedWith",
    steps: [
      thing("a") + thing("b", "", "deletedWith: a") + thing("c", "", "deletedWith: a"),
      thing("a") + thing("b", "", "deletedWith: a"),
      "",
    ],
  },
  {
    name: "replaceWith",
    needs: 207,
    asksDifferently: "A forced replacement",
    steps: [1, 2].map((n) => thing("a", `replaceV: ${n}`) + thing("b", "", "replaceWith: [a]")),
  },
  {
    name: "replacementTrigger",
    needs: 208,
    asksDifferently: "A forced replacement",
    steps: [1, 1, 2].map((n) => thing("a", "", `replacementTrigger: ${n}`)),
  },
  {
    name: "ignoreChanges with wildcards",
    steps: [1, 2].map((n) =>
      thing(
        "a",
        `v: ${n}, w: ${n}, rules: [{ id: ${n}, port: ${n} }], tags: { x: ${n} }`,
        `ignoreChanges: ["v", "rules[*].id", "tags.*"]`,
      ),
    ),
  },
  {
    name: "replaceOnChanges",
    steps: [1, 2].map(
      (n) =>
        thing("a", `v: ${n}`, `replaceOnChanges: ["*"]`) +
        thing("b", `noOpinion: true, m: { x: ${n} }`, `replaceOnChanges: ["m.x"]`) +
        thing("c", `v: ${n}`, `replaceOnChanges: ["w"]`),
    ),
  },
  { name: "hideDiffs", needs: 202, steps: [1, 2].map((n) => thing("a", `v: ${n}`, `hideDiffs: ["v"]`)) },
  { name: "additionalSecretOutputs", steps: [thing("a", "", `additionalSecretOutputs: ["computed"]`)] },
  {
    name: "customTimeouts",
    steps: [
      ...[1, 2].map((n) => thing("a", `v: ${n}`, `customTimeouts: { create: "1m30s", update: "2h", delete: "500ms" }`)),
      "",
    ],
  },
  {
    name: "the import option",
    needs: 260,
    asksDifferently: "An import",
    steps: [{ program: thing("a", "v: 1", `import: "found"`), cloud: FOUND }, {}],
  },
  {
    name: "the import option refuses a replacement, until it is removed",
    needs: 260,
    asksDifferently: "An import",
    steps: [
      { program: thing("a", "v: 1", `import: "found"`), cloud: FOUND },
      { program: thing("a", "v: 1, replaceV: 1", `import: "found"`), fails: true },
      thing("a", "v: 1"),
      thing("a", "v: 1, replaceV: 1"),
    ],
  },
  {
    name: "an import that is then updated",
    needs: 174,
    asksDifferently: "An import",
    steps: [{ program: thing("a", "v: 7", `import: "found"`), cloud: FOUND }],
  },
  {
    name: "an import replaces a managed resource",
    asksDifferently: "An import",
    steps: [thing("a", "v: 2"), { program: thing("a", "v: 2", `import: "other"`), cloud: FOUND }],
  },
  {
    name: "dependsOn through a component",
    ordered: true,
    steps: [
      `const g = new Group("g");` + thing("a", "", "parent: g") + thing("b", "", "dependsOn: g"),
      { run: "destroy" },
    ],
  },
  {
    name: "the providers of a component",
    steps: [thing("a", "", `parent: new Group("g", { providers: [new Provider("p", { region: "west" })] })`)],
  },
  {
    name: "version and pluginDownloadURL",
    steps: [thing("a", "", `version: "1.0.0-rc.1", pluginDownloadURL: "https://127.0.0.1/a//b"`)],
  },
  {
    name: "envVarMappings",
    needs: 220,
    steps: [thing("a", "", `provider: new Provider("p", {}, { envVarMappings: { USER: "TEST_MAPPED" } })`)],
  },
  {
    name: "transforms",
    needs: 126,
    steps: [
      `const add = (key) => ({ custom, props, opts }) => custom ? { props: { ...props, order: (props.order ?? "") + key }, opts: { ...opts, retainOnDelete: true } } : undefined; pulumi.runtime.registerResourceTransform(add("s"));` +
        thing("a", "", `transforms: [add("o")], parent: new Group("g", { transforms: [add("p")] })`),
    ],
  },
  {
    name: "a stack transform that changes nothing",
    needs: 260,
    ordered: true,
    steps: [1, 2].map(
      (n) =>
        `pulumi.runtime.registerResourceTransform(({ props, opts }) => ({ props, opts }));` +
        thing("a", `replaceV: ${n}`, DBR) +
        thing("b", `replaceOn: a.computed, nested: { open: 1, pw: pulumi.secret("x") }`),
    ),
  },
  {
    name: "a transform clears an inherited option",
    needs: 260,
    steps: [
      thing(
        "a",
        "",
        `parent: new Group("g", { protect: true, retainOnDelete: true }), transforms: [({ props, opts }) => ({ props: { ...props, saw: opts.retainOnDelete }, opts: { ...opts, protect: false, retainOnDelete: false } })]`,
      ),
    ],
  },
  {
    name: "invoke transforms",
    needs: 126,
    steps: [
      `pulumi.runtime.registerInvokeTransform(({ args, opts }) => ({ args: { ...args, added: 1 }, opts })); exports.got = pulumi.runtime.invoke("test:index:echo", { v: 1 });`,
    ],
  },
  { name: "resource hooks", needs: 182, steps: [hooked(1), hooked(2), hook("before") + hook("after")] },
  {
    name: "delete hooks need --run-program",
    needs: 182,
    steps: [hooked(1), { run: "destroy", fails: true }, { run: "destroy --run-program" }],
    asksDifferently: "--run-program",
  },
  {
    name: "error hooks",
    needs: 219,
    steps: [
      {
        program: thing("a", "", `hooks: { onError: [new pulumi.ErrorHook("again", () => true)] }`),
        faults: { "Create a": "error-once" },
      },
    ],
  },
  { name: "taint", needs: 192, steps: [thing("a"), { run: "state taint @a" }, {}] },

  // Providers.
  { name: "a provider is updated", steps: [hosted("token: 'one'"), hosted("token: 'two'"), { run: "destroy" }] },
  {
    name: "a provider is replaced",
    ordered: true,
    asksDifferently: "A forced replacement",
    steps: [hosted("region: 'east'"), hosted("region: 'west'")],
  },
  {
    name: "a default provider is upgraded",
    steps: ["1.0.0", "2.0.0"].map((version) => thing("a", "", `version: "${version}"`)),
  },
  { name: "from the default provider to an explicit one", needs: 260, steps: [thing("a"), hosted("")] },
  {
    name: "unknown provider config in a preview",
    steps: [{ program: thing("b") + hosted("region: b.computed"), run: "preview" }, {}],
  },
  {
    name: "a parameterized package",
    needs: 129,
    steps: [
      `const ref = pulumi.runtime.registerPackage({ baseProviderName: "test", baseProviderVersion: "1.0.0", baseProviderDownloadUrl: "", packageName: "sub", packageVersion: "2.0.0", base64Parameter: "aGk=" }); new pulumi.CustomResource("sub:index:Thing", "a", {}, {}, false, ref);`,
      { run: "destroy" },
    ],
  },
  {
    name: "a remote component and its method",
    steps: [
      thing("a") +
        `const pair = new Pair("pair", { value: a.computed }, { protect: false }); exports.said = pair.greet(a.id).greeting;` +
        thing("b", "from: pair.rightId"),
      { run: "destroy" },
    ],
  },
  {
    name: "pulumi:disable-default-providers",
    config: { "pulumi:disable-default-providers": ["test"] },
    steps: [hosted(""), { program: hosted("") + `a.id.apply(() => new Thing("b"));`, fails: true }],
  },
  {
    name: "pulumi:autonaming",
    needs: 146,
    ordered: true,
    config: { "pulumi:autonaming": { pattern: "${project}-${name}" } },
    steps: [thing("a", "replaceV: 1"), thing("a", "replaceV: 2")],
  },
  {
    name: "a stack reference",
    steps: [
      `exports.v = 1; exports.s = pulumi.secret(2);`,
      `const ref = new pulumi.StackReference("organization/p/dev");` +
        thing("a", `v: ref.getOutput("v"), s: ref.getOutput("s")`),
    ],
  },
  {
    name: "getResource",
    steps: [thing("a", "v: 3") + `exports.v = a.urn.apply((urn) => new Thing("a", { v: undefined }, { urn }).v);`],
  },

  // Modes.
  { name: "--target", steps: [trio(1), { program: trio(2), run: "up --target @b" }] },
  {
    name: "--target with a glob, and a create that is left out",
    steps: [{ program: trio(1), run: "up --target **::c" }],
  },
  {
    name: "--target reads afresh",
    needs: 260,
    steps: [
      { program: outside("found") + thing("b", "v: a.computed"), cloud: FOUND },
      { run: "up --target @b", cloud: { found: { v: 5 } } },
    ],
  },
  {
    name: "--target-dependents",
    steps: [
      trio(1),
      { program: trio(2), run: "up --target @a --target-dependents" },
      { run: "destroy --target @a --target-dependents" },
    ],
  },
  {
    name: "a destroy target with dependents is refused",
    steps: [trio(1), { run: "destroy --target @a", fails: true }],
  },
  { name: "--exclude", needs: 158, steps: [trio(1), { program: trio(2), run: "up --exclude @a" }] },
  {
    name: "--exclude-dependents",
    needs: 158,
    steps: [trio(1), { program: trio(2), run: "up --exclude @a --exclude-dependents" }],
  },
  { name: "--replace", steps: [trio(1), { run: "up --replace @c" }] },
  { name: "--target-replace", steps: [trio(1), { program: trio(2), run: "up --target-replace @c" }] },
  {
    name: "--continue-on-error in an update",
    asksDifferently: "A skipped resource",
    steps: [{ program: trio(1), run: "up --continue-on-error", faults: { "Create a": "error" }, fails: true }],
  },
  {
    name: "--continue-on-error in a destroy",
    steps: [trio(1), { run: "destroy --continue-on-error", faults: { "Delete b": "error" }, fails: true }],
  },
  { name: "refresh", steps: [trio(1), { run: "refresh", cloud: { "a-1": null, "c-1": { v: 9 } } }] },
  {
    name: "a targeted refresh",
    steps: [trio(1), { run: "refresh --target @c", cloud: { "a-1": null, "c-1": { v: 9 } } }],
  },
  { name: "--refresh", steps: [trio(1), { run: "up --refresh", cloud: { "a-1": null, "c-1": { v: 9 } } }] },
  {
    name: "--run-program in a refresh",
    needs: 160,
    steps: [hosted("token: 'one'"), { program: hosted("token: 'two'"), run: "refresh --run-program" }],
  },
  {
    name: "--exclude-protected",
    steps: [
      thing("a") + thing("b", "", "protect: true, dependsOn: a") + thing("c"),
      { run: "destroy --exclude-protected" },
    ],
  },
  {
    name: "--preview-only",
    steps: [trio(1), { run: "destroy --preview-only" }, { run: "refresh --preview-only", cloud: { "a-1": null } }],
  },
  {
    name: "the import command",
    asksDifferently: "An import",
    steps: [hosted(""), { run: "import test:index:Thing b found", cloud: FOUND }],
  },
];
