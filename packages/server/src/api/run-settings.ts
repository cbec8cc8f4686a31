import { z } from "zod";
import { changing, onStack, type Route } from "../http/route.js";
import { Refusal } from "../refusal.js";
import { approvalPolicy, setApprovalPolicy } from "../runs/approval.js";
import { sealerOf } from "../runs/sealing.js";
import { settingsShape } from "../runs/setting-shapes.js";
import { showSettings } from "../runs/settings.js";
import { removeSettings, saveSettings, storedSettings } from "../runs/stored-settings.js";
import { parse } from "../shapes.js";
import { changingSealed, RUNS } from "./run-call.js";

const SETTINGS = `${RUNS}/settings`;

const policy = z.strictObject({ required: z.boolean(), approverRole: z.enum(["write", "admin"]).default("admin") });

export const RUN_SETTING_ROUTES: readonly Route[] = [
  // Commands and plain variables may have what should have been a secret.
  onStack("read")("GET", SETTINGS, async ({ instance, stack }) => {
    const settings = await storedSettings(instance.database, stack, await sealerOf(instance, stack));
    if (!settings) throw new Refusal(404, "Not Found: the stack has no deployment settings");
    return showSettings(settings);
  }),

  ...(["PUT", "POST"] as const).map((method) =>
    onStack("write")(method, SETTINGS, async (call, body) => {
      const patch = parse(settingsShape, body);
      const how = method === "PUT" ? "replace" : "merge";
      return showSettings(await changingSealed(call, (locked, sealer) => saveSettings(locked, sealer, call, patch, how)));
    }),
  ),

  onStack("write")("DELETE", SETTINGS, async (call) => {
    await changing(call, (locked) => removeSettings(locked, call));
    return true;
  }),

  // This is apart from the settings, so that replacing or removing them cannot lift it.
  onStack("view")("GET", `${RUNS}/approval`, ({ instance, stack }) => approvalPolicy(instance.database, stack)),
  onStack("admin")("PUT", `${RUNS}/approval`, async (call, body) => {
    const given = parse(policy, body);
    await changing(call, (locked) => setApprovalPolicy(locked, call.caller, given));
    return given;
  }),
];
