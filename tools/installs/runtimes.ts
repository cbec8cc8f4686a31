// Bun, and the compilers and the SDK that the TypeScript matrix needs beyond the oldest and the newest.
import { conda, type Install, npm } from "./commands.js";

const COMPILERS = [
  "typescript-4@npm:typescript@4.9.5",
  "typescript@5.9.3",
  "typescript-7@npm:typescript@7.1.2",
  "ts-node@10.9.2",
  "@types/node@20.19.0",
];

export const INSTALLS: Readonly<Record<string, Install>> = {
  bun: { commands: [conda("bun", "bun=1.3.11")] },
  "typescript-matrix": {
    commands: [
      npm("middle-sdk", "--ignore-scripts", "@pulumi/pulumi@3.200.0"),
      npm("compilers", "--ignore-scripts", "--no-bin-links", ...COMPILERS),
    ],
  },
};
