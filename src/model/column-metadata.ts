/** Keys of a field's `metadata`, under the names that Spark gives them. */
export const ColumnKey = {
  comment: 'comment',
  default: 'CURRENT_DEFAULT',
  generation: 'delta.generationExpression',
  invariant: 'delta.invariants',
  identityStart: 'delta.identity.start',
  identityStep: 'delta.identity.step',
  identityMark: 'delta.identity.highWaterMark',
  identityExplicit: 'delta.identity.allowExplicitInsert',
} as const;
