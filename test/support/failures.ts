import { expect } from 'vitest';
import { type ErrorCode, LakeError } from '../../src/model/errors.ts';

/** Expects a `LakeError` of the given code, whose message holds every one of `parts`. */
export function expectFailure(action: () => unknown, code: ErrorCode, ...parts: string[]): void {
  let failure: unknown;
  try {
    action();
  } catch (error) {
    failure = error;
  }
  expect(failure).toBeInstanceOf(LakeError);
  const { code: actual, message } = failure as LakeError;
  expect(actual, message).toBe(code);
  for (const part of parts) expect(message).toContain(part);
}
