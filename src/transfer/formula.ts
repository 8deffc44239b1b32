/**
 * Text that a spreadsheet would run as a formula, unless an apostrophe is put before it. Text that starts with
 * apostrophes already gets one more, so that taking one off always gives the text back.
 */
export const FORMULA = /^'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;
