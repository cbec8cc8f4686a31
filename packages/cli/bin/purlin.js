#!/bin/sh
":" //; case "$NODE_OPTIONS" in *--inspect*) export PURLIN_PROGRAM_NODE_OPTIONS="$NODE_OPTIONS"; NODE_OPTIONS=$(printf %s "$NODE_OPTIONS" | sed -E 's/--inspect-port[= ]+[^ ]+|--inspect[^ ]*//g');; esac; exec node "$0" "$@"

// The line above is for the shell, and Node skips it. It sets --inspect flags aside for the user's program, before Node
// would act on them here. This file is committed, so that npm can link the command before anything is built.
import module from "node:module";

// Node 22 and later can keep compiled code between runs.
module.enableCompileCache?.();
await import("../dist/main.js");
