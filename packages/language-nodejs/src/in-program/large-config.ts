import type { LaunchPlan } from "./plan.js";
import { type SdkLoader, wrapFunction } from "./sdk-loader.js";

interface ConfigModule {
  setAllConfig(values: unknown, secretKeys: unknown): void;
}

/** Gives the SDK config that is too large for `process.env`, where it would stop the program from starting processes. */
export function passLargeConfig(load: SdkLoader, { values, secretKeys }: NonNullable<LaunchPlan["config"]>): void {
  const isPatched = wrapFunction<(init: unknown) => unknown>(
    () => load("./runtime/stack"),
    "runInPulumiStack",
    (run) => (init) => {
      load<ConfigModule>("./runtime/config").setAllConfig(values, secretKeys);
      return run(init);
    },
  );
  if (isPatched) return;
  process.stderr.write(
    "error: this version of @pulumi/pulumi cannot be given more than 128 KiB of config. Have the program read its largest values from files.\n",
  );
  process.exit(1);
}
