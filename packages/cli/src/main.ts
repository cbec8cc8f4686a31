// This imports nothing statically, so that a program's process can start before the rest of Purlin is loaded.
const words = process.argv.slice(2);
const runsProgram = words[0] === "up" || words[0] === "preview";
const cleanUp = runsProgram
  ? await (
      await import("./early-start.js")
    ).startProgramEarly(words.slice(1), { ...process.env } as Record<string, string>, ".")
  : undefined;
void (await import("./run-process.js")).runProcess(words, cleanUp);

export {};
