// Decides how a program is compiled. Functions that it serializes end up in state as the compiler's output, so that
// has to be the output under Pulumi, which depends on the versions of the SDK, of TypeScript and of ts-node.
import type { JsonObject } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import { isAtLeast } from "@purlin/language-kit";
import { isNative, type Versions } from "./compilers.js";
import type { CompilePolicy } from "./settings.js";
import { asObject, type Tsconfig } from "./tsconfig.js";

export interface Setup {
  readonly versions: Versions;
  readonly esm: boolean;
  readonly config: Tsconfig | undefined;
  readonly env: Environment;
}

/** The first release of the SDK with each behaviour. */
const SINCE = { noCheck: "3.144.0", es2020: "3.163.0", esModules: "3.183.0", nodenext: "3.229.0" };

/** What ts-node 10 compiles with where there is no tsconfig.json. */
const TS_NODE_BASE = { lib: ["es2021"], strict: true, esModuleInterop: true, skipLibCheck: true, types: ["node"] };

/** The settings of ts-node that `choosePolicy` and our module resolution stand in for, or that change nothing. */
const FOLLOWED_SETTINGS = [
  ...["transpileOnly", "typeCheck", "files", "ignoreDiagnostics", "compilerOptions", "esm", "pretty"],
  ...["experimentalResolver", "experimentalSpecifierResolution"],
];

/** Whether the SDK would have the project's ts-node load ES modules. That reads the config without the SDK's defaults. */
export function hasEsmLoader(versions: Versions): boolean {
  return isAtLeast(versions.sdk, SINCE.esModules) && tsNodeSupportsEsm(versions);
}

export function tsNodeSupportsEsm({ typescript, tsNode = "0.0.1" }: Versions): boolean {
  return isAtLeast(typescript, "4.7.1") && !isNative(typescript) && isAtLeast(tsNode, "10.0.0");
}

/** Whether the project has settings that only ts-node itself can follow, such as `swc` or `require`. */
export function needsTsNode({ versions, esm, config, env }: Setup): boolean {
  if (isNative(versions.typescript) || (esm && !hasEsmLoader(versions))) return false;
  const settings = readsSection(versions) ? Object.keys(config?.tsNode ?? {}) : [];
  return (
    settings.some((name) => !FOLLOWED_SETTINGS.includes(name)) ||
    Object.keys(env).some((name) => name.startsWith("TS_NODE_") && env[name])
  );
}

export function choosePolicy(setup: Setup): CompilePolicy {
  const { versions, esm, config } = setup;
  const { files, ignoreDiagnostics } = config?.tsNode ?? {};
  const overrides = chooseOverrides(setup);
  const options = { ...config?.all, ...overrides };
  const isCompiledUnderPulumi = !esm || hasEsmLoader(versions);
  return {
    overrides,
    mode: chooseMode(setup, options),
    loadsFiles: files === true,
    ignoredCodes: [ignoreDiagnostics ?? []].flat().map(Number),
    compilesJs: options.allowJs === true && isCompiledUnderPulumi,
    prefersStripping: !isCompiledUnderPulumi,
  };
}

function readsSection({ tsNode }: Versions): boolean {
  return tsNode !== undefined && isAtLeast(tsNode, "9.0.0");
}

function chooseMode({ versions, esm, config, env }: Setup, options: JsonObject): CompilePolicy["mode"] {
  const { PULUMI_NODEJS_TRANSPILE_ONLY: variable } = env;
  const hasNoCheck = isAtLeast(versions.sdk, SINCE.noCheck);
  const { transpileOnly, typeCheck } = config?.tsNode ?? {};
  const bySection = transpileOnly === true && typeCheck !== true;
  const bySdk = variable ? variable === "true" : hasNoCheck ? config?.own.noCheck : false;
  const reachesTsNode = !(esm && hasEsmLoader(versions)) && bySdk !== undefined;
  const transpiles = reachesTsNode ? bySdk === true : bySection && readsSection(versions);
  if (transpiles && !(typeCheck === true && readsSection(versions))) return "transpile";
  // Pulumi compiles the whole program in these cases, and it does no harm to leave out the check as the user has asked.
  const isUnwanted = variable ? variable === "true" : bySection;
  return isUnwanted || options.noCheck === true ? "emit" : "check";
}

/** The options to set on top of those in the config file. */
function chooseOverrides({ versions, esm, config }: Setup): JsonObject {
  const { own = {}, all = {}, tsNode = {} } = config ?? {};
  const { sdk, typescript } = versions;
  const section = readsSection(versions) || isNative(typescript) ? asObject(tsNode.compilerOptions) : {};
  const hasNodeNext = isAtLeast(typescript, "4.7.0");
  const nodenext = { module: "nodenext", moduleResolution: "nodenext" };
  if (isNative(typescript)) return nativeOverrides({ ...all, ...section }, section, esm);
  const base = !config && hasNodeNext && isAtLeast(versions.tsNode ?? "0.0.1", "10.0.0") ? TS_NODE_BASE : {};
  if (!esm) {
    const target = isAtLeast(sdk, SINCE.es2020) ? "es2020" : "es6";
    const commonjs = { module: "commonjs", moduleResolution: "node" };
    const modules = hasNodeNext && isAtLeast(sdk, SINCE.nodenext) ? nodenext : commonjs;
    return { ...base, ...without(section, own), ...without({ target, ...modules }, own) };
  }
  const given = { ...all, ...section };
  const target = !hasEsmLoader(versions) ? (hasNodeNext ? "es2022" : "es2020") : config ? "es5" : "es2021";
  const modules = hasNodeNext ? nodenext : { module: "esnext", moduleResolution: "node" };
  // ts-node leaves the way to resolve modules to the compiler, which derives it from `module`.
  const defaults = hasEsmLoader(versions) && given.module ? { target } : { target, ...modules };
  return { ...base, ...without(defaults, given), ...section, ...(isCommonJs(given) && { module: "esnext" }) };
}

/** Pulumi does not run on this compiler, so there is no output to match. The module system has to be the package's. */
function nativeOverrides(given: JsonObject, section: JsonObject, esm: boolean): JsonObject {
  const { module = "nodenext", moduleResolution } = given;
  const followsPackage = typeof module === "string" && /^node/i.test(module);
  // Version 7 has dropped `node10`, which most projects have. `bundler` accepts all the imports that it did.
  const resolution = followsPackage ? (moduleResolution ?? null) : "bundler";
  return {
    ...section,
    target: given.target ?? (esm ? "es2022" : "es2020"),
    module: followsPackage ? module : esm ? "esnext" : "commonjs",
    moduleResolution: typeof resolution === "string" && /^node(10)?$/i.test(resolution) ? null : resolution,
    ...(!esm && !followsPackage && { verbatimModuleSyntax: false }),
  };
}

function isCommonJs({ module }: JsonObject): boolean {
  return typeof module === "string" && module.toLowerCase() === "commonjs";
}

function without(options: JsonObject, given: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(options).filter(([name]) => !(name in given)));
}
