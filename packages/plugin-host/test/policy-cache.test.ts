import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cachedPolicyPack } from "../src/index.js";
import { archive, sha256, temporaryFolder } from "./support.js";

const good = await archive({ name: "package/PulumiPolicy.yaml", content: "runtime: nodejs" });

function cache() {
  const home = temporaryFolder();
  const calls: string[] = [];
  const get = (data: Buffer, { checksum = sha256(data), name = "rules", problem = "" } = {}) =>
    cachedPolicyPack(
      { name, checksum, archiveId: sha256(data) },
      {
        env: { PULUMI_HOME: home },
        download: async () => (calls.push("download"), data),
        async installDependencies() {
          calls.push("install");
          if (problem) throw new Error(problem);
        },
      },
    );
  const files = () =>
    readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());
  return { home, calls, get, files };
}

test("a pack is installed once, however many ask for it at a time, and inside the cache whatever its name", async () => {
  const { home, calls, get } = cache();
  const folders = await Promise.all([1, 2, 3].map(() => get(good, { name: "../../rules" })));
  expect([new Set(folders).size, calls]).toEqual([1, ["download", "install"]]);
  expect(folders[0].startsWith(join(home, "policies/.purlin/"))).toBe(true);
  expect(readFileSync(join(folders[0], "PulumiPolicy.yaml"), "utf8")).toBe("runtime: nodejs");
});

test("a failed install leaves nothing, and is done again", async () => {
  const { get, files } = cache();
  await expect(get(good, { problem: "no registry" })).rejects.toThrow("no registry");
  expect(files()).toEqual([]);
  expect(existsSync(await get(good))).toBe(true);
});

test("an archive that is not the one meant, or that leads out of its folder, is refused before anything of it runs", async () => {
  const { get, calls, files } = cache();
  await expect(get(good, { checksum: "0".repeat(64) })).rejects.toMatchObject({ code: "PLUGIN_CHECKSUM_MISMATCH" });
  const bad = [
    await archive({ name: "package/../../out", content: "x" }),
    await archive({ name: "package/link", type: "symlink", linkname: "../.." }),
    good.subarray(0, 20),
  ];
  for (const data of bad) await expect(get(data)).rejects.toMatchObject({ code: "PLUGIN_ARCHIVE_INVALID" });
  expect([calls.includes("install"), files()]).toEqual([false, []]);
});
