// Most of what the SDK loads at its start is for serializing functions and for tracing, which few programs do.
import Module from "node:module";
import { join } from "node:path";
import type { SdkLoader } from "./sdk-loader.js";

type Exports = Record<string | symbol, unknown>;

interface V8Hooks {
  getScriptUrl(id: string): string | undefined;
}

/** By file of the SDK, what it requires and may never use. */
const DEFERRED: Readonly<Record<string, RegExp>> = {
  "runtime/closure/parseFunction.js": /\/typescript-shim$/,
  "runtime/closure/codePaths.js": /^(@npmcli\/arborist|normalize-package-data|fdir)$/,
  "cmd/run/tracing.js": /^@opentelemetry\/(?!api$)/,
  "automation/cmd.js": /^(execa|got|tmp)$/,
  "automation/localWorkspace.js": /^js-yaml$/,
  "automation/stack.js": /^@logdna\/tail-file$/,
};

export function deferUnusedModules(sdk: string, load: SdkLoader): void {
  const deferred = new Map(Object.entries(DEFERRED).map(([file, requests]) => [join(sdk, file), requests]));
  const entry = join(sdk, "cmd/run/index.js");
  const serializer = join(sdk, "runtime/closure/v8.js");
  const prototype = Module.prototype as { require: (this: NodeJS.Module, request: string) => unknown };
  const { require } = prototype;
  prototype.require = function (request) {
    if (deferred.get(this.filename)?.test(request)) return atFirstUse(() => require.call(this, request) as Exports);
    // The entry point would attach a debugger, which slows the loading of all else. The serializer attaches it too.
    if (this.filename === entry && request.endsWith("/v8Hooks")) return { isInitializedAsync: () => Promise.resolve() };
    if (this.filename === serializer && request === "./v8Hooks")
      return atFirstUse(() => withEarlierScripts(require.call(this, request) as V8Hooks, load));
    return require.call(this, request);
  };
}

/** It passes for a compiled ES module, so that the helpers around an import take it as it is. */
function atFirstUse(load: () => object): object {
  let loaded: Exports | undefined;
  return new Proxy(
    {},
    {
      get(_, name) {
        if (name === "__esModule") return true;
        loaded ??= load() as Exports;
        return name === "default" && !loaded.__esModule ? loaded : loaded[name];
      },
    },
  );
}

/** The SDK knows the files only of scripts that were loaded after it attached, and names them in its errors. */
function withEarlierScripts(hooks: V8Hooks, load: SdkLoader): V8Hooks {
  const urls = new Map<string, string>();
  const session = new (load<typeof import("node:inspector")>("node:inspector").Session)();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => urls.set(params.scriptId, params.url));
  session.post("Debugger.enable");
  return { ...hooks, getScriptUrl: (id) => urls.get(id) };
}
