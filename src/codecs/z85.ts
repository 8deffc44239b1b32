import { LakeError } from '../model/errors.ts';

const ALPHABET = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';

const DIGITS = new Int8Array(128).fill(-1);
for (let digit = 0; digit < ALPHABET.length; digit++) DIGITS[ALPHABET.charCodeAt(digit)] = digit;

/** Five characters for every four bytes. As in Delta, zero bytes fill up the last four. */
export function encodeZ85(bytes: Uint8Array): string {
  const characters = new Uint8Array(Math.ceil(bytes.length / 4) * 5);
  for (let group = 0; group * 4 < bytes.length; group++) {
    let word = 0;
    for (let i = 0; i < 4; i++) word = word * 256 + (bytes[group * 4 + i] ?? 0);
    for (let i = 4; i >= 0; i--, word = Math.floor(word / 85))
      characters[group * 5 + i] = ALPHABET.charCodeAt(word % 85);
  }
  return new TextDecoder().decode(characters);
}

/** The bytes with their padding, which only the caller can tell from data. */
export function decodeZ85(text: string): Uint8Array {
  if (text.length % 5 !== 0) throw corrupt(`its length, ${text.length}, is no multiple of 5`);
  const words = new DataView(new ArrayBuffer((text.length / 5) * 4));
  for (let group = 0; group * 5 < text.length; group++) {
    let word = 0;
    for (let at = group * 5; at < group * 5 + 5; at++) {
      const digit = DIGITS[text.charCodeAt(at)] ?? -1;
      if (digit < 0) throw corrupt(`it holds the character ${JSON.stringify(text[at])}`);
      word = word * 85 + digit;
    }
    if (word >= 2 ** 32) throw corrupt(`the group at ${group * 5} exceeds 32 bits`);
    words.setUint32(group * 4, word);
  }
  return new Uint8Array(words.buffer);
}

const corrupt = (problem: string) => new LakeError('CorruptTable', `Z85 text is malformed: ${problem}.`);
