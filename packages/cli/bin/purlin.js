#!/usr/bin/env /bin/sh
":" //; case "$NODE_OPTIONS" in *--inspect*) export PURLIN_PROGRAM_NODE_OPTIONS="$NODE_OPTIONS"; NODE_OPTIONS=$(printf %s "$NODE_OPTIONS" | sed -E 's/--inspect-port[= ]+[^ ]+|--inspect[^ ]*//g');; esac; exec node "$0" "$@"

// The line above is for the shell, and Node skips it. It sets --inspect flags aside for the user's program, before Node
// would act on them here. This file is committed, so that npm can link the command before anything is built.
const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`error: Purlin needs Node 20.19 or later, and ${process.execPath} is ${process.versions.node}.`);
  process.exit(1);
}
// Twins need a Node that can require an ES module. A debugger needs the bundles, which have source maps.
if (process.features.require_module && !/--(inspect|enable-source-maps)/.test(process.execArgv.join(" ")))
  require("../dist/boot.cjs");
else import("../dist/main.js");
