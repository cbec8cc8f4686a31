// Compiles in a process of its own, so that the compiler's memory and globals stay out of the program's.
import { writeCached } from "./typescript/cache.js";
import { compile } from "./typescript/compile.js";
import { compileNatively } from "./typescript/native.js";
import type { CompileSettings } from "./typescript/settings.js";

const [json = "", root = ""] = process.argv.slice(2);
const settings = JSON.parse(json) as CompileSettings;
const compilation = (settings.kind === "native" ? compileNatively : compile)(settings, root);
writeCached(settings, root, compilation);
process.stdout.write(JSON.stringify(compilation));
