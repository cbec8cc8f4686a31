// Most of what the SDK loads at its start is for serializing functions, tracing and automation, which few programs use.
import Module, { createRequire } from "node:module";
import type { SdkLoader } from "./sdk-loader.js";

type Exports = Record<string | symbol, unknown>;

interface V8Hooks {
  isInitializedAsync(): Promise<void>;
  getSessionAsync(): Promise<unknown>;
  getScriptUrl(id: string): string | undefined;
}

/** What the SDK requires and may never use. Not every version has all of them. */
const RARELY_USED = [
  ...["./typescript-shim", "@npmcli/arborist", "normalize-package-data", "fdir"],
  ...["execa", "got", "tmp", "js-yaml", "@logdna/tail-file", "semver"],
  ...["./automation/minimumVersion", "./proto/language_pb", "./proto/language_grpc_pb"],
  ...["resources", "semantic-conventions", "sdk-trace-base", "sdk-trace-node"].map((name) => `@opentelemetry/${name}`),
  ...["exporter-zipkin", "instrumentation", "instrumentation-grpc"].map((name) => `@opentelemetry/${name}`),
];

/**
 * Loads the SDK with placeholders in `require.cache` for the libraries that it rarely uses. Each placeholder loads its
 * library at the first use. They are taken out again before this returns, so the program's own imports never get one.
 */
export function loadSdkLazily(load: SdkLoader): void {
  const placeholders = RARELY_USED.flatMap((specifier) => addPlaceholder(load, specifier, lazyExports) ?? []);
  // This one stays, since the SDK requires it later and nothing else does.
  addPlaceholder(load, "./runtime/closure/v8Hooks", lazyDebugger);
  for (const specifier of ["./runtime/stack", "./index", "./cmd/run/tracing"]) load(specifier);
  if (pathOf(load, "./runtime/manifest")) load("./runtime/manifest");
  for (const { remove } of placeholders) remove();
  deferForRunner(load, "semver");
}

/** The SDK's runner cannot be loaded early, since that starts the program. It alone gets this placeholder, and only once. */
function deferForRunner(load: SdkLoader, specifier: string): void {
  const runner = pathOf(load, "./cmd/run/run");
  const placeholder = runner && addPlaceholder(load, specifier, lazyExports);
  if (!placeholder) return;
  const { module, remove } = placeholder;
  const lazy: unknown = module.exports;
  Object.defineProperty(module, "exports", {
    get: (): unknown => (remove(), load.cache[runner]?.loaded === false ? lazy : load(specifier)),
  });
}

function pathOf(load: SdkLoader, specifier: string): string | undefined {
  try {
    return load.resolve(specifier);
  } catch {
    return undefined;
  }
}

/** Returns undefined for a module that is not installed, or is loaded already. */
function addPlaceholder<Real>(
  load: SdkLoader,
  specifier: string,
  makeExports: (loadReal: () => Real) => object,
): { module: Module; remove: () => void } | undefined {
  const path = pathOf(load, specifier);
  if (!path || load.cache[path]) return undefined;
  const remove = (): void => {
    if (load.cache[path] === placeholder) Reflect.deleteProperty(load.cache, path);
  };
  const exports = makeExports(() => (remove(), load<Real>(path)));
  const placeholder = Object.assign(new Module(path), { filename: path, loaded: true, exports });
  load.cache[path] = placeholder;
  return { module: placeholder, remove };
}

/** It claims to be a compiled ES module, so that TypeScript's import helpers use it without copying its members. */
export function lazyExports(loadReal: () => Exports): object {
  let real: Exports | undefined;
  return new Proxy(
    {},
    {
      get(_, name) {
        if (name === "__esModule") return true;
        real ??= loadReal();
        return name === "default" && !real.__esModule ? real : real[name];
      },
    },
  );
}

/** The SDK attaches a debugger at its start, which slows all loading. Only the serializer of functions needs it. */
function lazyDebugger(loadReal: () => V8Hooks): V8Hooks {
  let urls: ReadonlyMap<string, string> | undefined;
  return {
    isInitializedAsync: () => Promise.resolve(),
    getSessionAsync: () => loadReal().getSessionAsync(),
    getScriptUrl: (id) => (urls ??= watchScripts()).get(id),
  };
}

/** Lists the URL of every script by its ID. The SDK's own list would lack those loaded before it attached. */
function watchScripts(): ReadonlyMap<string, string> {
  const { Session } = createRequire(import.meta.url)("node:inspector") as typeof import("node:inspector");
  const urls = new Map<string, string>();
  const session = new Session();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => urls.set(params.scriptId, params.url));
  session.post("Debugger.enable");
  return urls;
}
