import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { Archive, Asset, Secret } from "@purlin/model";
import { membersOf } from "../src/archive.js";
import { hashAssets } from "../src/index.js";
import { tarStream } from "../src/tar.js";

// That these hashes are Pulumi's is shown by the differential suite.
test("an archive's hash is that of a tar file that tar itself can read", async () => {
  const long = `${"folder/".repeat(40)}é`;
  const archive = new Archive({ assets: { z: new Asset({ text: "last" }), [long]: new Asset({}) } });
  const bytes = await buffer(tarStream(membersOf(archive, "/")));
  expect(execFileSync("tar", ["-xOf", "-"], { input: bytes }).toString()).toBe("last");
  expect(((await hashAssets({ archive }, { baseDirectory: "/", env: {} })).archive as Archive).hash).toBe(
    createHash("sha256").update(bytes).digest("hex"),
  );
});

test("a file that is missing is named, unless it is secret", async () => {
  const asset = new Asset({ path: "no-such-file" });
  await expect(hashAssets({ code: asset }, { baseDirectory: "/", env: {} })).rejects.toThrow(/"code".*no-such-file/);
  await expect(hashAssets({ code: new Secret(asset) }, { baseDirectory: "/", env: {} })).rejects.toThrow(
    "the cause is hidden",
  );
});

// Each is the SHA-256 of what Go's archive/tar writes for one file with that name, the mode 0600 and the content "abc".
test.each([
  ["a short name", "a.txt", "34d9d0634b7e6436d220e1046cd1d4adf7c367865d774fc35f357d622f645a88"],
  [
    "a name that is split",
    `${"folder/".repeat(20)}a`,
    "23525f6c95644a5f9369975ac991827fc367315ed1cdc42b3f6ed4bb1a14114f",
  ],
  ["a long name", "x".repeat(101), "273fd436e4203a1087b14c7989fd1a42d95482d81fe943db0e758e541c1d0c02"],
  ["a long path", `${"folder/".repeat(40)}a`, "e172c9535c2a1718a256634a92a0671547557787c44c4fdb754e793aec55e4a3"],
  ["a name beyond ASCII", "é/ü.txt", "4b3068d78642cf595207ecc9499ef52dd8e89af1789d9b6bdf243c699efee608"],
])("an archive with %s hashes as Go's tar stream does", async (_, name, hash) => {
  const archive = new Archive({ assets: { [name]: new Asset({ text: "abc" }) } });
  expect(((await hashAssets({ archive }, { baseDirectory: "/", env: {} })).archive as Archive).hash).toBe(hash);
});
