import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { crc32 } from "node:zlib";
import { Archive, Asset } from "@purlin/model";
import { CA_FILE, serveTls, startProxy } from "../../http/test/support/network.js";
import { membersOf } from "../src/archive.js";
import { collect } from "../src/content.js";
import { hashAssets } from "../src/index.js";

/** The SHA-256 of "abc", from FIPS 180-2. */
const ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

const root = mkdtempSync(join(tmpdir(), "purlin-assets-"));
const context = { baseDirectory: root, env: {} };
afterAll(() => rmSync(root, { recursive: true }));

function write(path: string, content: string | Buffer = "abc"): void {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), content);
}
for (const path of ["site/b", "site/a/z", "site/a.txt", "site/B", "site/.pulumi/state"]) write(path);
symlinkSync("a", join(root, "site/to-folder"));
symlinkSync("b", join(root, "site/to-file"));

const hashOf = async (value: Asset | Archive) => ((await hashAssets({ value }, context)).value as Asset).hash;

async function contentsOf(archive: Archive): Promise<string[]> {
  const contents: string[] = [];
  for await (const { name, content } of membersOf(archive, context)) contents.push(`${name}=${await collect(content)}`);
  return contents;
}

/** One stored file, laid out as in section 4.3 of the zip format's application note. */
function zipOf(name: string, text: string): Buffer {
  const numbers = (...fields: [value: number, bytes: number][]) =>
    Buffer.concat(fields.map(([value, bytes]) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer, 0, bytes)));
  const shared = numbers(
    [10, 2],
    [0, 8],
    [crc32(text), 4],
    [text.length, 4],
    [text.length, 4],
    [name.length, 2],
    [0, 2],
  );
  const local = Buffer.concat([numbers([0x04034b50, 4]), shared, Buffer.from(name + text)]);
  const central = Buffer.concat([numbers([0x02014b50, 4], [10, 2]), shared, Buffer.alloc(14), Buffer.from(name)]);
  const end = numbers([0x06054b50, 4], [0, 4], [1, 2], [1, 2], [central.length, 4], [local.length, 4], [0, 2]);
  return Buffer.concat([local, central, end]);
}

test("an asset's hash is that of its content, and a packed archive's is that of its file", async () => {
  write("abc.zip");
  const sources = [{ text: "abc" }, { path: "site/b" }, { uri: pathToFileURL(join(root, "site/b")).href }];
  for (const source of sources) expect(await hashOf(new Asset(source))).toBe(ABC);
  expect(await hashOf(new Archive({ path: "abc.zip" }))).toBe(ABC);
  const hashed = { value: new Asset({ path: "absent" }, "given") };
  expect(await hashAssets(hashed, context)).toBe(hashed);
});

test("a directory is walked in byte order, without .pulumi and links to directories", async () => {
  expect(await contentsOf(new Archive({ path: "site" }))).toEqual([
    "B=abc",
    "a/z=abc",
    "a.txt=abc",
    "b=abc",
    "to-file=abc",
  ]);
  expect(await contentsOf(new Archive({ path: "site/to-folder" }))).toEqual([]);
});

test("archives inside an archive are unpacked under their names", async () => {
  const env = { ...process.env, COPYFILE_DISABLE: "1" };
  execFileSync("tar", ["-cf", "../a.tar", "./a"], { cwd: join(root, "site"), env });
  execFileSync("tar", ["-czf", "../b.tgz", "b"], { cwd: join(root, "site"), env });
  write("c.zip", zipOf("in/c", "zipped"));
  const assets = Object.fromEntries(["c.zip", "b.tgz", "a.tar"].map((path) => [path, new Archive({ path })]));
  expect(await contentsOf(new Archive({ assets }))).toEqual(["a.tar/a/z=abc", "b.tgz/b=abc", "c.zip/in/c=zipped"]);
  write("cut.tgz", readFileSync(join(root, "b.tgz")).subarray(0, 30));
  await expect(contentsOf(new Archive({ path: "cut.tgz" }))).rejects.toThrow("could not be unpacked");
});

test.each([
  [new Asset({ path: "site" }), "is a directory, where a file is needed"],
  [new Asset({ uri: "ftp://host.test/a" }), "its URI starts with ftp:"],
  [new Asset({ uri: "not a URI" }), "its URI is not valid"],
  [new Archive({ path: "site/b" }), "is neither a directory nor"],
  [new Archive({ path: "absent" }), "does not exist"],
  [new Archive({ assets: { "a/": new Asset({ text: "" }) } }), "cannot be the name of a file"],
])("a source that cannot be read is explained (%#)", (value, cause) => expect(hashOf(value)).rejects.toThrow(cause));

test("a download is tried again after a server's error, but not after a refusal, and its password is not shown", async () => {
  const statuses = [503, 200, 404];
  const authorizations: unknown[] = [];
  const server = createServer(({ headers }, response) => {
    authorizations.push(headers.authorization);
    response.writeHead(statuses.shift() ?? 200).end("abc");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const asset = new Asset({ uri: `http://me:hush@${host}/a?token=hush` });
  try {
    expect(await hashOf(asset)).toBe(ABC);
    await expect(hashOf(asset)).rejects.toThrow(`: http://${host}/a could not be downloaded: the server answered 404`);
    expect(authorizations).toEqual(Array(3).fill(`Basic ${btoa("me:hush")}`));
  } finally {
    server.close().closeAllConnections();
  }
});

test("a download goes through the proxy, and says how to trust a private authority", async () => {
  const proxy = await startProxy(await serveTls((_request, response) => response.end("abc")));
  const hash = (env: Record<string, string>) =>
    hashAssets({ value: new Asset({ uri: "https://files.corp.invalid/a" }) }, { baseDirectory: root, env });
  expect(await hash({ HTTPS_PROXY: proxy.url, SSL_CERT_FILE: CA_FILE })).toMatchObject({ value: { hash: ABC } });
  await expect(hash({ HTTPS_PROXY: proxy.url })).rejects.toMatchObject({
    message: expect.stringContaining("its certificate is not trusted"),
    hint: expect.stringContaining("SSL_CERT_FILE"),
  });
  expect(proxy.seen).toHaveLength(2);
});
