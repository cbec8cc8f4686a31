// OpenTofu writes the states, and `import --from terraform` reads them from the backend.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { removeSandboxes, type Sandbox } from "../support/sandbox.js";
import { startStore, stopServers } from "../support/servers.js";
import { conversionSandbox, convertTo, sourceOf, tofu } from "./conversion.js";

afterAll(removeSandboxes);
afterAll(stopServers);

const MAIN = 'resource "terraform_data" "a" { input = "x" }\noutput "id" { value = terraform_data.a.id }';

/** Applies in two workspaces, and gives the ID that the object has in each. The workspace "prod" stays selected. */
async function applyTwice(box: Sandbox, ...init: string[]) {
  const apply = async () => (await tofu(box, "apply", "-auto-approve"), tofu(box, "output", "-raw", "id"));
  await tofu(box, "init", ...init);
  const first = await apply();
  await tofu(box, "workspace", "new", "prod");
  return { default: first, prod: await apply() };
}

async function importedId(box: Sandbox, ...args: string[]) {
  await box.ok(["import", "--from", "terraform", "../source", "--yes", "--skip-preview", "--", ...args]);
  return (await box.export()).resources!.find(({ type }) => type.endsWith(":Data"))?.id;
}

test("a state is imported from S3, with the settings that init has saved or with those that are given", async () => {
  const { port, backend } = await startStore("s3");
  const { AWS_ACCESS_KEY_ID: access, AWS_SECRET_ACCESS_KEY: secret } = backend("unused");
  const box = conversionSandbox({
    "main.tf": MAIN,
    "backend.tf": `terraform {
      backend "s3" {
        bucket                      = "state"
        region                      = "us-east-1"
        profile                     = "minio"
        shared_credentials_files    = ["../credentials"]
        endpoints                   = { s3 = "http://127.0.0.1:${port}" }
        use_path_style              = true
        use_lockfile                = true
        skip_credentials_validation = true
        skip_requesting_account_id  = true
        skip_metadata_api_check     = true
      }
    }`,
    "../credentials": `[minio]\naws_access_key_id = ${access}\naws_secret_access_key = ${secret}\n`,
  });
  // The profile of the settings wins over these, for both tools.
  Object.assign(box.env, { AWS_ACCESS_KEY_ID: "other", AWS_SECRET_ACCESS_KEY: "other" });
  const key = "key=net work/a+b.tfstate";
  const ids = await applyTwice(box, `-backend-config=${key}`);
  await convertTo(box, "pcl");
  expect(await importedId(box)).toBe(ids.prod);
  await box.ok("preview --expect-no-changes");

  rmSync(join(sourceOf(box), ".terraform"), { recursive: true });
  await box.ok("stack init other");
  const command = "import --from terraform ../source --yes";
  expect(await box.fails(command)).toContain('setting "key" is missing');
  expect(await box.fails(`${command} -- --backend-config key=a --workspace b`)).toContain(
    "s3://state/env:/b/a does not exist",
  );
  expect(await importedId(box, "--backend-config", key)).toBe(ids.default);
}, 300_000);

test("a state is imported from a local backend, in the workspace that is asked for", async () => {
  const backend =
    'terraform {\n  backend "local" {\n    path = "../states/main.json"\n    workspace_dir = "../states"\n  }\n}';
  const box = conversionSandbox({ "main.tf": MAIN, "backend.tf": backend });
  const ids = await applyTwice(box);
  await convertTo(box, "pcl");
  expect(await importedId(box)).toBe(ids.prod);
  await box.ok("stack init other");
  expect(await importedId(box, "--workspace", "default")).toBe(ids.default);
}, 300_000);
