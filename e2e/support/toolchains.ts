// A sandbox with Go, Python and the package managers, which install from the tools' caches alone.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { listen, type Proxy } from "./proxies.js";
import { type Env, FIXTURES, Sandbox } from "./sandbox.js";
import { PYTHON } from "./terminal.js";
import { CACHES, TOOLS, WHEELS } from "./tool-paths.js";

export const LANGUAGES: string = join(FIXTURES, "languages");

const ask = (program: string, ...args: string[]): string => execFileSync(program, args, { encoding: "utf8" }).trim();
const [GOROOT = "", GOCACHE, GOMODCACHE] = ask("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").split("\n");
const COMMANDS = {
  go: join(GOROOT, "bin/go"),
  dlv: join(TOOLS, "go/dlv"),
  python3: PYTHON,
  ...Object.fromEntries(["uv", "poetry"].map((name) => [name, join(TOOLS, "python-managers/bin", name)])),
  ...Object.fromEntries(["pnpm", "yarn"].map((name) => [name, join(TOOLS, "managers/node_modules/.bin", name)])),
  // Pulumi is installed beside us, with a host that must not be taken for ours.
  pulumi: join(TOOLS, "conda/bin/pulumi"),
};
const WITHOUT_NETWORK: Env = {
  ...CACHES,
  npm_config_offline: "true",
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_update_notifier: "false",
  PIP_NO_INDEX: "1",
  PIP_FIND_LINKS: WHEELS,
  PIP_NO_COMPILE: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  UV_OFFLINE: "1",
  UV_FIND_LINKS: WHEELS,
  UV_LINK_MODE: "copy",
  POETRY_KEYRING_ENABLED: "false",
  GOCACHE,
  GOMODCACHE,
  GOPROXY: "off",
  GOSUMDB: "off",
  GOTOOLCHAIN: "local",

  CGO_ENABLED: "0",
};

/** The project's folder is empty, and the provider "test" is in the plugin cache. */
export function toolchainSandbox(env: Env = {}): Sandbox {
  const box = new Sandbox({ ...WITHOUT_NETWORK, ...env });
  const bin = join(box.root, "bin");
  mkdirSync(bin);
  for (const [name, path] of Object.entries(COMMANDS)) symlinkSync(path, join(bin, name));
  box.env.PATH = [bin, join(TOOLS, "python-host/bin"), box.env.PATH].join(delimiter);
  box.write("../.config/go/telemetry/mode", "off");
  box.write("../.yarnrc", "--install.offline true\ndisable-self-update-check true\n");
  box.write(
    "../.pulumi/plugins/resource-test-v1.0.0/pulumi-resource-test",
    `#!/bin/sh\nexec ${join(FIXTURES, "plugins/pulumi-resource-test")} "$@"\n`,
    0o755,
  );
  rmSync(join(box.root, "node_modules"));
  for (const name of readdirSync(box.project)) rmSync(join(box.project, name));
  return box;
}

export type Language = "typescript" | "python" | "go";

export function writeProgram(box: Sandbox, language: Language): void {
  const file = { typescript: "typescript/index.ts", python: "python/__main__.py", go: "go/program/main.go" }[language];
  box.write(file.slice(file.lastIndexOf("/") + 1), readFileSync(join(LANGUAGES, file)));
}

/** Gives a folder what is installed in the tools' folder `sdk`, and gives the value of `runtime:`. */
export function borrowSdk(box: Sandbox, language: Language, sdk?: string, folder = "."): string {
  const target = join(box.project, folder);
  mkdirSync(target, { recursive: true });
  if (language === "python") return `{name: python, options: {virtualenv: ${join(TOOLS, sdk ?? "python")}}}`;
  if (language === "go") {
    for (const file of ["go.mod", "go.sum"]) cpSync(join(TOOLS, sdk ?? "go-template", file), join(target, file));
    return "go";
  }
  symlinkSync(join(TOOLS, sdk ?? "templates/policy", "node_modules"), join(target, "node_modules"));
  box.write(
    join(target, "package.json"),
    JSON.stringify({
      name: folder.replace(/^\W*$|.*\//, "") || "p",
      version: "1.0.0",
      ...(folder.startsWith("../in") && { main: "index.ts" }),
    }),
  );
  return "nodejs";
}

/** The project "p" with the stack "dev", on an SDK that is installed already. */
export async function projectIn(
  language: Language,
  { sdk, rest = "" }: { sdk?: string; rest?: string } = {},
): Promise<Sandbox> {
  const box = toolchainSandbox();
  if (sdk === "newest-sdk") box.env.PATH = [join(TOOLS, "node/bin"), box.env.PATH].join(delimiter);
  box.write("Pulumi.yaml", `name: p\nruntime: ${borrowSdk(box, language, sdk)}\n${rest}`);
  if (language === "typescript" && !sdk)
    cpSync(
      join(dirname(FIXTURES), "../packages/package-tools/templates/project/typescript/tsconfig.json"),
      join(box.project, "tsconfig.json"),
    );
  writeProgram(box, language);
  await box.ok("stack init dev");
  return box;
}

/** Poetry has no way to install from a folder, so the wheels are served as an index. */
export function serveWheels(): Promise<Proxy> {
  const canonical = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "-");
  return listen(
    createServer(({ url = "" }, response) => {
      const [, kind, name = ""] = url.split("/");
      const files = readdirSync(WHEELS).filter((file) =>
        kind === "files" ? file === name : canonical(file.split("-")[0] ?? "") === name,
      );
      if (files.length === 0) response.writeHead(404).end();
      else if (kind === "files") response.end(readFileSync(join(WHEELS, name)));
      else
        response
          .writeHead(200, { "content-type": "text/html" })
          .end(files.map((file) => `<a href="/files/${file}">${file}</a>`).join(""));
    }),
  );
}
