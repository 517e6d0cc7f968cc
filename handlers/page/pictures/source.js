// What pictures ask of a result. The daemon adds up, and no answer is cut short in silence.
import {getJson, jobPath} from '../api.js';
import {joinNames} from '../table/shape.js';
import {count, plural} from './words.js';

/** @typedef {import('../api.js').Column} Column */
/** @typedef {Record<string, any>} Row */
/**
 * @typedef {object} Subject
 * @property {{id: string}} job
 * @property {string} type
 * @property {Column[]} columns The result's own, before any rollup.
 * @property {string[]} [where] Conditions, as the API spells them.
 * @property {boolean} [demangle]
 * @property {(where: string[]) => void} filter Replaces the table's conditions.
 */
/** @typedef {{label: string, value: number, isRest?: boolean}} Item */

const MOST_GROUPS = 50000;

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/**
 * Integers past 2^53 come as bigint, which does not mix with a picture's arithmetic.
 * @param {Row} row
 * @returns {Row}
 */
export const drawable = (row) => Object.fromEntries(Object.entries(row).map(
  ([name, value]) => [name, typeof value === 'bigint' ? Number(value) : value]));

/**
 * The sums of `value` by `key`, in order of first appearance.
 * @template T, K
 * @param {T[]} rows
 * @param {(row: T) => K} key
 * @param {(row: T) => number} value
 */
export function sumsBy(rows, key, value) {
  /** @type {Map<K, number>} */
  const sums = new Map();
  for (const row of rows) sums.set(key(row), (sums.get(key(row)) ?? 0) + value(row));
  return sums;
}

/**
 * The one item that stands for all that were cut.
 * @param {number} groups
 * @param {string} noun
 * @param {number} value
 * @returns {Item[]}
 */
export const restOf = (groups, noun, value) =>
  groups > 0 ? [{label: plural(groups, `other ${noun}`), value, isRest: true}] : [];

/**
 * The largest of `sums`, and then the rest as one. Zeros are left out.
 * @param {Iterable<[string, number]>} sums
 * @param {number} most
 * @param {string} noun
 * @returns {Item[]}
 */
export function largest(sums, most, noun) {
  const items = [...sums].filter(([, value]) => value).sort((a, b) => b[1] - a[1])
    .map(([label, value]) => ({label, value}));
  const cut = items.splice(most);
  return [...items, ...restOf(cut.length, noun, sum(cut.map((item) => item.value)))];
}

export class Source {
  /**
   * @param {Subject} subject
   * @param {AbortSignal} signal
   */
  constructor(subject, signal) {
    this.subject = subject;
    this.type = subject.type;
    this.columns = subject.columns;
    this.signal = signal;
  }

  /** @param {string[]} names */
  has(...names) {
    return names.every((name) => this.columns.some((column) => column.name === name));
  }

  /** @param {string[]} conditions */
  narrowed(...conditions) {
    const where = [...this.subject.where ?? [], ...conditions];
    return new Source({...this.subject, where}, this.signal);
  }

  /**
   * @param {{limit: number} & Record<string, string | number>} shape
   * @returns {Promise<{rows: Row[], total_rows: number}>}
   */
  async query(shape) {
    const {job, type, where = [], demangle = true} = this.subject;
    const table = await getJson(`${jobPath(job.id)}/results/${type}.json`,
      {...shape, where, demangle: Number(demangle), partial: 1}, this.signal);
    return {...table, rows: table.rows.map(drawable)};
  }

  /**
   * The sums of these columns over all the rows.
   * @param {string[]} names
   */
  async totals(...names) {
    return (await this.query({rollup: '', columns: joinNames(names), limit: 1})).rows[0];
  }

  /**
   * The `limit` groups that have the most of `value`.
   * @param {string[]} keys
   * @param {string} value
   * @param {number} limit
   */
  top(keys, value, limit) {
    return this.query(
      {rollup: joinNames(keys), columns: joinNames([...keys, value]), sort: `-${joinNames([value])}`, limit});
  }

  /**
   * Every group, or else an error.
   * @param {string[]} keys
   * @param {string} value
   * @param {{digits?: number}} [shape]
   */
  async groups(keys, value, shape) {
    const {rows, total_rows} = await this.query(
      {...shape, rollup: joinNames(keys), columns: joinNames([...keys, value]), limit: MOST_GROUPS});
    if (rows.length < total_rows) {
      throw new Error(`There are ${count(total_rows)} groups by ${keys.join(' and ')}, and a ` +
        `picture takes at most ${count(MOST_GROUPS)}. Filter the table to see it.`);
    }
    return rows;
  }
}
