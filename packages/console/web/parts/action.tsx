// A button that opens a form, which makes one request.
import type { LucideIcon } from "lucide-react";
import { type InputHTMLAttributes, type ReactNode, useEffect, useId, useRef, useState } from "react";
import { type Method, newKey, queryClient, request } from "../client.js";

export type Change = readonly [method: Method, path: string, body?: unknown];

export interface Fields {
  text(name: string): string;
  all(name: string): string[];
  has(name: string): boolean;
}

interface ActionProps<Answer> {
  readonly label: string;
  /** Of the dialog. It also tells the buttons of several rows apart for a screen reader. */
  readonly title?: string;
  readonly confirm?: string;
  readonly icon?: LucideIcon;
  readonly kind?: "primary" | "danger";
  readonly change: (fields: Fields) => Change;
  readonly onDone?: (answer: Answer, fields: Fields) => void;
  /** Keeps the dialog open, to show this. */
  readonly show?: (answer: Answer) => ReactNode;
  readonly children?: ReactNode;
}

export function Action<Answer>(props: ActionProps<Answer>): ReactNode {
  const { label, title, icon: Icon, kind } = props;
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" className={kind} aria-label={title} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {Icon && <Icon />}
        {label}
      </button>
      {isOpen && <Dialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function Dialog<Answer>({
  label,
  title = label,
  confirm = label,
  kind,
  change,
  onDone,
  show,
  children,
  onClose,
}: ActionProps<Answer> & { onClose: () => void }): ReactNode {
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  // A second click, or a retry after a lost answer, has the same key and so changes nothing more.
  const [key] = useState(newKey);
  const [state, setState] = useState<{ isBusy?: boolean; problem?: string; shown?: ReactNode }>({});
  useEffect(() => dialog.current?.showModal(), []);

  async function submit(form: HTMLFormElement): Promise<void> {
    const data = new FormData(form);
    const all = (name: string): string[] => data.getAll(name).map(String);
    const fields: Fields = { all, text: (name) => all(name)[0]?.trim() ?? "", has: (name) => data.has(name) };
    setState({ isBusy: true });
    try {
      const [method, path, body] = change(fields);
      const answer = await request<Answer>(method, path, body, key);
      if (show) setState({ shown: show(answer) });
      else dialog.current?.close();
      onDone?.(answer, fields);
      void queryClient.invalidateQueries();
    } catch (error) {
      setState({ problem: (error as Error).message });
    }
  }
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <form onSubmit={(event) => (event.preventDefault(), state.isBusy || void submit(event.currentTarget))}>
        <h2 id={id}>{title}</h2>
        {state.shown ?? children}
        {state.problem && (
          <p role="alert" className="problem lines">
            {state.problem}
          </p>
        )}
        <footer className="row end">
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
          {!state.shown && (
            <button className={kind === "danger" ? "danger solid" : "primary"} aria-busy={state.isBusy}>
              {confirm}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}

export function Field({
  label,
  hint,
  ...input
}: { label: string; hint?: string } & InputHTMLAttributes<HTMLInputElement>): ReactNode {
  const id = useId();
  return (
    <div className={input.type === "checkbox" ? "field check" : "field"}>
      <label htmlFor={id}>{label}</label>
      <input id={id} autoComplete="off" aria-describedby={hint && `${id}-hint`} {...input} />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Select({
  label,
  name,
  options,
  value,
  onChange,
}: {
  label: string;
  name?: string;
  options: Readonly<Record<string, string>>;
  value?: string | undefined;
  onChange?: (value: string) => void;
}): ReactNode {
  const id = useId();
  const state = onChange ? { value } : { defaultValue: value };
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select id={id} name={name} {...state} onChange={(event) => onChange?.(event.target.value)}>
        {Object.entries(options).map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

export function optionsOf(names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, name]));
}
