/** A stack's pages have the addresses that Pulumi prints. The others have fewer than three parts, so none can clash. */
export const STACK_PAGE = "/:organization/:project/:stack";

export const PAGES = {
  stacks: "/",
  references: "/references",
  search: "/search",
  environments: "/environments",
  environment: "/environments/edit",
  audit: "/audit",
  tokens: "/settings/tokens",
  users: "/settings/users",
  members: "/settings/members",
  teams: "/settings/teams",
  webhooks: "/settings/webhooks",
  overview: STACK_PAGE,
  resources: `${STACK_PAGE}/resources`,
  resource: `${STACK_PAGE}/resource`,
  graph: `${STACK_PAGE}/graph`,
  updates: `${STACK_PAGE}/updates`,
  update: `${STACK_PAGE}/updates/:id`,
  preview: `${STACK_PAGE}/previews/:id`,
  compare: `${STACK_PAGE}/compare`,
  runs: `${STACK_PAGE}/deployments`,
  run: `${STACK_PAGE}/deployments/:id`,
  schedules: `${STACK_PAGE}/schedules`,
  stackSettings: `${STACK_PAGE}/settings`,
} as const;

const PATTERN = new RegExp(`^(${Object.values(PAGES).join("|").replace(/:\w+/g, "[^/?]+")})/?(\\?|$)`);

export function isPage(url: string): boolean {
  return PATTERN.test(url);
}
