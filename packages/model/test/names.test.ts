import {
  asUrn,
  createUrn,
  errnoOf,
  errorFromDetail,
  hasObject,
  isDefaultProviderUrn,
  isPurlinError,
  messageOf,
  packageOf,
  parseProviderReference,
  parseUrn,
  PurlinError,
  readVersioned,
  renameStackIn,
  stackUrn,
} from "../src/index.js";

const ROOT = stackUrn("p", "dev");
const PROVIDER = "urn:pulumi:dev::p::pulumi:providers:aws::default_7_0_0";

test("a URN has the types of all ancestors but the root, and any name", () => {
  const group = createUrn({ stack: "dev", project: "p", type: "my:i:Group", name: "g", parent: ROOT });
  const child = createUrn({ stack: "dev", project: "p", type: "aws:s3:Bucket", name: "a::b\n", parent: group });
  expect([ROOT, child]).toEqual([
    "urn:pulumi:dev::p::pulumi:pulumi:Stack::p-dev",
    "urn:pulumi:dev::p::my:i:Group$aws:s3:Bucket::a::b\n",
  ]);
  expect(parseUrn(child)).toMatchObject({ stack: "dev", project: "p", type: "aws:s3:Bucket", name: "a::b\n" });
  expect(() => asUrn("urn:pulumi:dev::p")).toThrow("is not a URN");
});

test("a provider reference is a provider's URN and an ID", () => {
  expect(parseProviderReference(`${PROVIDER}::7`)).toEqual({ urn: PROVIDER, id: "7" });
  expect(() => parseProviderReference(`${ROOT}::7`)).toThrow("is not a provider reference");
  expect([PROVIDER, PROVIDER.replace("_7_0_0", "s")].map(isDefaultProviderUrn)).toEqual([true, false]);
  const types = ["pulumi:providers:aws", "aws:s3:Bucket"];
  expect(types.map(packageOf)).toEqual(["aws", "aws"]);
  expect(types.map((type) => hasObject({ type, custom: true }))).toEqual([false, true]);
});

test("renaming a stack renames its root and every reference", () => {
  const resource = { urn: asUrn("urn:pulumi:dev::p::t:i:T::a"), type: "t:i:T", custom: true };
  const resources = [{ ...resource, parent: ROOT, provider: `${PROVIDER}::7` }];
  expect(renameStackIn({ resources }, { project: "q", stack: "prod" }).resources).toMatchObject([
    {
      urn: "urn:pulumi:prod::q::t:i:T::a",
      parent: "urn:pulumi:prod::q::pulumi:pulumi:Stack::q-prod",
      provider: "urn:pulumi:prod::q::pulumi:providers:aws::default_7_0_0::7",
    },
  ]);
});

test.each<[object, unknown, string]>([
  [{ version: 5 }, {}, "STATE_TOO_NEW"],
  [{ version: 4, features: ["unheard-of"] }, {}, "STATE_TOO_NEW"],
  [{}, {}, "STATE_UNREADABLE"],
  [{ version: 3 }, undefined, "STATE_UNREADABLE"],
  [{ version: 3 }, { resources: [{ urn: ROOT, dependencies: [1] }] }, "STATE_UNREADABLE"],
  [{ version: 3 }, { pending_operations: [{}] }, "STATE_UNREADABLE"],
])("the checkpoint %j with %j is refused", (envelope, deployment, code) => {
  expect(() => readVersioned(envelope as never, deployment as never, "here")).toThrow(
    expect.objectContaining({ code }),
  );
});

test("an error has its code's next step, and is recognised after it crosses a process", () => {
  const error = errorFromDetail({ code: "SNAPSHOT_INTEGRITY", message: "broken", hint: "" });
  expect(error.hint).toBe("Run `purlin state repair`.");
  expect(new PurlinError("SNAPSHOT_INTEGRITY", "broken", { hint: "Better." }).hint).toBe("Better.");
  expect([isPurlinError({ ...error }, "SNAPSHOT_INTEGRITY"), isPurlinError(error, "USAGE")]).toEqual([true, false]);
  expect([messageOf(error), messageOf("text"), errnoOf({ code: "ENOENT" })]).toEqual(["broken", "text", "ENOENT"]);
});
