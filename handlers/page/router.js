// Which view the part of the URL after "#" names.
import {ApiError, withQuery} from './api.js';
import {el, emptyState, errorState, fill, loadingState} from './dom.js';

/**
 * @typedef {object} Route
 * @property {string} path As in the URL, such as "/jobs/ID/loops".
 * @property {Record<string, string>} params What stood for each :name in the view's pattern.
 * @property {URLSearchParams} query
 *
 * @callback View Fills `root`. What it throws is shown in its place.
 * @param {HTMLElement} root
 * @param {Route} route
 * @param {AbortSignal} signal Aborted when the user leaves.
 * @returns {Promise<void>}
 */

/**
 * href('/jobs', {state: 'failed'}) is a link's target.
 * @param {string} path
 * @param {import('./api.js').Query} [query]
 */
export function href(path, query) {
  return `#${withQuery(path, query)}`;
}

/**
 * Goes to a view, which is shown afresh.
 * @param {string} path
 * @param {import('./api.js').Query} [query]
 */
export function navigate(path, query) {
  const before = location.href;
  location.hash = href(path, query);
  if (location.href === before) reload();
}

/** Shows the view of the present address afresh. */
export function reload() {
  dispatchEvent(new HashChangeEvent('hashchange'));
}

/**
 * Puts a view's state in the URL, for a view that updates itself in place.
 * @param {string} path
 * @param {import('./api.js').Query} [query]
 * @param {boolean} [isStep] Whether Back should return to the state before.
 */
export function remember(path, query, isStep = false) {
  history[isStep ? 'pushState' : 'replaceState'](null, '', href(path, query));
}

/** The route's query as it is now, after any `remember`. */
export function currentQuery() {
  return new URLSearchParams(location.hash.replace(/^[^?]*/, ''));
}

/**
 * Sets some of the URL's parameters, and leaves the rest. Null or an empty list removes one.
 * @param {Record<string, string | string[] | null>} changes
 */
export function keep(changes) {
  const query = currentQuery();
  for (const [name, values] of Object.entries(changes)) {
    query.delete(name);
    for (const value of [values ?? []].flat()) query.append(name, value);
  }
  remember(location.hash.slice(1).split('?')[0], query);
}

/** @param {string} title */
export function setTitle(title) {
  document.title = `${title} · irstatd`;
}

/** @type {View} */
async function showUnknown(root) {
  fill(root, emptyState('There is no such page', el('a', {href: '#/jobs'}, 'See the jobs')));
}

/**
 * @param {[pattern: string, title: string, view: View][]} views
 * @returns {{title: string, view: View, route: Route}}
 */
function resolve(views) {
  const [before, ...after] = location.hash.slice(1).split('?');
  const path = before || '/';
  const query = new URLSearchParams(after.join('?'));
  for (const [pattern, title, view] of views) {
    const match = path.match(`^${pattern.replace(/:(\w+)/g, '(?<$1>[\\w-]+)')}/?$`);
    if (match) return {title, view, route: {path, params: {...match.groups}, query}};
  }
  return {title: 'Not found', view: showUnknown, route: {path, params: {}, query}};
}

/** @param {string} path */
function markSection(path) {
  for (const link of document.querySelectorAll('.masthead nav a')) {
    link.ariaCurrent = link.getAttribute('href') === `#/${path.split('/')[1]}` ? 'page' : null;
  }
}

/**
 * @param {HTMLElement} main
 * @param {[pattern: string, title: string, view: View][]} views The first that matches is shown.
 */
export function startRouter(main, views) {
  let visit = new AbortController();
  async function show() {
    visit.abort();
    visit = new AbortController();
    const {signal} = visit;
    const {title, view, route} = resolve(views);
    // Each visit has its own root, so a view that was left cannot draw over the next.
    const root = el('div', {class: 'stack'}, loadingState());
    fill(main, root);
    setTitle(title);
    markSection(route.path);
    if (document.activeElement === document.body) main.focus({preventScroll: true});
    try {
      await view(root, route, signal);
    } catch (error) {
      if (signal.aborted) return;
      fill(root, errorState(error), el('p', {}, el('button', {onclick: show}, 'Try again')));
      if (!(error instanceof ApiError)) reportError(error);
    }
  }
  addEventListener('hashchange', show);
  show();
}
