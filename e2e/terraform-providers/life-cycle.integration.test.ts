// The five real providers, through the CLI.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";
import { MIRROR, outputsOf, stepsOf, usePcl } from "./support.js";

afterAll(removeSandboxes);

const REPLACED = ["delete-replaced", "create-replacement"];

/** Nothing of `local` or `null` can change in place. */
const program = ({ changed = false, replaced = false }) => `
resource "password" "random:index:Password" {
  length  = ${replaced ? 20 : 12}
  keepers = ${changed ? "{ unset = null }" : "null"}
}
resource "key" "tls:index:PrivateKey" { algorithm = "${replaced ? "ECDSA" : "ED25519"}" }
resource "certificate" "tls:index:SelfSignedCert" {
  privateKeyPem       = key.privateKeyPem
  validityPeriodHours = 48
  earlyRenewalHours   = ${changed ? 2 : 1}
  allowedUses         = ["server_auth"]
  subject             = [{ commonName = "example.com" }]
}
resource "file" "local:index:File" {
  filename = "password.txt"
  content  = password.result
}
resource "marker" "null:index:Resource" { triggers = { file_id = file.id } }
resource "expiry" "time:index:Offset" {
  baseRfc3339 = "2020-02-28T00:00:00Z"
  offsetDays  = ${changed ? 2 : 1}
  triggers    = { replaced = "${replaced}" }
}
output "password" { value = password.result }
output "expiry" { value = expiry.rfc3339 }
output "year" { value = invoke("time:index:rfc3339Parse", { timestamp = expiry.rfc3339 }).result.year }
output "publicKey" { value = invoke("tls:index:getPublicKey", { privateKeyPem = key.privateKeyPem }).algorithm }
`;

const IMPORTS = `
resource "number" "random:index:Integer" {
  options { import = "7,1,9" }
  min = 1
  max = 9
}
resource "moment" "time:index:Static" {
  options { import = "2020-01-01T00:00:00Z" }
  triggers = {} # As in Terraform, what is imported has an empty map, and null would replace it.
}
output "imported" { value = [number.result, moment.year] }
`;

test("random, tls, local, null and time go through their whole life", async () => {
  const box = usePcl(await Sandbox.create(MIRROR));
  const file = join(box.project, "password.txt");
  for (const name of ["random", "hashicorp/tls", "local", "null", "time 0.14.0"])
    await box.ok(`package add terraform-provider ${name}`);

  box.write("main.pp", program({}));
  expect((await box.ok("up --yes")).stdout).toContain("7 created");
  const first = await outputsOf(box, "--show-secrets");
  expect(first).toEqual({ password: box.read(file), expiry: "2020-02-29T00:00:00Z", year: 2020, publicKey: "ED25519" });
  const stored = box.read(box.checkpoint);
  expect(stored).not.toContain(JSON.stringify(first.password).slice(1, -1));
  expect(stored).not.toContain("PRIVATE KEY");

  box.write("main.pp", program({ changed: true }) + IMPORTS);
  expect(await stepsOf(box, "up")).toEqual({
    password: ["update"],
    certificate: ["update"],
    expiry: ["update"],
    number: ["import"],
    moment: ["import"],
  });
  expect(await outputsOf(box, "--show-secrets")).toEqual({
    ...first,
    expiry: "2020-03-01T00:00:00Z",
    imported: [7, 2020],
  });

  box.write("main.pp", program({ changed: true, replaced: true }) + IMPORTS);
  const names = ["password", "key", "certificate", "file", "marker", "expiry"];
  expect(await stepsOf(box, "up")).toEqual(Object.fromEntries(names.map((name) => [name, REPLACED])));
  expect(box.read(file)).toHaveLength(20);
  await box.ok("preview --expect-no-changes");

  rmSync(file);
  expect(await stepsOf(box, "refresh")).toEqual({ file: ["delete"] });
  expect(await stepsOf(box, "up")).toEqual({ file: ["create"] });

  expect(await box.fails("import tls:index/privateKey:PrivateKey other x --yes --skip-preview")).toContain(
    "does not support import",
  );
  await box.ok("destroy --yes --skip-preview");
  expect([existsSync(file), (await box.export()).resources ?? []]).toEqual([false, []]);
}, 400_000);

test("a replacement that no diff asked for does not delete the new file", async () => {
  const box = usePcl(await Sandbox.create(MIRROR));
  await box.ok("package add terraform-provider local");
  const declare = (trigger: number) =>
    box.write(
      "main.pp",
      `resource "file" "local:index:File" {\noptions { replacementTrigger = ${trigger} }\nfilename = "a"\ncontent = "kept"\n}`,
    );
  const replace = async (command: string) =>
    expect([await stepsOf(box, command), box.read("a")]).toEqual([{ file: REPLACED }, "kept"]);
  declare(1);
  await stepsOf(box, "up");
  await replace("up --replace **::file");
  await box.ok("state taint file --yes");
  await replace("up");
  declare(2);
  await replace("up");
});
