// What is asked of a table. It is kept in the API's own parameters, so that the page's URL, the
// downloads and the curl line all say the same thing.
import {currentQuery} from '../router.js';

/**
 * @typedef {object} Shape
 * @property {string[]} where Conditions, as the API spells them.
 * @property {string[]} having Those that test the rows of a rollup or a trend, as they are shown.
 * @property {number} top If not 0, the view is only so many of the first rows.
 * @property {string[] | null} rollup The columns to group by. With none, there is one total row.
 * @property {{name: string, descending: boolean}[]} sort
 * @property {string[]} columns With none, all are shown.
 * @property {boolean} demangle
 * @property {number} offset
 * @property {number} limit
 */

export const PAGE_SIZES = [25, 50, 100, 500];
const DEFAULT_PAGE_SIZE = 50;
const MOST_ROWS = 1000;
const SHAPE_PARAMETERS = ['where', 'having', 'top', 'rollup', 'sort', 'columns', 'demangle', 'offset', 'limit'];

/** @type {Record<string, string>} */
export const OPERATORS = {
  contains: 'contains', matches: 'matches regex', eq: '=', ne: '≠', gt: '>', ge: '≥', lt: '<', le: '≤',
};

/** @param {string} name */
const escapeName = (name) => name.replace(/[,:]/g, '\\$&');
/** @param {string} spelt */
const unescapeName = (spelt) => spelt.replace(/\\([,:])/g, '$1');
/** @param {string | null} list */
const splitNames = (list) => (list ? list.split(/(?<!\\),/).map(unescapeName) : []);
/** @param {string[]} names */
export const joinNames = (names) => names.map(escapeName).join(',');

/** @param {string | null} text */
function readCount(text) {
  const count = Number(text);
  return Number.isSafeInteger(count) && count > 0 ? count : 0;
}

/**
 * @param {URLSearchParams} query
 * @returns {Shape}
 */
export function readShape(query) {
  return {
    where: query.getAll('where'),
    having: query.getAll('having'),
    top: readCount(query.get('top')),
    rollup: query.has('rollup') ? splitNames(query.get('rollup')) : null,
    sort: splitNames(query.get('sort')).map((key) => ({
      name: key.replace(/^-/, ''),
      descending: key.startsWith('-'),
    })),
    columns: splitNames(query.get('columns')),
    demangle: query.get('demangle') !== '0',
    offset: readCount(query.get('offset')),
    limit: Math.min(readCount(query.get('limit')) || DEFAULT_PAGE_SIZE, MOST_ROWS),
  };
}

/**
 * The API's parameters for all of the shape's rows, after `fixed`.
 * @param {Shape} shape
 * @param {URLSearchParams} [fixed]
 */
export function wholeQuery(shape, fixed) {
  const query = new URLSearchParams(fixed);
  const keys = shape.sort.map((key) => (key.descending ? '-' : '') + key.name);
  for (const condition of shape.where) query.append('where', condition);
  for (const condition of shape.having) query.append('having', condition);
  if (shape.top) query.set('limit', String(shape.top));
  if (shape.rollup) query.set('rollup', joinNames(shape.rollup));
  if (keys.length) query.set('sort', joinNames(keys));
  if (shape.columns.length) query.set('columns', joinNames(shape.columns));
  if (shape.demangle) query.set('demangle', '1');
  return query;
}

/**
 * The page's own query with `shape` in it. Defaults are left out, and other parameters are kept.
 * @param {Shape} shape
 */
export function routeQuery(shape) {
  const others = [...currentQuery()].filter(([name]) => !SHAPE_PARAMETERS.includes(name));
  const query = wholeQuery({...shape, demangle: false, top: 0}, new URLSearchParams(others));
  if (shape.top) query.set('top', String(shape.top));
  if (!shape.demangle) query.set('demangle', '0');
  if (shape.offset) query.set('offset', String(shape.offset));
  if (shape.limit !== DEFAULT_PAGE_SIZE) query.set('limit', String(shape.limit));
  return query;
}

/**
 * @param {string} column
 * @param {string} operator
 * @param {string} value
 */
export function condition(column, operator, value) {
  return `${escapeName(column)}:${operator}:${value}`;
}

/** @param {string} spelt A condition, which may be malformed if it came from the address bar. */
export function describeCondition(spelt) {
  const parts = /^(.*?)(?<!\\):(\w+):(.*)$/s.exec(spelt);
  if (!parts || !Object.hasOwn(OPERATORS, parts[2])) return spelt;
  const [, column, operator, value] = parts;
  if (!value && (operator === 'eq' || operator === 'ne'))
    return `${unescapeName(column)} is ${operator === 'eq' ? 'empty' : 'not empty'}`;
  return `${unescapeName(column)} ${OPERATORS[operator]} ${value}`;
}

/**
 * The conditions on the table's own rows, without those on the size of a rollup's groups.
 * @param {Shape} shape
 */
export function rowConditions(shape) {
  return shape.where.filter((spelt) => !shape.rollup || !spelt.startsWith('rows:'));
}
