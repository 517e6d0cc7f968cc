// Two jobs side by side: the gate's verdict, and the differences of any table that both have.
import {catalogue, getJson, jobPath} from './api.js';
import {changeCards} from './changes.js';
import {el, emptyState, errorState, field, fill, notice, select} from './dom.js';
import {formatCount, formatTime} from './format.js';
import {gateCard} from './gate.js';
import {hasRows, joinButton} from './jobs/joining.js';
import {sourceText} from './jobs/summary.js';
import {currentQuery, href, navigate} from './router.js';
import {checkbox} from './table/controls.js';
import {showTable} from './table/table.js';

/**
 * @typedef {import('./api.js').Job} Job
 * @typedef {import('./router.js').Route} Route
 */

const JOBS_OFFERED = 200;

/** @param {Job} job */
function describeJob(job) {
  const labels = Object.entries(job.labels).map(([key, value]) => `${key}=${value}`).join(' ');
  return [labels, sourceText(job), formatTime(job.created_at), job.id].filter(Boolean).join(' · ');
}

/**
 * @param {Job[]} jobs
 * @param {string} base
 * @param {string} head
 */
function picker(jobs, base, head) {
  /** @type {[string, string][]} */
  const options = [['', 'Choose a job…'], ...jobs.map((job) => /** @type {[string, string]} */ ([job.id, describeJob(job)]))];
  const [before, after] = [select(options, base), select(options, head)];
  // The choice goes straight into the address, so the pair that is shown is the pair that is judged.
  const go = () => navigate('/compare', {base: before.value || null, head: after.value || null});
  const swap = () => navigate('/compare', {base: head || null, head: base || null});
  return el('div', {class: 'card toolbar picker', onchange: go},
    field('Base, before the change', before), field('Head, after the change', after),
    el('button', {type: 'button', onclick: swap}, 'Swap'));
}

/**
 * What the two jobs were asked to do differently, which may be all that differs between them.
 * @param {Job} base
 * @param {Job} head
 */
function differentParameters(base, head) {
  /** @param {Job} job */
  const settingsOf = (job) => [...Object.entries(job.filters), ...head.types.filter((type) => base.results[type]).flatMap((type) => (
    Object.entries(job.results[type].arguments ?? {}).map(([name, values]) => [`${type}.${name}`, values])))]
    .map(([name, value]) => `${name}=${[value].flat().map((each) => (typeof each === 'object' ? JSON.stringify(each) : each))}`);
  /** @type {(job: Job, other: Job) => string} */
  const onlyIn = (job, other) => settingsOf(job).filter((setting) => !settingsOf(other).includes(setting)).join(', ');
  const [before, after] = [onlyIn(base, head), onlyIn(head, base)];
  return before !== after && notice('warn', el('strong', {}, 'The jobs ran with different parameters. '),
    `The base has ${before || 'the defaults'}, and the head ${after || 'the defaults'}.`);
}

/**
 * @param {Job} base
 * @param {Job} head
 * @param {string[]} tables
 * @param {AbortSignal} signal
 */
function missingTables(base, head, tables, signal) {
  const wanted = [[base, head], [head, base]].map(([job, other]) => ({id: job.id,
    types: tables.filter((type) => hasRows(other.results[type]) && !job.results[type])})).filter(({types}) => types.length);
  return wanted.length > 0 && notice('info', `Only one of the jobs has ${wanted.flatMap(({types}) => types).join(', ')}. `,
    joinButton('Run what is missing', wanted, signal));
}

/**
 * @param {string} side
 * @param {Job} job
 * @param {string} type
 */
function caveats(side, job, type) {
  return [
    job.results[type].state === 'partial' && notice('warn', el('strong', {}, `The ${side}'s result is partial. `),
      `The rows of what failed look ${side === 'base' ? 'added' : 'removed'}. `,
      el('a', {href: href(`/jobs/${job.results[type].job ?? job.id}/errors`)}, 'See what failed')),
    job.warnings.length > 0 && notice('warn', `The ${side} has ${formatCount(job.warnings.length, 'warning')}. `,
      el('a', {href: href(`/jobs/${job.id}`)}, 'Open the job')),
  ];
}

/** @param {boolean} wanted */
function listUnchanged(wanted) {
  const query = currentQuery();
  query.delete('offset');
  if (wanted) query.set('unchanged', '1');
  else query.delete('unchanged');
  navigate('/compare', query);
}

