// Compiles in a process of its own, so that the compiler's memory and globals stay out of the program's.
import { writeCached } from "./typescript/cache.js";
import { compile } from "./typescript/compile.js";
import type { CompileSettings } from "./typescript/settings.js";

const [json = "", root = ""] = process.argv.slice(2);
const settings = JSON.parse(json) as CompileSettings;
const compilation = compile(settings, root);
writeCached(settings, root, compilation);
process.stdout.write(JSON.stringify(compilation));
