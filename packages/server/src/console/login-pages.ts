// The two pages of a login through the browser. They have the console's style, and no script.
import { escapeHtml, SECURITY_HEADERS } from "@purlin/console";
import { Answer } from "../http/route.js";

/** `listener` is the origin to which the answer to the form leads. */
export function confirmationPage(user: string, description: string, listener: string): Answer {
  return page(
    "Log in on the command line?",
    `<p>A program on this computer asks for a token that acts as <strong>${escapeHtml(user)}</strong>:</p>
<p><em>${escapeHtml(description)}</em></p>
<p>Go on only if you have just run <code>purlin login</code> or <code>pulumi login</code>.</p>
<form method="post"><button class="primary">Log in</button> <a href="/">Cancel</a></form>`,
    listener,
  );
}

export function welcomePage(): Answer {
  return page("You are logged in", `<p>Go back to your terminal, or <a href="/">open the console</a>.</p>`);
}

function page(title: string, markup: string, formTarget = ""): Answer {
  const policy = SECURITY_HEADERS["content-security-policy"];
  return new Answer(
    `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>${title} · Purlin</title><link rel="stylesheet" href="/console.css"><link rel="icon" href="/console.svg">
<main class="entrance"><div class="card"><img src="/console.svg" alt=""><h1>${title}</h1>${markup}</div></main></html>`,
    {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": policy.replace(/form-action [^;]*/, `form-action 'self' ${formTarget}`),
    },
  );
}
