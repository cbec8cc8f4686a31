import { inspect } from "node:util";
import { Archive, Asset, Secret } from "@purlin/model";
import { Redactor } from "../src/events/redactor.js";
import { ANY_SUBJECT } from "../src/secrets/message-filter.js";

const URN = "urn:pulumi:s::p::t:i:T::db";
const knowing = (inputs: object, outputs = {}) => {
  const redactor = new Redactor();
  redactor.addResource({ urn: URN, type: "t:i:T", custom: true, inputs, outputs } as never);
  return redactor;
};

const AWKWARD = 'it\'s "a" \\pä<&>ss +/~*!(x)\t\x01\x7f\xa0\u2028😀';

// The literals are what Python 3 and Go print for that string.
test.each([
  ["JSON", JSON.stringify(AWKWARD).slice(1, -1)],
  ["JSON in JSON in JSON", JSON.stringify(JSON.stringify(JSON.stringify(AWKWARD))).slice(7, -7)],
  ["Node's inspect", inspect(AWKWARD).slice(1, -1)],
  ["Node's encodeURIComponent", encodeURIComponent(AWKWARD)],
  ["Node's URLSearchParams", new URLSearchParams({ s: AWKWARD }).toString().slice(2)],
  ["Node's URL", Object.assign(new URL("x://u@h"), { password: AWKWARD }).password],
  ["Node's Buffer", inspect(Buffer.from(AWKWARD)).slice(8, -1)],
  ["Python's repr", 'it\\\'s "a" \\\\pä<&>ss +/~*!(x)\\t\\x01\\x7f\\xa0\\u2028😀'],
  ["Python's ascii", 'it\\\'s "a" \\\\p\\xe4<&>ss +/~*!(x)\\t\\x01\\x7f\\xa0\\u2028\\U0001f600'],
  [
    "Python's bytes",
    'it\\\'s "a" \\\\p\\xc3\\xa4<&>ss +/~*!(x)\\t\\x01\\x7f\\xc2\\xa0\\xe2\\x80\\xa8\\xf0\\x9f\\x98\\x80',
  ],
  ["Python's JSON", 'it\'s \\"a\\" \\\\p\\u00e4<&>ss +/~*!(x)\\t\\u0001\\u007f\\u00a0\\u2028\\ud83d\\ude00'],
  [
    "Python's quote",
    "it%27s%20%22a%22%20%5Cp%C3%A4%3C%26%3Ess%20%2B/~%2A%21%28x%29%09%01%7F%C2%A0%E2%80%A8%F0%9F%98%80",
  ],
  ["Python's shlex", 'it\'"\'"\'s "a" \\pä<&>ss +/~*!(x)\t\x01\x7f\xa0\u2028😀'],
  ["Python's html", "it&#x27;s &quot;a&quot; \\pä&lt;&amp;&gt;ss +/~*!(x)\t\x01\x7f\xa0\u2028😀"],
  ["Go's %q", 'it\'s \\"a\\" \\\\pä<&>ss +/~*!(x)\\t\\x01\\x7f\\u00a0\\u2028😀'],
  ["Go's JSON", 'it\'s \\"a\\" \\\\pä\\u003c\\u0026\\u003ess +/~*!(x)\\t\\u0001\x7f\xa0\\u2028😀'],
  ["Go's QueryEscape", "it%27s+%22a%22+%5Cp%C3%A4%3C%26%3Ess+%2B%2F~%2A%21%28x%29%09%01%7F%C2%A0%E2%80%A8%F0%9F%98%80"],
  ["Go's html", "it&#39;s &#34;a&#34; \\pä&lt;&amp;&gt;ss +/~*!(x)\t\x01\x7f\xa0\u2028😀"],
  ["Go's []byte", Buffer.from(AWKWARD).join(" ")],
  ["base64", Buffer.from(AWKWARD).toString("base64")],
])("a secret is masked as %s prints it", (_, printed) => {
  const around = "100% a\\tb &amp; ";
  expect(knowing({ password: new Secret(AWKWARD) }).redact(`${around}(${printed}) \\n`)).toBe(
    `${around}([secret]) \\n`,
  );
});

test.each(["", "a", "ab"])("a secret is masked inside a base64 text, after %j", (before) => {
  const redactor = knowing({ password: new Secret("p<ä>ss?~word"), nested: new Secret({ pin: "hunter2" }) });
  for (const secret of ["p<ä>ss?~word", "hunter2"])
    for (const encoding of ["base64", "base64url"] as const)
      expect(redactor.redact(Buffer.from(`${before}${secret}!`).toString(encoding))).toMatch(
        /^.{0,3}\[secret\].{0,5}$/,
      );
});

test.each([
  [12345678, "12345678 12345678.0 1.2345678e+07", "[secret] [secret].0 [secret]"],
  [4821.5, "4821.5 4821.500000", "[secret] [secret]"],
  [4821, "pin 4821 in request 948213", "pin [secret] in request 948213"],
])("the secret number %d is masked as each language prints it", (pin, printed, masked) => {
  expect(knowing({ pin: new Secret(pin) }).redact(printed)).toBe(masked);
});

