// Numbers and names as pictures write them.
import {formatCount, formatNumber} from '../format.js';

const COMPACT = new Intl.NumberFormat('en', {notation: 'compact', maximumSignificantDigits: 3});

export const count = formatNumber;
/** @param {number} number */
export const compact = (number) => COMPACT.format(number);

/**
 * @param {number} number
 * @param {string} noun
 */
export const plural = (number, noun) => formatCount(number, noun, noun + (noun.endsWith('s') ? 'es' : 's'));

/**
 * @param {number} part
 * @param {number} whole
 */
export const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;

/** @param {string | null} name */
export const named = (name) => name || '(none)';

/**
 * Cuts the middle, since paths differ at their ends and C++ names at their starts.
 * @param {string} text
 * @param {number} most
 */
export function shorten(text, most) {
  const letters = [...text];
  const half = Math.floor(most / 2);
  return letters.length <= most ? text : [...letters.slice(0, half), '…', ...letters.slice(-half)].join('');
}

/**
 * A function's last two scopes, since a name cut at its end would be all namespace.
 * @param {string} name
 */
export function shortName(name) {
  let bare = name.replaceAll('(anonymous namespace)::', '');
  for (let before = ''; bare !== before;) {
    before = bare;
    bare = bare.replace(/(?<=[\w:])(?<!operator)(<[^<>]*>|\([^()]*\))/g, '');
  }
  return bare.split(/:{2,}/).slice(-2).join('::').replace(/^(\w+ )+(?=\w+::)/, '') || name;
}
