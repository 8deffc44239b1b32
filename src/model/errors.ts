/** What kind of failure a {@link LakeError} reports. */
export type ErrorCode =
  | 'TableNotFound'
  | 'TableExists'
  | 'VersionNotFound'
  | 'FileNotFound'
  | 'CorruptTable'
  | 'Unsupported'
  | 'InvalidInput'
  | 'SchemaMismatch'
  | 'ConstraintViolation'
  | 'Conflict'
  | 'CommitUnknown'
  | 'AccessDenied'
  | 'Network'
  | 'QuotaExceeded'
  | 'LimitExceeded'
  | 'Internal';

/** Every failure of Lakelet. Branch on `code`; the message says what happened and what to do next. */
export class LakeError extends Error {
  override readonly name = 'LakeError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is LakeError {
  return error instanceof LakeError && error.code === code;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Leaves a `LakeError` as it is and files anything else under `code`. */
export function asLakeError(error: unknown, code: ErrorCode = 'Internal'): LakeError {
  return error instanceof LakeError ? error : new LakeError(code, messageOf(error), { cause: error });
}

/** Prefixes a failure with where it happened. A failure that is no `LakeError` yet is filed under `code`. */
export function located(place: string, error: unknown, code?: ErrorCode): LakeError {
  const failure = asLakeError(error, code);
  return new LakeError(failure.code, `${place}: ${failure.message}`, { cause: failure.cause });
}
