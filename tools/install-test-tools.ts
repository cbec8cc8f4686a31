// Installs the servers and peers of the integration tests, once, from their published packages.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { TOOLS } from "../e2e/support/tool-paths.js";

type Command = readonly [program: string, ...args: string[]];

const CONDA = ["pulumi-core=3.125.0", "minio-server=2025.01.20", "vault=2.0.1", "postgresql"];
const INSTALLS: Readonly<Record<string, readonly Command[]>> = {
  conda: [
    [
      "micromamba",
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      join(TOOLS, "conda"),
      "--channel",
      "conda-forge",
      ...CONDA,
    ],
  ],
  npm: [
    ["npm", "install", "--no-audit", "--no-fund", "--prefix", join(TOOLS, "azurite"), "azurite@3.35.0"],
    ["npm", "install", "--no-audit", "--no-fund", "--prefix", join(TOOLS, "oldest-sdk"), "@pulumi/pulumi@3.125.0"],
  ],
  pip: [
    ["python3", "-m", "venv", join(TOOLS, "python")],
    [join(TOOLS, "python/bin/pip"), "install", "--quiet", "moto>=5,<6", "flask", "flask-cors", "pulumi>=3.260,<4"],
  ],
  go: [["go", "install", "github.com/fsouza/fake-gcs-server@v1.56.1"]],
};

async function run([program, ...args]: Command): Promise<void> {
  const env = { ...process.env, GOBIN: join(TOOLS, "go"), CGO_ENABLED: "0" };
  await promisify(execFile)(program, args, { env, maxBuffer: Infinity }).catch((error: Error) => {
    console.error(`${error.message}\nThe integration tests need micromamba, Go and Python 3: see CONTRIBUTING.md.`);
    process.exit(1);
  });
}

mkdirSync(TOOLS, { recursive: true });
await Promise.all([
  ...Object.entries(INSTALLS).map(async ([name, commands]) => {
    const stamp = join(TOOLS, `${name}.${createHash("sha256").update(JSON.stringify(commands)).digest("hex")}`);
    if (existsSync(stamp)) return;
    console.log(`Installing test tools with ${name} into ${TOOLS}`);
    for (const command of commands) await run(command);
    writeFileSync(stamp, "");
  }),
  run([
    "go",
    "build",
    "-C",
    "e2e/fixtures/bridged",
    "-buildvcs=false",
    "-o",
    join(TOOLS, "bridged/pulumi-resource-notes"),
    ".",
  ]),
]);
