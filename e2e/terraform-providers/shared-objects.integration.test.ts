// Real resources whose IDs say little: that of a `local_file` is the hash of its content.
import { readdirSync } from "node:fs";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";
import { MIRROR, stepsOf, usePcl } from "./support.js";

afterAll(removeSandboxes);

const file = (name: string, path: string, content: string) =>
  `resource "${name}" "local:index:File" {\n  filename = "out/${path}"\n  content = "${content}"\n}\n`;

test("a file stays through a rename of its resource, and one with the same ID elsewhere is deleted", async () => {
  const box = usePcl(await Sandbox.create(MIRROR));
  await box.ok("package add terraform-provider local");
  const up = (program: string) => (box.write("main.pp", program), stepsOf(box, "up"));
  await up(file("first", "a", "same") + file("other", "b", "same"));

  expect(await up(file("second", "a", "same"))).toEqual({ second: ["create"], first: ["discard"], other: ["delete"] });
  expect(readdirSync(`${box.project}/out`)).toEqual(["a"]);

  await up(file("third", "a", "changed"));
  expect(box.read("out/a")).toBe("changed");
});
