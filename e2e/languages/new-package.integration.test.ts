import { removeSandboxes } from "../support/sandbox.js";
import { borrowSdk, toolchainSandbox } from "../support/toolchains.js";

afterAll(removeSandboxes);

test.concurrent.each(["nodejs", "python"])("a package from component-%s is used by a program", async (runtime) => {
  const box = toolchainSandbox();
  await box.ok(`package new component-${runtime} --dir ../my-parts --yes --generate-only`);
  if (runtime === "python")
    box.write("../my-parts/PulumiPlugin.yaml", `runtime: ${borrowSdk(box, "python", undefined, "../my-parts")}\n`);
  else borrowSdk(box, "typescript", undefined, "..");
  box.write("Pulumi.yaml", "name: p\nruntime: pcl\n");
  await box.ok("package add ../my-parts");
  box.write("main.pp", 'resource "a" "my-parts:index:Greeter" { who = "you" }\noutput "said" { value = a.greeting }\n');
  await box.ok("stack init dev");
  await box.ok("up --yes --skip-preview");
  expect((await box.ok("stack output said")).stdout).toBe("Hello, you\n");
});
