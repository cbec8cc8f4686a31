import type { Command } from "../command.js";
import { cancel, login, logout } from "./backend.js";
import { config } from "./config.js";
import { importCommand } from "./import.js";
import { drift, refresh } from "./refresh.js";
import { stack } from "./stack.js";
import { state } from "./state.js";
import { destroy, preview, up } from "./up.js";

export const VERSION: Command = { usage: "version", summary: "Print the version" };

export const COMMANDS: readonly Command[] = [
  up,
  preview,
  destroy,
  refresh,
  drift,
  importCommand,
  cancel,
  stack,
  config,
  state,
  login,
  logout,
  VERSION,
];
