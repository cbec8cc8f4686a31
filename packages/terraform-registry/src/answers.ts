// Reads what registries and mirrors answer, which may be anything.
import { getOwn, isJsonObject, isList, type Json, PurlinError } from "@purlin/model";
import { withoutCredentials } from "@purlin/plugin-host";

export function at(value: Json | undefined, ...keys: readonly string[]): Json | undefined {
  return keys.reduce((inner, key) => (isJsonObject(inner) ? getOwn(inner, key) : undefined), value);
}

export function listAt(value: Json | undefined, ...keys: readonly string[]): readonly Json[] {
  const list = at(value, ...keys);
  return isList(list) ? list : [];
}

export function isText(value: Json | undefined): value is string {
  return typeof value === "string" && value !== "";
}

export function badReply(
  url: URL,
  problem: string,
  hint = "Tell whoever runs that server. Until then, a provider can come from a folder in PURLIN_TERRAFORM_MIRROR.",
): PurlinError {
  return new PurlinError("PLUGIN_DOWNLOAD_FAILED", `${withoutCredentials(url.href)}: ${problem}`, { hint });
}

export function secureUrl(text: string, base?: URL): URL {
  const url = URL.parse(text, base?.href);
  if (url?.protocol === "https:") return url;
  throw new PurlinError("PLUGIN_SOURCE_INVALID", `${withoutCredentials(text)} is not an https:// URL`, {
    hint: "Providers and modules are only fetched over HTTPS.",
  });
}

export function asFolder(url: URL): URL {
  const folder = new URL(url);
  folder.pathname = url.pathname.replace(/\/?$/, "/");
  return folder;
}
