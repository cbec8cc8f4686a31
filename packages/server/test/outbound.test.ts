import { isAllowed, outboundOf } from "../src/outbound.js";

test.each([
  ["vault.example.test", "https://vault.example.test", true],
  ["Vault.Example.test", "https://vault.example.test:443", true],
  ["vault.example.test", "http://vault.example.test", false],
  ["vault.example.test", "https://vault.example.test:8200", false],
  ["vault.example.test", "https://vault.example.test.other.test", false],
  ["vault.example.test:8200", "http://vault.example.test:8200", true],
  ["vault.example.test:80", "http://vault.example.test", true],
  ["*.example.test", "https://a.b.example.test", true],
  ["*.example.test", "https://example.test", false],
  ["*.example.test", "https://otherexample.test", false],
  ["[::1]:8200", "http://[::1]:8200", true],
])("the pattern %s and %s", (pattern, url, expected) => expect(isAllowed(new URL(url), pattern)).toBe(expected));

test.each(["*", "https://example.test", "example.test/path", "*example.test", ""])(
  "the pattern %j is refused",
  (host) => expect(() => outboundOf({ env: {}, allowedHosts: [host] })).toThrow("--allow-host takes"),
);

test("providers get the variables that route a call, and no others", () => {
  const env = { HTTPS_PROXY: "proxy", AWS_ENDPOINT_URL_STS: "url", AWS_PROFILE: "a", HOME: "/", VAULT_TOKEN: "t" };
  expect(outboundOf({ env }).env).toEqual({ HTTPS_PROXY: "proxy", AWS_ENDPOINT_URL_STS: "url" });
});
