// npm runs this after every install in a clone, and before it packs the root for `npm install git+…`. Only that needs
// a build. Plain JavaScript, because the development tools may not be installed.
import { execFileSync } from "node:child_process";
import { realpathSync } from "node:fs";

const { INIT_CWD = ".", npm_command: command } = process.env;
const isForAnotherProject = !`${realpathSync(INIT_CWD)}/`.startsWith(`${realpathSync(".")}/`);
if (isForAnotherProject || command === "pack") execFileSync("npm", ["run", "standalone"], { stdio: ["ignore", 2, 2] });
