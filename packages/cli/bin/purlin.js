#!/usr/bin/env node
// Committed, so that npm can link the command before anything is built.
import module from "node:module";

// Node 22 and later can keep compiled code between runs.
module.enableCompileCache?.();
await import("../dist/main.js");
