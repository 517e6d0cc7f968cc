// A job's source files, and what the optimizer said of their lines.
import {ApiError, getJson, jobPath} from '../api.js';
import {hasRows} from '../jobs/joining.js';

/**
 * @typedef {import('../api.js').Job} Job
 * @typedef {Record<string, any>} Row
 *
 * @typedef {object} SourceFile
 * @property {Record<string, string>} address What names it in a URL.
 * @property {string} name
 * @property {string} origin Tells it from a namesake, where there is no source.
 * @property {string} state As in the `sources` table.
 * @property {Row[]} mentions Its rows of that table.
 * @property {number} remarks
 * @property {number} loops
 * @property {number | null} hotness
 *
 * @typedef {object} Note The remarks of one kind on one line, or one verdict on a loop.
 * @property {string} type A remark's type, with the kinds of analysis as one; or "loop" or "cost".
 * @property {string} pass
 * @property {Row[]} rows The hottest first.
 * @property {number} count
 * @property {number | null} hotness
 */

export const SOURCE_TYPES = ['remarks', 'loops', 'line_costs'];
export const TYPES = ['cost', 'loop', 'failure', 'missed', 'passed', 'analysis', 'unknown'];

/**
 * The job whose table of sources serves: one that has joined this one, if that has remarks.
 * @param {Job} job
 */
export const sourcesPath = (job) => jobPath(SOURCE_TYPES.map((type) => hasRows(job.results[type]) && job.results[type].job).find(Boolean) || job.id);

/**
 * @param {Row[]} items
 * @param {string} key
 */
export function total(items, key) {
  return items.reduce((sum, item) => sum + Number(item[key] ?? 0), 0);
}

/**
 * @param {Row[]} items
 * @returns {number | null}
 */
export function greatestHotness(items) {
  const most = items.reduce((high, {hotness}) => Math.max(high, Number(hotness ?? -1)), -1);
  return most < 0 ? null : most;
}

/**
 * A comparison for sort: by hotness, and then by a count.
 * @param {string} count
 * @returns {(a: Row, b: Row) => number}
 */
export function hottestFirst(count) {
  return (a, b) => Number(b.hotness ?? -1) - Number(a.hotness ?? -1) || b[count] - a[count];
}

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/**
 * @param {Job} job
 * @param {string} type
 * @param {Record<string, string | number>} query
 * @param {AbortSignal} signal
 * @returns {Promise<Row[]>}
 */
async function resultRows(job, type, query, signal) {
  if (!hasRows(job.results[type])) return [];
  return (await getJson(`${jobPath(job.id)}/results/${type}.json`, {partial: 1, ...query}, signal)).rows;
}

/**
 * Without its source, a relative path is one file only among the modules of one folder.
 * @param {Row} mention
 * @returns {Record<string, string>}
 */
function addressOf({state, path, file, project, module}) {
  if (state === 'found') return {path};
  if (/^([A-Za-z]:)?[/\\]/.test(file)) return {file};
  return {file, from: [project, ...module.split('/').slice(0, -1)].filter(Boolean).join('/')};
}

/**
 * Stands in for the `sources` table where the daemon cannot read the inputs again.
 * @param {Job} job
 * @param {AbortSignal} signal
 */
async function mentionsInResults(job, signal) {
  const query = {where: 'file:ne:', rollup: 'project,module,file', columns: 'project,module,file,hotness,rows'};
  const tables = await Promise.all(['remarks', 'loops'].map(async (type) => (
    await resultRows(job, type, query, signal)).map((row) => ({...row, state: 'missing', [type]: row.rows}))));
  return tables.flat();
}

/**
 * @param {Job} job
 * @param {AbortSignal} signal
 * @returns {Promise<{files: SourceFile[], refusal: string | null}>} The hottest first.
 */
