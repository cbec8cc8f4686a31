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
  expect(((await hashAssets({ archive }, "/")).archive as Archive).hash).toBe(
    createHash("sha256").update(bytes).digest("hex"),
  );
});

test("a file that is missing is named, unless it is secret", async () => {
  const asset = new Asset({ path: "no-such-file" });
  await expect(hashAssets({ code: asset }, "/")).rejects.toThrow(/"code".*no-such-file/);
  await expect(hashAssets({ code: new Secret(asset) }, "/")).rejects.toThrow("the cause is hidden");
});
