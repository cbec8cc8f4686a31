// The pages that need no session.
import type { ReactNode } from "react";
import { SHELL, TOKEN_KEY, useGet, withParams } from "../client.js";
import { useTitle } from "../context.js";
import { Field } from "../parts/action.js";

export function Entrance({ title, children }: { title: string; children: ReactNode }): ReactNode {
  useTitle(title);
  return (
    <main className="entrance">
      <div className="card">
        <img src="/console.svg" alt="" />
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

export function SignInPage(): ReactNode {
  const next = SHELL.signIn || (location.pathname === "/sign-out" ? "/" : location.pathname + location.search);
  const signOn = useGet<{ isEnabled: boolean }>("console/sign-on", { enabled: !SHELL.local }).data?.isEnabled;
  const problem =
    SHELL.local && localStorage.getItem(TOKEN_KEY)
      ? "That token is wrong, or is from an earlier start."
      : SHELL.problem;
  function keep(data: FormData): void {
    localStorage.setItem(TOKEN_KEY, String(data.get("token")).trim());
    location.reload();
  }
  return (
    <Entrance title="Sign in to Purlin">
      {problem && (
        <p role="alert" className="problem">
          {problem}
        </p>
      )}
      {signOn && (
        <a className="button primary" href={withParams("/sign-on", { next })}>
          Continue with single sign-on
        </a>
      )}
      <form {...(SHELL.local ? { action: keep } : { action: "/sign-in", method: "post" })}>
        <input type="hidden" name="next" value={next} />
        <Field
          label="Access token"
          name="token"
          type="password"
          required
          autoFocus
          hint={SHELL.local && "purlin console has printed it."}
        />
        <button className={signOn ? undefined : "primary"}>Sign in</button>
      </form>
    </Entrance>
  );
}
