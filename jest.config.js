const shared = {
  extensionsToTreatAsEsm: [".ts"],
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022", parser: { syntax: "typescript" } } }] },
  moduleNameMapper: { "^(\\.{1,2}/.*)\\.js$": "$1" },
  testEnvironmentOptions: { customExportConditions: ["@purlin/source", "node"] },
  testPathIgnorePatterns: ["/node_modules/", "/fixtures/"],
  modulePathIgnorePatterns: [
    "<rootDir>/standalone/",
    "<rootDir>/.nx/",
    "<rootDir>/.cache/",
    "/(fixtures|templates)/.*package\\.json$",
  ],
};
const INTEGRATION = "\\.integration\\.test\\.ts$";
const offline = { ...shared, testPathIgnorePatterns: [...shared.testPathIgnorePatterns, INTEGRATION] };

export default {
  // Only a guard against hangs: tests start real processes, often on a busy machine.
  testTimeout: 180_000,
  maxWorkers: "100%",
  maxConcurrency: 2,
  // A worker keeps the modules of every file that it has run, and a large process is slow to start others.
  workerIdleMemoryLimit: "500MB",
  testSequencer: "<rootDir>/tools/test-sequencer.js",
  projects: [
    { ...offline, displayName: "unit", testMatch: ["<rootDir>/packages/*/test/**/*.test.ts"] },
    { ...offline, displayName: "e2e", testMatch: ["<rootDir>/e2e/**/*.test.ts"] },
    {
      ...offline,
      displayName: "isolated",
      testMatch: ["<rootDir>/e2e/deploy/life-cycle.test.ts"],
      setupFiles: ["<rootDir>/e2e/support/isolate.js"],
    },
    { ...shared, displayName: "integration", testRegex: INTEGRATION },
  ],
};
