/** The least `-v` at which each is logged. */
export const LOG_LEVELS = { messages: 3, decisions: 9, calls: 11 } as const;
