/** The copy of Apache Arrow that results are made with, for a page that has no other way to import it. */
export * as arrow from 'apache-arrow';
export * from './index.ts';
