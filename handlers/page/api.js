// The daemon's public API. Paths are relative ("v1/jobs"), so that a proxy's prefix works.
import {askForToken, isAlive, reportOutage, restoreToken, token, watchForSilence} from './connection.js';
import {el} from './dom.js';

/**
 * @typedef {{name: string, type: string, merge?: string, role?: string, meaning?: string | null,
 *   help?: string}} Column
 * @typedef {{columns: Column[], rows: Record<string, any>[], total_rows: number}} Table
 * @typedef {{name: string, kind: string, help: string, default: string | null,
 *   choices: string[] | null, required: boolean}} Parameter
 * @typedef {{name: string, help: string, input: string, media_type: string | null,
 *   parameters: Parameter[], columns: Column[]}} Analysis
 * @typedef {{code: string, detail: string} & Record<string, any>} Problem
 * @typedef {{code: string, message: string}} Cause
 * @typedef {{url: string, state: string, rows: number | null, error?: Cause, job?: string,
 *   arguments?: Record<string, unknown[]>}} Result
 * @typedef {{id: string, state: string, types: string[], labels: Record<string, string>,
 *   pinned: boolean, created_at: string, started_at: string | null, finished_at: string | null,
 *   inputs: {total: number, succeeded: number, failed: number, skipped: number, cached: number,
 *     direct: number},
 *   eta_seconds: number | null, waiting_for?: string, warnings: string[], error?: Cause,
 *   llvm_version: string, results: Record<string, Result>, verdict?: string, joins?: string,
 *   seconds: number | null, filters: Record<string, string | number>,
 *   source: {corpus_dir?: string, uploads?: number, names?: string[]}}} Job
 * @typedef {URLSearchParams | Record<string, string | number | string[] | null | undefined>} Query
 * @typedef {{method?: string, body?: XMLHttpRequestBodyInit, headers?: Record<string, string>,
 *   signal?: AbortSignal, transport?: Transport}} Options
 * @typedef {(url: string, options: Options) => Promise<Response>} Transport
 */

/** A problem document from the daemon. */
export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no answer.
   * @param {Problem} problem
   */
  constructor(status, problem) {
    super(problem.detail);
    this.status = status;
    this.problem = problem;
  }
}

/**
 * An array repeats its parameter, and null or undefined leaves it out.
 * @param {string} path
 * @param {Query} [query]
 */
export function withQuery(path, query = {}) {
  const pairs = query instanceof URLSearchParams ? [...query] : Object.entries(query).flatMap(
    ([name, values]) => [values ?? []].flat().map((value) => [name, String(value)]));
  const text = String(new URLSearchParams(pairs)).replaceAll('%2C', ',').replaceAll('%3A', ':');
  return text ? `${path}?${text}` : path;
}

/** @param {Response} reply */
function isProblem(reply) {
  return Boolean(reply.headers.get('Content-Type')?.startsWith('application/problem+json'));
}

/** @param {ApiError} error */
function tokenReason(error) {
  if (error.status === 401) {
    return token() ? 'The daemon does not know that token.' : 'Ask whoever runs it for one.';
  }
  return error.problem.code === 'insufficient_scope' && 'Your token may only read. This needs one that may write.';
}

/**
 * One try. Null if the daemon did not answer, or a proxy answered in its place.
 * @param {string} url
 * @param {Options} options
 */
async function attempt(url, {transport = fetch, ...options}) {
  const headers = {...options.headers, ...token() ? {Authorization: `Bearer ${token()}`} : {}};
  const reply = await watchForSilence(transport(url, {...options, headers}).catch(() => null));
  options.signal?.throwIfAborted();
  return reply && [502, 503, 504].includes(reply.status) && !isProblem(reply) ? null : reply;
}

/**
 * Throws a problem document as an ApiError, and returns any other reply, such as a gate's 409.
 * It asks for a token when one is needed. While the daemon is gone, a GET waits for its return.
 * @param {string} url
 * @param {Options} [options]
 * @returns {Promise<Response>}
 */
export async function request(url, options = {}) {
  for (let breaks = 0; ;) {
    const reply = await attempt(url, options);
    if (reply && !isProblem(reply)) return reply;
    const error = reply ? new ApiError(reply.status, await reply.json())
      : new ApiError(0, {code: 'no_answer', detail: 'The connection to the daemon broke.'});
    const reason = tokenReason(error);
    if (error.status === 401) restoreToken();
    if (reason && await askForToken(reason)) continue;
    if (reply && reply.status !== 503) throw error;
    // A daemon that restarted quickly is alive again by now, so that is worth one more try.
    const outage = await isAlive() ? null : reportOutage();
    if ((options.method ?? 'GET') !== 'GET' || (!outage && ++breaks > 1)) throw error;
    await outage;
  }
}

/**
 * Integers that a number cannot hold exactly come as bigint.
 * @param {string} text
 */
function parseExactly(text) {
  if (!/:\s*-?\d{16}/.test(text)) return JSON.parse(text);
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const revive = (_key, value, {source = ''} = {}) => (
    !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value);
  return JSON.parse(text, revive);
}

/**
 * @param {string} url
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function requestJson(url, options) {
  const reply = await request(url, options);
  if (!reply.headers.get('Content-Type')?.includes('json')) {
    throw new ApiError(reply.status, {code: 'not_json', detail: `A proxy answered with status ${reply.status}.`});
  }
  return parseExactly(await reply.text());
}

/**
 * @param {string} path
 * @param {Query} [query]
 * @param {AbortSignal} [signal]
 */
export function getJson(path, query, signal) {
  return requestJson(withQuery(path, query), {signal});
}

/** @param {string} id */
export function jobPath(id) {
  return `v1/jobs/${encodeURIComponent(id)}`;
}

/** @type {Analysis[] | undefined} */
let analyses;

/** @returns {Promise<Analysis[]>} */
export async function catalogue() {
  return analyses ??= (await getJson('v1/analyses')).analyses;
}

/**
 * Saves a reply as a file. A link cannot carry a token, so with one the reply passes through a Blob.
 * @param {string} url
 * @param {string} filename
 */
export async function download(url, filename) {
  const reply = await request(url);
  // Without a token the browser saves it by itself, now that it is known to be no error.
  if (!token()) await reply.body?.cancel();
  const href = token() ? URL.createObjectURL(await reply.blob()) : url;
  el('a', {href, download: filename}).click();
  if (href !== url) setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string} word */
export function shellQuote(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * The command that gives the same answer. It names the token as $IRSTATD_TOKEN, never by value.
 * @param {string} url
 * @param {string[]} words More arguments, such as '-X', 'POST'.
 */
export function curlLine(url, ...words) {
  const header = token() ? ['-H "Authorization: Bearer $IRSTATD_TOKEN"'] : [];
  const address = new URL(url, document.baseURI).href;
  return ['curl --fail-with-body', ...header, ...[...words, address].map(shellQuote)].join(' ');
}

/** @param {Column} column */
export const isNumeric = (column) => ['integer', 'unsigned', 'real'].includes(column.type);

/** @param {Column} column Whether its numbers measure something, as a line's or a code's do not. */
export const isAmount = (column) => isNumeric(column) && (column.role ?? 'figure') === 'figure';
