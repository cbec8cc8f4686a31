#!/usr/bin/env /bin/sh
":" //; case "$NODE_OPTIONS" in *--inspect*) export PURLIN_PROGRAM_NODE_OPTIONS="$NODE_OPTIONS"; NODE_OPTIONS=$(printf %s "$NODE_OPTIONS" | sed -E 's/--inspect-port[= ]+[^ ]+|--inspect[^ ]*//g');; esac; exec node "$0" "$@"

// The line above is for the shell, and Node skips it. It sets --inspect flags aside for the user's program, before Node
// would act on them here. This file is committed, so that npm can link the command before anything is built.
const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`error: Purlin needs Node 20.19 or later, and ${process.execPath} is ${process.versions.node}.`);
  process.exit(1);
}
// Node keeps compiled code from 22.8 on. Its default folder is under /tmp, where another user could have made it first.
const path = require("node:path");
const home = process.env.PULUMI_HOME || path.join(require("node:os").homedir(), ".pulumi");
const { enableCompileCache } = require("node:module");
const fs = require("node:fs");
if (enableCompileCache && fs.existsSync(home)) {
  const cache = path.resolve(home, "purlin/node");
  try {
    fs.mkdirSync(cache, { recursive: true, mode: 0o700 });
    const { uid, mode } = fs.statSync(cache);
    if (uid === process.geteuid()) {
      if (mode & 0o077) fs.chmodSync(cache, 0o700);
      enableCompileCache(cache);
    }
  } catch {
    // Without the cache, the start only takes longer.
  }
}
import("../dist/main.js");
