// Loaded before the SDK, which formats an uncaught error with colours. On a frame such as
// `node_modules/@pulumi/resource.ts`, which its source maps give, Node then loops until it is out of memory for the
// text: half a minute and gigabytes for every program that throws. The display drops the colours anyway.
import { syncBuiltinESMExports } from "node:module";
import util from "node:util";

util.inspect = new Proxy(util.inspect, {
  apply(inspect, self, args: unknown[]): unknown {
    const [value, options] = args;
    const isColouredError =
      value instanceof Error && typeof options === "object" && options !== null && "colors" in options;
    return Reflect.apply(inspect, self, isColouredError ? [value, { ...options, colors: false }] : args);
  },
});
syncBuiltinESMExports();