test("secrets are masked where they overlap, line by line, and when they are cut short", () => {
  const token = Array.from({ length: 100 }, (_, index) => index.toString(36)).join("-");
  const redactor = knowing({
    all: ["abcdef", "defghi", 'first "line"\r\n  second', token].map((text) => new Secret(text)),
  });
  expect(redactor.redact('<abcdefghi> second first \\"line\\"\\r\\n  second')).toBe("<[secret]> [secret] [secret]");
  expect(redactor.redact(`${token.slice(0, 128)}...`)).toBe("[secret]...");
});

test("a secret is masked where colour codes split it, or stand right before a short one", () => {
  const redactor = knowing({ key: new Secret("hush-hush"), pin: new Secret("4711") });
  expect(redactor.redact("a hu\x1b[01;31m\x1b[Ksh-\x1b[m\x1b[Khush b \x1b[1m4711 c")).toBe(
    "a [secret] b \x1b[1m[secret] c",
  );
});

test("the text of a secret asset is masked, also inside an archive", () => {
  const asset = (text: string) => new Asset({ text });
  const redactor = knowing({
    file: new Secret(asset("first-hush")),
    zip: new Secret(new Archive({ assets: { "a.txt": asset("second-hush") } })),
    plain: asset("third-text"),
  });
  expect(redactor.redact("first-hush second-hush third-text")).toBe("[secret] [secret] third-text");
});

test("the keys of a secret map are masked, but not the same word in a sentence about something else", () => {
  const redactor = knowing({ users: new Secret({ alice: "a", "bob@example.com": "b" }) });
  expect(redactor.redact('map[alice:x] {"alice":1} bob@example.com')).toBe('map[[secret]:x] {"[secret]":1} [secret]');
  expect(redactor.redact("no user alice in users", URN)).toBe("no user [secret] in users");
  expect(redactor.redact("thanks to alice")).toBe("thanks to alice");
});

test("a secret of one or two characters is masked as a word, in messages that may be about its resource", () => {
  const redactor = knowing({ password: new Secret("pw"), size: new Secret(42) });
  for (const subject of [URN, ANY_SUBJECT])
    expect(redactor.redact("u:pw@h pwd 42 420", subject)).toBe("u:[secret]@h pwd [secret] 420");
  expect(redactor.redact("pw 42", `${URN}2`)).toBe("pw 42");
});

test("a provider's secret copy of plain inputs is no secret", () => {
  const inputs = { values: { image: { tag: "1.25.3" } }, password: new Secret("hunter22") };
  const redactor = knowing(inputs, { __inputs: new Secret({ ...inputs, repo: "stable" }), copy: new Secret(inputs) });
  expect(redactor.redact("image: tag: 1.25.3 stable hunter22", URN)).toBe("image: tag: 1.25.3 stable [secret]");
});

test("a short member of a secret is masked as a word, and not at all where it is known in plain", () => {
  const redactor = new Redactor();
  redactor.addPublic(["staging"]);
  redactor.addSecretsIn(new Secret(["prod", "staging"]), URN);
  expect(redactor.redact("prod product staging")).toBe("[secret] product staging");
  expect(redactor.redact("staging", URN)).toBe("[secret]");
});

test("only the secret members of structured config are masked, and all of a secret that is JSON", () => {
  const redactor = new Redactor();
  const whole = '{"token":"tok-12345"}';
  redactor.addConfig({
    config: { "p:db": '{"env":"production","password":"hunter2"}', "p:login": whole },
    secretConfigKeys: ["p:db", "p:login"],
    configSecrets: ["hunter2", whole],
  });
  expect(redactor.redact("env: production, password: hunter2, tok-12345")).toBe(
    "env: production, password: [secret], [secret]",
  );
  expect(redactor.redactProperties({ a: "production", b: ["u:hunter2@h"] })).toEqual({
    a: "production",
    b: ["u:[secret]@h"],
  });
});

test("a value shows what it shares with a secret by chance, but not a distinctive secret that lost its mark", () => {
  const key = "-----BEGIN KEY-----\nshared-line-of-base64\nprivate-line-of-base64\n-----END KEY-----\n";
  const redactor = knowing({ a: new Secret("staging"), b: new Secret("s3cr3t-t0ken-value"), key: new Secret(key) });
  const shown = { host: "db.staging.internal", publicKey: "-----BEGIN KEY-----\nshared-line-of-base64\n" };
  expect(redactor.redactProperties({ ...shown, header: "Bearer s3cr3t-t0ken-value", key })).toEqual({
    ...shown,
    header: "Bearer [secret]",
    key: "[secret]\n",
  });
});

test("the work of a search does not grow with the number or the length of secrets that start alike", () => {
  const work = (count: number, length: number) => {
    const secrets = Array.from({ length: count }, (_, index) => new Secret(`${"-".repeat(length)}${index}.`));
    const redactor = knowing({ secrets });
    redactor.redact("");
    const original = String.prototype.startsWith;
    let compared = 0;
    String.prototype.startsWith = function (label, at) {
      compared += label.length;
      return original.call(this, label, at);
    };
    try {
      redactor.redact(`${"-".repeat(40)} `.repeat(100));
    } finally {
      String.prototype.startsWith = original;
    }
    return compared;
  };
  expect(work(300, 1000)).toBeLessThanOrEqual(2 * work(2, 100));
});
