import { proxyFor } from "../src/index.js";

const isDirect = (url: string, NO_PROXY: string) =>
  proxyFor(url, { HTTP_PROXY: "proxy:1", HTTPS_PROXY: "proxy:1", NO_PROXY }) === undefined;

test.each([
  ["http://localhost:8080", "", true],
  ["http://127.9.9.9", "", true],
  ["https://[::1]:1", "", true],
  ["https://a.test", "", false],
  ["https://a.test", "b.test, *", true],
  ["https://a.test", " A.TEST ,", true],
  ["https://x.a.test", "a.test", true],
  ["https://xa.test", "a.test", false],
  ["https://a.test", ".a.test", false],
  ["https://a.test", "*.a.test", false],
  ["https://x.a.test", "*.a.test", true],
  ["https://a.test", "a.test:443", true],
  ["http://a.test", "a.test:443", false],
  ["https://bücher.test", "bücher.test", true],
  ["https://10.1.2.3", "10.0.0.0/8", true],
  ["https://11.1.2.3", "10.0.0.0/8", false],
  ["https://10.1.2.3", "2.3", false],
  ["https://10.1.2.3:8200", "10.1.2.3:8200", true],
  ["https://10.1.2.3", "10.1.2.3:8200", false],
  ["https://[fd00::1]", "fd00::/8", true],
  ["https://[fd00::1]", "fd00:0::1", true],
  ["https://[fd00::1]:8", "[fd00::1]:8", true],
  ["https://10.1.2.3", "10.0.0.0/99,:80,.,nonsense/8", false],
])("%s with NO_PROXY=%s goes direct: %s", (url, exceptions, expected) => {
  expect(isDirect(url, exceptions)).toBe(expected);
});

test("each scheme has its own variable, and upper case wins unless it is empty", () => {
  expect(proxyFor("https://a.test", { HTTP_PROXY: "p:1" })).toBeUndefined();
  expect(proxyFor("http://a.test", { HTTP_PROXY: "p:1", http_proxy: "q:1" })?.href).toBe("http://p:1/");
  expect(proxyFor("https://a.test", { HTTPS_PROXY: "", https_proxy: "u:s@q:1" })?.href).toBe("http://u:s@q:1/");
  expect(proxyFor("https://a.test", { https_proxy: "q:1", no_proxy: "a.test" })).toBeUndefined();
});

test.each(["ftp://u:hush@p", "http://u:hush@p:port", "http://u:hush%@p"])("%s is refused, and not quoted", (value) => {
  expect(() => proxyFor("https://a.test", { https_proxy: value })).toThrow(/^https_proxy is not the URL of a proxy$/);
});