export async function loadFiles(job, signal) {
  let refusal = null;
  /** @type {Row[]} */
  const rows = await getJson(`${sourcesPath(job)}/sources.json`, {}, signal).then((table) => table.rows, (error) => {
    if (!(error instanceof ApiError)) throw error;
    refusal = error.message;
    return mentionsInResults(job, signal);
  });
  const files = [...groupBy(rows, (row) => JSON.stringify(addressOf(row))).values()].map((mentions) => {
    const address = addressOf(mentions[0]);
    return {
      address, name: address.path ?? address.file, origin: address.from ?? '', state: mentions[0].state, mentions,
      remarks: total(mentions, 'remarks'), loops: total(mentions, 'loops'), hotness: greatestHotness(mentions),
    };
  });
  for (const namesakes of groupBy(files, (file) => file.name).values()) {
    if (namesakes.length === 1) namesakes[0].origin = '';
  }
  return {files: files.sort(hottestFirst('remarks')), refusal};
}

/**
 * One file's rows of a result, under each spelling of its path.
 * @param {Job} job
 * @param {'remarks' | 'loops'} type
 * @param {SourceFile} file
 * @param {SourceFile[]} files
 * @param {AbortSignal} signal
 */
async function rowsOfFile(job, type, file, files, signal) {
  const spellings = groupBy(file.mentions.filter((mention) => mention[type]), (mention) => mention.file);
  const tables = await Promise.all([...spellings].map(async ([spelling, mentions]) => {
    const isShared = files.some((other) => other !== file && other.mentions.some((each) => each.file === spelling));
    const rollup = `${isShared ? 'project,module,' : ''}type,pass,name,function,line,column,message`;
    const rows = await resultRows(job, type, {
      demangle: 1, where: `file:eq:${spelling}`, ...type === 'remarks' && {rollup}}, signal);
    const own = new Set(mentions.map(({project, module}) => `${project}\0${module}`));
    return isShared ? rows.filter(({project, module}) => own.has(`${project}\0${module}`)) : rows;
  }));
  return tables.flat();
}

/**
 * What the run did on each line. Its operations stand for a line's hotness.
 * @param {Job} job
 * @param {SourceFile} file
 * @param {AbortSignal} signal
 * @returns {Promise<Row[]>}
 */
async function costsOfFile(job, file, signal) {
  const spellings = new Set(file.mentions.filter((mention) => mention.line_costs).map((mention) => mention.file));
  const tables = await Promise.all([...spellings].map((spelling) => (
    resultRows(job, 'line_costs', {where: `file:eq:${spelling}`, rollup: 'line'}, signal))));
  return tables.flat().filter((row) => row.ops > 0).map((row) => ({...row, type: 'cost', pass: '', name: '', rows: 1, hotness: row.ops}));
}

/** @param {Note} note */
export const isScalarLoop = ({type, rows}) => type === 'loop' && total(rows, 'vectorized_copies') < total(rows, 'copies');

/** @param {Note} note Whether it is bookkeeping that the compiler gives for every function or loop. */
export const isRoutine = ({pass}) => ['asm-printer', 'regalloc', 'size-info', 'prologepilog', 'annotation-remarks', 'stack-frame-layout', 'TTI'].includes(pass);

/**
 * @param {Job} job
 * @param {SourceFile} file
 * @param {SourceFile[]} files
 * @param {AbortSignal} signal
 * @returns {Promise<Map<number, Note[]>>} By line.
 */
export async function loadNotes(job, file, files, signal) {
  const [remarks, loops, costs] = await Promise.all([
    rowsOfFile(job, 'remarks', file, files, signal), rowsOfFile(job, 'loops', file, files, signal), costsOfFile(job, file, signal)]);
  for (const row of loops) {
    Object.assign(row, {type: 'loop', pass: 'loop-vectorize', rows: 1,
      name: JSON.stringify([row.vectorized_copies > 0, row.vectorized_copies < row.copies, row.width, row.interleave, row.reasons])});
  }
  const kinds = groupBy([...costs, ...loops, ...remarks], (row) => `${row.line}\0${row.type}\0${row.pass}\0${row.name}`);
  const notes = [...kinds.values()].map((rows) => ({
    type: rows[0].type.split('-')[0], pass: rows[0].pass, rows: rows.sort(hottestFirst('rows')),
    count: total(rows, 'rows'), hotness: greatestHotness(rows),
  }));
  const byHeat = hottestFirst('count');
  notes.sort((a, b) => TYPES.indexOf(a.type) - TYPES.indexOf(b.type) || Number(isScalarLoop(b)) - Number(isScalarLoop(a)) || byHeat(a, b));
  return groupBy(notes, (note) => Number(note.rows[0].line));
}
