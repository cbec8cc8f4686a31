import {
  createUrn,
  decryptSecrets,
  diffStates,
  displayedId,
  encryptSecrets,
  maskLike,
  maskSecretIds,
  maskSecrets,
  TextSearch,
  withSecretId,
} from "../src/index.js";

const SIGNED = { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270" };
const plain = (plaintext: string) => ({ ...SIGNED, plaintext });
const MASK = { ...SIGNED, ciphertext: "[secret]" };
const thing = (name: string, fields = {}) => ({
  urn: createUrn({ stack: "s", project: "p", type: "t:i:T", name }),
  type: "t:i:T",
  custom: true,
  ...fields,
});

test("all secrets of a document are encrypted in one call, and none in no call", async () => {
  const calls: unknown[] = [];
  const reverse = async (texts: readonly string[]) => (
    calls.push(texts),
    texts.map((text) => [...text].reverse().join(""))
  );
  const document = { a: [plain("12")], b: { c: plain("34") }, d: "56" };
  const encrypted = await encryptSecrets(document, reverse);
  expect(encrypted).toEqual({
    a: [{ ...SIGNED, ciphertext: "21" }],
    b: { c: { ...SIGNED, ciphertext: "43" } },
    d: "56",
  });
  expect(await encryptSecrets(encrypted, reverse)).toBe(encrypted);
  expect(calls).toEqual([["12", "34"]]);
  expect(await decryptSecrets(encrypted, reverse)).toEqual(document);
  expect(maskSecrets(document)).toEqual({ a: [MASK], b: { c: MASK }, d: "56" });
});

test("a value is masked where another has a secret, also if their shapes differ", () => {
  expect(maskLike({ a: [1, 2], b: "x", c: "y" }, { a: [MASK, 2], b: { inner: MASK }, c: {} })).toEqual({
    a: [MASK, 2],
    b: MASK,
    c: "y",
  });
});

test("a secret ID is masked, and so is each value that repeats it", () => {
  const role = withSecretId(thing("role", { id: "role/hush", importID: "hush-too" }));
  const state = {
    resources: [
      role,
      thing("user", { id: "u", inputs: { arns: ["arn:role/hush"], size: 1 }, initErrors: ["no hush-too"] }),
    ],
    pending_operations: [{ type: "creating" as const, resource: withSecretId(thing("new", { id: "7" })) }],
  };
  expect(maskSecretIds(state)).toMatchObject({
    resources: [
      { id: "[secret]", importID: "[secret]" },
      { id: "u", inputs: { arns: ["[secret]"], size: 1 }, initErrors: ["[secret]"] },
    ],
    pending_operations: [{ resource: { id: "[secret]" } }],
  });
  expect(state.resources.map(displayedId)).toEqual(["[secret]", "u"]);
});

test("a diff of two states names what changed, and shows no secret and no secret ID", () => {
  const before = [thing("a", { id: "hush-1", inputs: { key: "hush", list: [1] }, modified: "1" }), thing("gone")];
  const a = thing("a", { id: "hush-2", inputs: { key: plain('"hush"'), list: [1, 2] }, modified: "2" });
  const marked = [before[0]!, a].map(withSecretId);
  expect(diffStates({ resources: [marked[0]!, before[1]!] }, { resources: [marked[1]!] })).toEqual([
    {
      urn: a.urn,
      kind: "changed",
      fields: [
        { path: ["id"], before: "[secret]", after: "[secret]" },
        { path: ["inputs", "key"], before: MASK, after: MASK },
        { path: ["inputs", "list", 1], after: 2 },
      ],
    },
    { urn: before[1]!.urn, kind: "removed", fields: [] },
  ]);
});

test.each([1, 3])("a search finds what indexOf finds, with patterns of %d characters or more", (shortest) => {
  const wordsOf = (length: number): string[] =>
    length === 0 ? [""] : wordsOf(length - 1).flatMap((word) => [`${word}a`, `${word}é`]);
  const patterns = [5, shortest, 4].flatMap(wordsOf).filter((_, index) => index % 3 !== 0);
  const search = new TextSearch<string>();
  for (const pattern of patterns) search.ensure(pattern, () => pattern);
  for (const text of ["", ...wordsOf(2), wordsOf(4).join("")]) {
    const found: string[] = [];
    search.search(text, (pattern, start, end) => found.push(`${pattern} ${start} ${end}`));
    const expected = patterns.flatMap((pattern) =>
      [...text].flatMap((_, at) => (text.startsWith(pattern, at) ? `${pattern} ${at} ${at + pattern.length}` : [])),
    );
    expect(found.sort()).toEqual(expected.sort());
  }
});
