// Loaded into the CLI by a sandbox. A passphrase's key takes up to 2 s to derive, which would be half of the tests'
// time, so a sandbox derives each key once. The result is the real one, and the benchmarks do without this.
const crypto = require("node:crypto");
const { existsSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { join } = require("node:path");

const { pbkdf2 } = crypto;
const folder = process.env.TEST_DERIVED_KEYS;
// What the CLI starts is left as it is.
delete process.env.TEST_DERIVED_KEYS;
delete process.env.NODE_OPTIONS;

crypto.pbkdf2 = (...args) => {
  const done = args.pop();
  const file = join(folder, crypto.createHash("sha256").update(JSON.stringify(args)).digest("hex"));
  if (existsSync(file)) return void setImmediate(done, null, readFileSync(file));
  pbkdf2(...args, (error, key) => {
    if (key) {
      const draft = `${file}.${crypto.randomUUID()}`;
      writeFileSync(draft, key);
      renameSync(draft, file);
    }
    done(error, key);
  });
};
syncBuiltinESMExports();
