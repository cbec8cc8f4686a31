const SECRET_NAME = /passw(or)?d|secret|token|(api|private|access)[-_]?key/i;
const SECRET_SHAPE = /^(?=.*\d)(?=.*[a-z])\S{16,}$/i;

/** Whether a value that is about to be saved in plain was probably meant to be encrypted. */
export function looksSecret(key: string, value: string): boolean {
  return SECRET_NAME.test(key) && SECRET_SHAPE.test(value);
}
