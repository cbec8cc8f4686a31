import { existsSync } from "node:fs";
import { copyFile, mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Job, type LinkedSdk, type Sdks, tool } from "@purlin/language-kit";
import { findExecutable, runTool } from "@purlin/plugin-kit";
import { chooseToolchain } from "./toolchains/choose.js";
import { systemPython } from "./toolchains/toolchain.js";

export const sdks: Sdks = { emitter: "python", pack, link };

async function pack(job: Job, destination: string): Promise<string> {
  const uv = await findExecutable("uv", job.env);
  const built = await mkdtemp(join(tmpdir(), "purlin-pack-"));
  try {
    await runTool(
      uv
        ? tool(job, uv, "build", "--wheel", "--out-dir", built)
        : tool(job, await systemPython(job), "-m", "pip", "wheel", "--no-deps", "--wheel-dir", built, "."),
      { hint: "Name the folder of a generated SDK." },
    );
    const wheel = (await readdir(built)).find((name) => name.endsWith(".whl")) ?? "";
    await copyFile(join(built, wheel), join(destination, wheel));
    return join(destination, wheel);
  } finally {
    await rm(built, { recursive: true, force: true });
  }
}

async function link(job: Job, linked: readonly LinkedSdk[]): Promise<string[]> {
  const toolchain = chooseToolchain(job);
  const imports = [];
  for (const { name, path } of linked) {
    await toolchain.link(path);
    const entries = await readdir(path).catch(() => []);
    const module = entries.find((entry) => existsSync(join(path, entry, "pulumi-plugin.json")));
    if (module) imports.push(`import ${module} as ${name.replace(/\W/g, "_")}`);
  }
  return imports;
}
