export { refuseBeyondOneTable } from '../../expression/syntax/syntax.ts';
export { planSelect, type SelectPlan } from './plan.ts';
export { readSelect, type Select } from './read.ts';
export { runSelect } from './run.ts';
