// A job: its progress while it runs, and then an overview and a tab for each result.
import {ApiError, catalogue, getJson, jobPath} from '../api.js';
import {pause} from '../connection.js';
import {el, emptyState, errorState, fill, loadingState} from '../dom.js';
import {formatNumber} from '../format.js';
import {jobHeader, jobNotices} from './header.js';
import {waitForEnd} from './joining.js';
import {showOverview} from './overview.js';
import {showSql} from './sql.js';
import {hasEnded, inputsDone, progressText, stateBadge} from './summary.js';
import {showResult} from './result.js';
import {href, reload, setTitle} from '../router.js';
import {SOURCE_TYPES} from '../sources/data.js';
import {showSources} from '../sources/list.js';

/** @typedef {import('../api.js').Job} Job */

/**
 * @callback JobView A tab of a job that has ended. `route.params` has `id` and `type`.
 * @param {HTMLElement} root
 * @param {import('../router.js').Route} route
 * @param {AbortSignal} signal
 * @param {Job} job
 * @returns {Promise<void>}
 */

const POLL_SECONDS = 0.5;
const WATCH_MS = 1000;

/**
 * Shows progress until the job has ended.
 * @param {HTMLElement} root
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Job>}
 */
async function follow(root, id, signal) {
  const bar = el('progress', {'aria-label': 'Job'});
  const text = el('h2');
  const detail = el('p', {class: 'muted'});
  for (let shownState = ''; ;) {
    /** @type {Job} */
    const job = await getJson(jobPath(id), {wait: shownState ? POLL_SECONDS : null}, signal);
    if (hasEnded(job)) return job;
    // Redrawing at each poll would take the focus off the buttons.
    if (job.state !== shownState) fill(root, jobHeader(job), el('div', {class: 'card stack'}, text, bar, detail));
    shownState = job.state;
    if (job.inputs.total) bar.value = inputsDone(job) / job.inputs.total;
    fill(text, progressText(job));
    fill(detail, job.inputs.failed > 0 && `${formatNumber(job.inputs.failed)} failed so far. `,
      `Running ${job.types.join(', ')}. The job goes on if you leave this page.`);
  }
}

/**
 * @param {Job} job
 * @param {string} current
 * @param {boolean} hasRemarks
 */
function tabs(job, current, hasRemarks) {
  /** @type {(name: string, ...children: import('../dom.js').Child[]) => HTMLElement} */
  const tab = (name, ...children) => el('a',
    {href: href(`/jobs/${job.id}/${name}`), 'aria-current': name === current && 'page'}, ...children);
  return el('nav', {class: 'tabs', 'aria-label': 'Results'}, tab('overview', 'Overview'),
    Object.entries(job.results).map(([type, {state, rows}]) => tab(type, type, ' ',
      rows !== null && el('small', {}, formatNumber(rows)), ' ', state !== 'succeeded' && stateBadge(state))),
    hasRemarks && tab('sources', 'Annotated source'),
    tab('sql', 'SQL'), job.state === 'partial' && tab('errors', 'Errors'));
}

/** @type {JobView} */
async function showTab(root, route, signal, job) {
  const {type} = route.params;
  if (type === 'sources') return showSources(root, route, signal, job);
  if (type === 'overview') return showOverview(root, route, signal, job);
  if (type === 'sql') return showSql(root, route, signal, job);
  if (type === 'errors' || type === 'inputs') return showResult(root, route, signal, job);
  if (!job.types.includes(type)) return fill(root, emptyState(`This job did not run ${type}`));
  const {error, state, job: holder} = job.results[type];
  if (holder && (state === 'queued' || state === 'running')) {
    fill(root, loadingState(`Running ${type}…`));
    return waitForEnd(holder, signal).then(reload);
  }
  return error ? fill(root, errorState(error.message, `${type} failed`)) : showResult(root, route, signal, job);
}

/** @type {import('../router.js').View} */
async function showJob(root, route, signal) {
  const {id} = route.params;
  const [job, analyses] = await Promise.all([follow(root, id, signal), catalogue()]);
  signal.throwIfAborted();
  fill(root, jobHeader(job), jobNotices(job, signal));
  if (job.state === 'cancelled') {
    root.append(emptyState('The job was cancelled', 'It has no results.'));
    // Deleting a running job cancels it first.
    await pause(WATCH_MS);
    await getJson(jobPath(id), {}, signal);
  }
  if (job.state === 'cancelled' || (job.state === 'failed' && !job.types.some((name) => job.results[name].job))) return;

  const usable = job.types.filter((name) => !job.results[name].error);
  const type = route.params.tab ?? 'overview';
  const hasRemarks = analyses.some(({name, input}) => (input === 'remarks' || SOURCE_TYPES.includes(name)) && usable.includes(name));
  const body = el('div', {class: 'stack'}, loadingState());
  setTitle(`${type} of job ${id}`);
  root.append(tabs(job, type, hasRemarks), body);
  try {
    await showTab(body, {...route, path: `/jobs/${id}/${type}`, params: {id, type}}, signal, job);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    fill(body, errorState(error));
  }
}

/** @type {import('../router.js').View} */
export async function show(root, route, signal) {
  try {
    await showJob(root, route, signal);
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 404) throw error;
    const wasShown = root.querySelector('.job-header');
    fill(root, emptyState(wasShown ? 'The job was deleted' : 'There is no such job',
      !wasShown && 'It may have been deleted, or removed for its age. ', el('a', {href: '#/jobs'}, 'See the jobs')));
  }
}
