// Derives the module and import paths of a package's Go SDK.
import { posix } from "node:path";
import { identifier, optionsOf } from "@purlin/codegen-core";
import type { Package } from "@purlin/schema";
import { KEYWORDS } from "./syntax.js";

export interface Paths {
  /** The import path of the root package. */
  readonly importBase: string;
  /** The root package's folder within the SDK. It may be empty. */
  readonly folder: string;
  /** The module path of the generated folder, when it is used locally. */
  readonly localModule: string;
  /** The module path under which the package's authors publish the SDK. */
  readonly publishedModule: string;
}

export function pathsOf(bound: Package): Paths {
  const options = optionsOf(bound, "go");
  const isPackable = bound.spec.meta?.supportPack === true;
  const major = Number.parseInt(bound.version ?? "");
  const usual = `${repositoryOf(bound)}/sdk${isPackable ? "/go" : ""}${major > 1 ? `/v${major}` : ""}`;
  const module = cleanPath(options.text("modulePath") ?? "");
  const name = packageName(bound.name);
  const importBase =
    cleanPath(options.text("importBasePath") ?? "") ||
    (module || isPackable ? `${module || usual}/${name}` : `${usual}/go/${name}`);
  const isFlat = importBase === module || !importBase.includes("/") || (options.text("rootPackageName") && !isPackable);
  const localModule = isFlat ? importBase : posix.dirname(importBase);
  return {
    importBase,
    localModule,
    folder: isFlat ? "" : posix.basename(importBase),
    publishedModule: module || (isPackable ? localModule : localModule.replace(/\/go$/, "")),
  };
}

/** Folder names that have a special meaning to Go, or that it rejects because Windows reserves them. */
const SPECIAL = /^(main|init|internal|vendor|testdata|documentation|con|prn|aux|nul|(com|lpt)\d)$/i;

export function packageName(text: string): string {
  const name = identifier(text.replaceAll("-", "")).replace(/^_/, "x_");
  return KEYWORDS.includes(name) || SPECIAL.test(name) ? `${name}_` : name;
}

/** Returns a module's folder name. Unlike the Go package's name, it keeps dashes. */
export function folderName(text: string): string {
  return /^[a-z]\w*(-\w+)+$/i.test(text) ? text.toLowerCase() : packageName(text.toLowerCase());
}

/** Returns a version for go.mod. Go requires its major part to match the `/vN` at the end of the module path. */
export function moduleVersion(module: string, version = ""): string {
  const major = /\/v(\d+)$/.exec(module)?.[1];
  const fits = major ? version.startsWith(`${major}.`) : /^[01]\./.test(version);
  return `v${fits ? version.replace(/\+.*/, "") : `${major ?? 0}.0.0`}`;
}

function repositoryOf({ name, spec: { repository, namespace } }: Package): string {
  const url = repository && URL.canParse(repository) ? new URL(repository) : undefined;
  if (url?.hostname.includes(".")) return cleanPath(url.hostname + url.pathname);
  return cleanPath(`${namespace ? `github.com/${namespace}` : "example.com"}/pulumi-${name}`);
}

function cleanPath(path: string): string {
  const parts = path.split("/").map((part) => part.replace(/[^\w.~-]/g, "_").replace(/^[.-]+|\.+$/g, ""));
  return parts.filter(Boolean).join("/");
}
