// The first code of the command. It imports nothing of ours, because only what is loaded after it is cached.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { enableModuleCache } from "@purlin/module-cache";

/** Commands that run much the same code share a cache. Those that scripts call in loops have their own. */
const FAMILIES = [
  /^stack (ls|list)$/,
  /^stack output$/,
  /^config get$/,
  /^(up|update|preview|pre|destroy|down|refresh|import|drift|watch)$/,
  /^(stack|config|state)$/,
  /^version$/,
];

const { PULUMI_HOME, HOME } = process.env;
const words = [process.argv.slice(2, 4).join(" "), ...process.argv];
const family = FAMILIES.findIndex((commands) => words.some((word) => commands.test(word)));
enableModuleCache({
  home: PULUMI_HOME ? resolve(PULUMI_HOME) : join(HOME || homedir(), ".pulumi"),
  name: `${import.meta.url} ${family}`,
  covers: () => true,
});
void import("./main.js");
