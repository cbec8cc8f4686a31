/** The lowest `-v` at which each kind of line is logged. */
export const LOG_LEVELS = { messages: 3, decisions: 9, calls: 11 } as const;
