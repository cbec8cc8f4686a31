import type { ApprovalPolicy } from "@purlin/model";
import { type ReactNode, use } from "react";
import { escaped, useGet } from "../client.js";
import { StackContext } from "../context.js";
import { Action, Field, optionsOf, Select } from "../parts/action.js";
import { Card, Empty } from "../parts/basics.js";
import { Loaded } from "../parts/lists.js";
import { Roles } from "./access.js";
import { Webhooks } from "./webhooks.js";

export function StackSettingsPage(): ReactNode {
  const scope = `stacks/${escaped(use(StackContext).name)}`;
  const path = `${scope}/deployments/approval`;
  const query = useGet<ApprovalPolicy>(path);
  const edit = query.data && (
    <Action
      label="Change"
      title="Change the approval rule"
      confirm="Save"
      change={({ has, text }) => ["PUT", path, { required: has("required"), approverRole: text("role") }]}
    >
      <Field label="Require approval" name="required" type="checkbox" defaultChecked={query.data.required} />
      <Select
        label="The role that an approver needs"
        name="role"
        value={query.data.approverRole}
        options={optionsOf(["admin", "write"])}
      />
    </Action>
  );
  return (
    <>
      <Roles scope={scope} title="Roles on this stack" />
      <Card title="Approval" tools={edit}>
        <Loaded query={query}>
          {({ required, approverRole }) => (
            <Empty>
              {required
                ? `Only a run changes this stack, once someone else with the role ${approverRole} has approved its plan.`
                : "Changes need no approval."}
            </Empty>
          )}
        </Loaded>
      </Card>
      <Webhooks path={`${scope}/hooks`} />
    </>
  );
}
