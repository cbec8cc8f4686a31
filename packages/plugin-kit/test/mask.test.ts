import fc from "fast-check";
import { Masker, urlPasswordsIn } from "../src/mask.js";

function streamed(secrets: string[], chunks: string[]) {
  let output = "";
  const stream = new Masker(secrets).stream((text) => (output += text));
  chunks.forEach((chunk) => stream.write(chunk));
  stream.end();
  return output;
}

test("secrets that overlap leave no part of either", () => {
  expect(new Masker(["abcdef", "defghi"]).mask("<abcdefghi>")).toBe("<[secret]>");
  expect(new Masker(["aba"]).mask("ababa")).toBe("[secret]");
});

test("each line of a secret is masked, and so is its JSON, but not a text too short to be one", () => {
  const masker = new Masker(['first\r\nsec"ond', "ab"]);
  expect(masker.mask('first, sec"ond, first\\r\\nsec\\"ond, ab')).toBe("[secret], [secret], [secret], ab");
});

test("a secret that is added later is masked in a stream that is open", () => {
  let output = "";
  const masker = new Masker(["first"]);
  const stream = masker.stream((text) => (output += text));
  stream.write("first, sec");
  masker.add(["second"]);
  stream.write("ond\n");
  expect(output).toBe("[secret], [secret]\n");
});

test("where the chunks end makes no difference", () => {
  const text = (minLength: number) => fc.string({ unit: fc.constantFrom("a", "b", "é", "\n"), minLength });
  fc.assert(
    fc.property(fc.array(text(3), { maxLength: 3 }), fc.array(text(0)), (secrets, chunks) => {
      expect(streamed(secrets, chunks)).toBe(new Masker(secrets).mask(chunks.join("")));
    }),
    { seed: 1, numRuns: process.env.PURLIN_LONG ? 100_000 : 300 },
  );
});

test.each([1, 4, 8, 11, 12])(
  "a line too long to hold back is cut outside a secret, %i characters of which have come",
  (at) => {
    const [filler, secret] = ["-".repeat(1024 ** 2), "hunter2-long"];
    const output = streamed(["hunter2", secret], [`${filler}hunter2 ${secret.slice(0, at)}`, secret.slice(at)]);
    expect(output.slice(filler.length)).toBe("[secret] [secret]");
  },
);

test.each([
  ["postgres://me:p%40ss@db:5432/app", ["p%40ss", "p@ss"]],
  ["redis://:50%@cache", ["50%"]],
  ["amqp://a:one@x/,amqp://b:t@o@y/", ["one", "t@o"]],
  ["jdbc:postgresql://db/app?user=me&password=one&sslPassword=two#end", ["one", "two"]],
  ["https://me@example.com:8443/a:b@c", []],
])("the passwords in %s", (text, passwords) => expect(urlPasswordsIn(text)).toEqual(passwords));
