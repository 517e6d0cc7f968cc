// A job: its header, and below it a tab for each result.
import {getJson, jobPath} from './api.js';
import {el, fill} from './dom.js';
import {showResult} from './result.js';
import {showSources} from './sources.js';

/**
 * @callback JobView A tab of a job that has ended. `route.params` has `id` and `type`.
 * @param {HTMLElement} root
 * @param {import('./router.js').Route} route
 * @param {AbortSignal} signal
 * @param {import('./api.js').Job} job
 * @returns {Promise<void>}
 */

/** @type {import('./router.js').View} */
export async function show(root, route, signal) {
  const job = await getJson(jobPath(route.params.id), {wait: 60}, signal);
  const type = route.params.tab ?? job.types[0];
  const body = el('div', {class: 'stack'});
  fill(root, el('h1', {}, job.id), body);
  const inner = {...route, path: `/jobs/${job.id}/${type}`, params: {id: job.id, type}};
  await (type === 'sources' ? showSources : showResult)(body, inner, signal, job);
}
