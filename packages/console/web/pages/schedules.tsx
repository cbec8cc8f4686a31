import type { Schedule } from "@purlin/model";
import { Plus } from "lucide-react";
import { type ReactNode, use, useState } from "react";
import { useGet } from "../client.js";
import { allows, StackContext } from "../context.js";
import { Action, type Change, Field, type Fields, Select } from "../parts/action.js";
import { Badge, Card, Table, Time } from "../parts/basics.js";
import { Loaded } from "../parts/lists.js";
import { OPERATIONS, useRunsPath } from "./runs.js";

const TYPES = { drift: "Drift detection", raw: "An operation", ttl: "Time to live" };

export function SchedulesPage(): ReactNode {
  const path = useRunsPath();
  const mayEdit = allows(use(StackContext).role, "write");
  const query = useGet<{ schedules: Schedule[] }>(`${path}/schedules`);
  function row(schedule: Schedule): [string, ...ReactNode[]] {
    const { id, purlin, scheduleCron, scheduleOnce = "", nextExecution, lastExecuted, paused, definition } = schedule;
    const name = purlin.type === "raw" ? OPERATIONS[definition.request.operation] : TYPES[purlin.type];
    const options = definition.request.operationContext?.options;
    const verb = paused ? "Resume" : "Pause";
    return [
      id,
      <>
        <b>{name}</b>{" "}
        <small>
          {options?.remediateIfDriftDetected && "with remediation"}
          {options?.deleteAfterDestroy && "then removes the stack"}
        </small>
      </>,
      scheduleCron ? (
        <>
          <code>{scheduleCron}</code> <small>UTC</small>
        </>
      ) : (
        <Time at={scheduleOnce} isExact />
      ),
      paused ? <Badge tone="warn">Paused</Badge> : <Time at={nextExecution} />,
      <Time at={lastExecuted} />,
      mayEdit && (
        <>
          <EditSchedule title={`Edit ${name}`} schedule={schedule} />
          <Action
            label={verb}
            title={`${verb} ${name}`}
            change={() => ["POST", `${path}/schedules/${id}/${verb.toLowerCase()}`]}
          />
          <Action
            label="Remove"
            title={`Remove ${name}`}
            kind="danger"
            change={() => ["DELETE", `${path}/schedules/${id}`]}
          />
        </>
      ),
    ];
  }
  return (
    <Card title="Schedules" tools={mayEdit && <EditSchedule />}>
      <Loaded query={query}>
        {({ schedules }) => (
          <Table
            columns={["What", "When", "Next", "Last", ""]}
            rows={schedules.map(row)}
            empty="Nothing is scheduled."
          />
        )}
      </Loaded>
    </Card>
  );
}

function EditSchedule({ schedule, title }: { schedule?: Schedule; title?: string }): ReactNode {
  const path = useRunsPath();
  const [type, setType] = useState<string>(schedule?.purlin.type ?? "drift");
  const { request } = schedule?.definition ?? {};
  const options = request?.operationContext?.options;
  const isOnce = type === "ttl" || Boolean(schedule?.scheduleOnce);
  function change(fields: Fields): Change {
    const target = `${path}${type === "raw" ? "" : `/${type}`}/schedules${schedule ? `/${schedule.id}` : ""}`;
    const timestamp = isOnce ? new Date(fields.text("time")).toISOString() : undefined;
    const scheduleCron = isOnce ? undefined : fields.text("cron");
    if (type === "ttl") return ["POST", target, { timestamp, deleteAfterDestroy: fields.has("remove") }];
    if (type === "drift") return ["POST", target, { scheduleCron, autoRemediate: fields.has("remediate") }];
    return [
      "POST",
      target,
      { scheduleCron, scheduleOnce: timestamp, request: { ...request, operation: fields.text("operation") } },
    ];
  }
  return (
    <Action
      label={schedule ? "Edit" : "Add a schedule"}
      title={title}
      confirm="Save"
      icon={schedule ? undefined : Plus}
      change={change}
    >
      {!schedule && <Select label="Kind" value={type} onChange={setType} options={TYPES} />}
      {type === "raw" && <Select label="Operation" name="operation" value={request?.operation} options={OPERATIONS} />}
      {isOnce ? (
        <Field
          key="time"
          label={type === "ttl" ? "Destroy every resource at" : "Time"}
          name="time"
          type="datetime-local"
          required
          hint="In your time zone."
          defaultValue={localInput(schedule?.scheduleOnce)}
        />
      ) : (
        <Field
          key="cron"
          label="Cron expression"
          name="cron"
          required
          hint="Minute, hour, day, month and weekday, in UTC."
          defaultValue={schedule?.scheduleCron ?? "0 6 * * *"}
        />
      )}
      {type === "drift" && (
        <Field
          label="Update the stack when it has drifted"
          name="remediate"
          type="checkbox"
          defaultChecked={options?.remediateIfDriftDetected}
        />
      )}
      {type === "ttl" && (
        <Field
          label="Then remove the stack and its history"
          name="remove"
          type="checkbox"
          defaultChecked={options?.deleteAfterDestroy}
        />
      )}
    </Action>
  );
}

function localInput(time: string | undefined): string {
  if (!time) return "";
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
