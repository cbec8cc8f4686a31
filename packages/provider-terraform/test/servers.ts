// Registries and mirrors for tests. Only the HTTP client is replaced.
import { createHash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { jest } from "@jest/globals";
import * as download from "@purlin/plugin-host/download";
import { createMessage, generateKey, type PrivateKey, sign } from "openpgp";
import { zip as zipOf } from "../../terraform-registry/test/zip.js";
import { TARGET } from "../src/source/address.js";
import { findProvider } from "../src/source/find.js";
import { cleanUp, contextIn, newFolder } from "./harness.js";

export const sha256 = (content: string | Buffer, encoding: "hex" | "base64" = "hex") =>
  createHash("sha256").update(content).digest(encoding);

/** What is served by URL: bytes, JSON, or a function of the request that gives either. */
export const world = {
  served: {} as Record<string, unknown>,
  headers: {} as Record<string, Record<string, string>>,
  requests: [] as [string, string | undefined][],
  printed: [] as string[],
  home: "",
};

function answer(link: download.Link): download.Answer {
  const { url, headers } = link;
  world.requests.push([url, headers?.authorization]);
  if (!(url in world.served)) throw new download.Refusal(url, 404);
  const entry = world.served[url];
  const value = typeof entry === "function" ? entry(link) : entry;
  return {
    body: Buffer.isBuffer(value) ? value : Buffer.from(JSON.stringify(value)),
    headers: world.headers[url] ?? {},
  };
}

jest.unstable_mockModule("@purlin/plugin-host/download", () => ({
  ...download,
  getBytes: async (link: download.Link) => answer(link),
  getJson: async (link: download.Link) => download.jsonOf(link, answer(link)),
  async getFile(link: download.Link, path: string) {
    const { body } = answer(link);
    writeFileSync(path, body);
    return sha256(body);
  },
}));

beforeEach(() => void Object.assign(world, { served: {}, headers: {}, requests: [], printed: [], home: newFolder() }));
afterEach(cleanUp);

export const refusing =
  (status: number, headers = {}) =>
  (link: download.Link) => {
    throw new download.Refusal(link.url, status, headers);
  };

export const EXECUTABLE = "terraform-provider-cloud_v1.2.0";
export const FILE = `terraform-provider-cloud_1.2.0_${TARGET}.zip`;
export const OTHER_DIGEST = "ab".repeat(32);

export const zip = (name = EXECUTABLE, content = "binary") => zipOf(name, content);

export async function newKey(options: { date?: Date; keyExpirationTime?: number; subkeys?: { sign: true }[] } = {}) {
  return (await generateKey({ userIDs: { name: "test" }, format: "object", ...options })).privateKey;
}

export async function signatureOf(text: string, signingKeys: PrivateKey, date?: Date) {
  const message = await createMessage({ binary: new Uint8Array(Buffer.from(text)) });
  return Buffer.from(await sign({ message, signingKeys, date, detached: true, format: "binary" }));
}

export const listing = (...keys: PrivateKey[]) => ({
  signing_keys: { gpg_public_keys: keys.map((key) => ({ ascii_armor: key.toPublic().armor() })) },
});

export const KEY = await newKey();

/** Returns the list of checksums. */
export async function publish(archive: Buffer, { listed = sha256(archive), host = "registry.test", ...release } = {}) {
  const base = `https://${host}/v1/team/cloud`;
  const sums = `${OTHER_DIGEST}  terraform-provider-cloud_1.2.0_plan9_arm.zip\n${listed}  ${FILE}\n`;
  world.served = {
    [`https://${host}/.well-known/terraform.json`]: { "providers.v1": "/v1" },
    [`${base}/versions`]: { versions: ["1.1.0", "1.2.0", "2.0.0"].map((version) => ({ version })) },
    [`${base}/1.2.0/download/${TARGET.replace("_", "/")}`]: {
      filename: FILE,
      shasum: sha256(archive),
      download_url: `https://files.test/${FILE}`,
      shasums_url: "https://files.test/sums",
      shasums_signature_url: "https://files.test/sums.sig",
      ...listing(KEY),
      ...release,
    },
    "https://files.test/sums": Buffer.from(sums),
    "https://files.test/sums.sig": await signatureOf(sums, KEY),
    [`https://files.test/${FILE}`]: archive,
  };
  return sums;
}

export function find(version = "~> 1.1", env = {}, checksums = {}, source = "registry.test/team/cloud") {
  const context = contextIn(world.home, env);
  world.printed = context.printed;
  return findProvider({ source, version, checksums, isExplicit: false }, context);
}

export const isCached = () => existsSync(join(world.home, ".pulumi/purlin/terraform/registry.test"));
