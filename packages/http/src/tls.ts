// Which certificates a client trusts, and which it presents.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls, { type SecureContext } from "node:tls";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";
import type { Authorities, NetworkSettings, Variables } from "./settings.js";

/** Where Debian, Red Hat, SUSE, and Alpine or macOS keep their bundle. The first that exists is read. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const SYSTEM_FOLDERS = ["/etc/ssl/certs", "/etc/pki/tls/certs"];
const CERTIFICATE = /-----BEGIN ((?:TRUSTED )?CERTIFICATE)-----[^-]+-----END \1-----/g;
const MAX_FILE_BYTES = 16 * 1024 ** 2;

/** Options for `tls.connect`. */
export interface TlsOptions {
  readonly secureContext: SecureContext;
  readonly rejectUnauthorized?: false;
  readonly servername?: string;
}

/** Parsing the system's certificates takes tens of milliseconds, so clients with the same ones share a context. */
let latest: { readonly key: string; readonly context: SecureContext } | undefined;

export function tlsOptions(settings: NetworkSettings): TlsOptions {
  const { clientCertificate, insecure, serverName } = settings;
  const options = { ca: trustedCertificates(settings), ...clientCertificate };
  const key = JSON.stringify(options);
  if (latest?.key !== key) latest = { key, context: createContext(options) };
  return {
    secureContext: latest.context,
    ...(insecure && { rejectUnauthorized: false }),
    ...(serverName && { servername: serverName }),
  };
}

/** Returns each trusted certificate in PEM form: the client's own or else the system's, and `NODE_EXTRA_CA_CERTS`. */
export function trustedCertificates({ env, authorities }: NetworkSettings): string[] {
  const all = [
    ...(ownCertificates(authorities) ?? systemCertificates(env)),
    ...readIfPossible(env.NODE_EXTRA_CA_CERTS),
  ];
  return [...new Map(all.map((pem) => [pem.replace(/\s/g, ""), pem])).values()];
}

function createContext(options: tls.SecureContextOptions): SecureContext {
  try {
    // Go accepts a chain that ends at any trusted certificate, and companies often hand out an intermediate one.
    return tls.createSecureContext({ ...options, allowPartialTrustChain: true });
  } catch (error) {
    throw new PurlinError("NETWORK_SETTING_INVALID", `the client certificate cannot be used: ${messageOf(error)}`, {
      hint: "Give a certificate and its own key, both in PEM form, with no passphrase on the key.",
    });
  }
}

function ownCertificates(authorities: Authorities | undefined): string[] | undefined {
  if (!authorities) return undefined;
  const isText = "pem" in authorities;
  const value = isText ? authorities.pem : authorities.path;
  if (!value) return undefined;
  const invalid = (problem: string): PurlinError =>
    new PurlinError("NETWORK_SETTING_INVALID", `${authorities.setting}${isText ? "" : ` (${value})`} ${problem}`, {
      hint: "Give it certificates in PEM form, or unset it to trust the system's authorities.",
    });
  let certificates: string[];
  try {
    certificates = isText ? certificatesIn(value) : read(value);
  } catch (error) {
    throw invalid(`cannot be read: ${errnoOf(error) ?? messageOf(error)}`);
  }
  if (certificates.length === 0) throw invalid("holds no certificate in PEM form");
  return certificates;
}

function systemCertificates(env: Variables): string[] {
  const bundle = env.SSL_CERT_FILE || SYSTEM_BUNDLES.find((path) => existsSync(path));
  const folders = env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : SYSTEM_FOLDERS;
  return [...tls.rootCertificates, ...keychainCertificates(), ...[bundle, ...folders].flatMap(readIfPossible)];
}

/** The macOS keychain is no file. Node reads it from version 22.15. */
function keychainCertificates(): string[] {
  const { getCACertificates } = tls as { getCACertificates?: (type: "system") => string[] };
  return process.platform === "linux" ? [] : (getCACertificates?.("system") ?? []);
}

/** Go, OpenSSL and Node all go on without a location that cannot be read. */
function readIfPossible(path: string | undefined): string[] {
  try {
    return path ? read(path) : [];
  } catch {
    return [];
  }
}

/** Reads a file, or the files directly in a folder. */
function read(path: string): string[] {
  if (!statSync(path).isDirectory()) return certificatesIn(readFileSync(path, "latin1"));
  const files = readdirSync(path).map((name) => join(path, name));
  return files.filter(isSmallFile).flatMap(readIfPossible);
}

function isSmallFile(path: string): boolean {
  const info = existsSync(path) ? statSync(path) : undefined;
  return info !== undefined && info.isFile() && info.size <= MAX_FILE_BYTES;
}

function certificatesIn(text: string): string[] {
  return text.match(CERTIFICATE) ?? [];
}