/**
 * @param {HTMLElement} root
 * @param {Job} base
 * @param {Job} head
 * @param {Route} route
 * @param {AbortSignal} signal
 */
async function showDifferences(root, base, head, route, signal) {
  const analyses = await catalogue();
  const tables = analyses.filter((analysis) => !analysis.media_type).map(({name}) => name);
  const shared = head.types.filter((name) => tables.includes(name) && hasRows(base.results[name]) && hasRows(head.results[name]));
  const title = el('h2', {}, 'Differences');
  const missing = missingTables(base, head, tables, signal);
  // Every remark is a row, so that table is the slowest to compare and the hardest to read.
  const type = route.query.get('type') ?? shared.find((name) => name !== 'remarks') ?? shared[0];
  if (!shared.length) {
    return fill(root, title, missing, emptyState('These jobs have no table in common',
      `The base has ${base.types.join(', ')}, and the head has ${head.types.join(', ')}. The gate can still judge them.`));
  }
  const pair = {base: base.id, head: head.id};
  const tabs = el('nav', {class: 'tabs', 'aria-label': 'Tables'}, shared.map((name) => (
    el('a', {href: href('/compare', {...pair, type: name}), 'aria-current': name === type && 'page'}, name))));
  if (!shared.includes(type)) return fill(root, title, tabs, emptyState(`These jobs do not both have ${type}`, 'Choose a table above.'));

  const unchanged = route.query.get('unchanged') === '1';
  const fixed = new URLSearchParams(pair);
  if (unchanged) fixed.set('unchanged', '1');
  if ([base, head].some((job) => job.results[type].state === 'partial')) fixed.set('partial', '1');
  const body = el('div');
  fill(root, el('div', {class: 'toolbar'}, el('div', {class: 'grow'}, title), checkbox('Also list unchanged rows', unchanged, listUnchanged)),
    missing, tabs, caveats('base', base, type), caveats('head', head, type),
    base.llvm_version !== head.llvm_version && notice('warn',
      `LLVM ${base.llvm_version} read the base and LLVM ${head.llvm_version} the head, so equal code may differ.`),
    body);
  // Either side's copy of a column means what the column does.
  const described = analyses.find(({name}) => name === type)?.columns.flatMap(({name, type: kind, role, meaning}) =>
    ['', '_base', '_head'].map((side) => ({name: name + side, type: kind, role, meaning})));
  const source = {path: `v1/compare/${type}`, name: `${type}-differences`, fixed, described, empty: 'Nothing in this table changed.'};
  return showTable(body, source, route, signal);
}

/** @type {import('./router.js').View} */
export async function show(root, route, signal) {
  const ids = [route.query.get('base') ?? '', route.query.get('head') ?? ''];
  /** @type {unknown[]} */
  const failures = [];
  /** @type {(id: string) => Promise<Job | null> | null} */
  const find = (id) => (id ? getJson(jobPath(id), {}, signal).catch((error) => { failures.push(error); }) : null);
  const [listed, base, head] = await Promise.all([getJson('v1/jobs', {limit: JOBS_OFFERED}, signal), find(ids[0]), find(ids[1])]);
  /** @type {Map<string, Job>} A link may name a job that is older than those listed. */
  const jobs = new Map([...listed.jobs.filter(hasRows), base, head].filter(Boolean).map((job) => [job.id, job]));
  const frame = [el('h1', {}, 'Compare'), jobs.size > 0 && picker([...jobs.values()], ids[0], ids[1]),
    ...failures.map((error) => errorState(error, 'That job cannot be compared'))];
  if (!base || !head) {
    return fill(root, frame, jobs.size > 1
      ? emptyState('Choose two jobs', 'See what changed from one build to the other, and whether it lost an optimization.')
      : emptyState('A comparison needs two finished jobs', el('a', {href: '#/'}, 'Submit a build')));
  }
  const unready = [base, head].find((job) => !hasRows(job));
  if (unready) {
    return fill(root, frame, emptyState(`Job ${unready.id} has no results`,
      `Its state is ${unready.state}. `, el('a', {href: href(`/jobs/${unready.id}`)}, 'Open the job')));
  }
  const differences = el('div', {class: 'stack'});
  fill(root, frame, differentParameters(base, head), gateCard(base, head, signal), changeCards(base, head, signal), differences);
  return showDifferences(differences, base, head, route, signal);
}
