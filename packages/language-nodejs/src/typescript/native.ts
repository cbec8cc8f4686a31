// Compiles with the executable of TypeScript 7 or later, which has no API to load. It is quick enough to need no cache.
import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { type Compilation, type CompileSettings, isCompiled, NEEDS_NO_EMIT } from "./settings.js";

/** `null` takes back what the user's config has set. */
const OUTPUT_OPTIONS = {
  ...{ composite: null, incremental: null, tsBuildInfoFile: null, sourceRoot: null, mapRoot: null, noCheck: null },
  ...{ declaration: null, declarationDir: null, declarationMap: null, emitDeclarationOnly: null, noEmitOnError: null },
  ...{ noEmit: null, inlineSourceMap: null, sourceMap: true, rootDir: "/", skipLibCheck: true },
  allowImportingTsExtensions: true,
};

export function compileNatively(settings: CompileSettings, root: string): Compilation {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "purlin-tsc-")));
  try {
    const outDir = join(scratch, "out");
    const config = writeConfig(settings, root, scratch, outDir);
    let errors = runCompiler(settings, config, "--noCheck");
    if (!errors && settings.mode === "check") errors = runCompiler(settings, config, "--noEmit");
    return { code: errors ? {} : readOutput(settings, outDir), errors };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Writes a config that extends the user's and names only `root`. The project's folder may be read-only. */
function writeConfig(settings: CompileSettings, root: string, scratch: string, outDir: string): string {
  const { tsconfig, overrides, aliases, loadsFiles } = settings;
  // The compiler looks for `types` in each node_modules above the config, so the same ones are linked above this one.
  let [original, folder] = ["/", scratch];
  for (const name of dirname(tsconfig).split(sep)) {
    original = join(original, name);
    if (!existsSync(join(original, "node_modules"))) continue;
    mkdirSync((folder = join(folder, "in")));
    symlinkSync(join(original, "node_modules"), join(folder, "node_modules"));
  }
  // Version 7 has dropped `baseUrl`, which `paths` can express.
  const paths = aliases && { ...(aliases.baseUrl && { "*": [join(aliases.baseUrl, "*")] }), ...aliases.paths };
  const config = {
    ...(existsSync(tsconfig) && { extends: tsconfig }),
    files: [root],
    include: loadsFiles ? [join(dirname(tsconfig), "**/*.d.ts")] : [],
    compilerOptions: { ...overrides, ...OUTPUT_OPTIONS, outDir, baseUrl: null, paths },
  };
  const path = join(folder, "tsconfig.json");
  writeFileSync(path, JSON.stringify(config));
  return path;
}

/** Returns its errors. */
function runCompiler(settings: CompileSettings, config: string, flag: string): string {
  const { compiler, programDirectory: cwd, ignoredCodes, tsconfig } = settings;
  const args = [compiler, "--project", config, "--pretty", "false", flag];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: "utf8", maxBuffer: Infinity });
  if (status === 0) return "";
  const errors = stdout.split(/^(?=\S)/m).filter((text) => /\berror TS\d+:/.test(text));
  if (errors.length === 0) return `${compiler} failed\n${stdout}${stderr}`;
  return errors
    .filter((text) => ![NEEDS_NO_EMIT, ...ignoredCodes].includes(Number(/\berror TS(\d+):/.exec(text)?.[1])))
    .map((text) =>
      text.startsWith(relative(cwd, config)) ? relative(cwd, tsconfig) + text.slice(text.indexOf(": error")) : text,
    )
    .join("");
}

/** Each source map says which file its JavaScript comes from. It is put into that, with a path that holds there. */
function readOutput(settings: CompileSettings, outDir: string): Record<string, string> {
  const names = existsSync(outDir) ? readdirSync(outDir, { recursive: true, encoding: "utf8" }) : [];
  const code: Record<string, string> = {};
  for (const path of names.filter((name) => /jsx?\.map$/.test(name)).map((name) => join(outDir, name))) {
    const map = JSON.parse(readFileSync(path, "utf8")) as { sources: [string] };
    const source = resolve(dirname(path), map.sources[0]);
    if (!isCompiled(source, settings)) continue;
    const inline = Buffer.from(JSON.stringify({ ...map, sources: [basename(source)] })).toString("base64");
    const text = readFileSync(path.slice(0, -".map".length), "utf8");
    code[source] = text.replace(/(?<=\/\/# sourceMappingURL=).*\s*$/, `data:application/json;base64,${inline}`);
  }
  return code;
}
