// Whether the daemon is there, and the token that it wants. api.js is the way to both.
import {el, field} from './dom.js';

const TOKEN_KEY = 'irstatd.token';
const PROBE_MS = 1000;
const SILENCE_MS = 4000;
const banner = /** @type {HTMLElement} */ (document.getElementById('offline'));
const forgetButton = /** @type {HTMLElement} */ (document.getElementById('forget-token'));

/** @type {Promise<void> | null} */
let outage = null;
/** @type {Promise<boolean> | null} */
let question = null;
/** @type {string | null} The one that a newly typed token took the place of. */
let formerToken = null;

export function token() {
  return sessionStorage.getItem(TOKEN_KEY);
}

/** Goes back to the token that worked, once a newly typed one is refused. */
export function restoreToken() {
  if (formerToken) sessionStorage.setItem(TOKEN_KEY, formerToken);
  formerToken = null;
}

// `irstat view` opens the page at #token=TOKEN/ROUTE. A browser sends no fragment to any server.
const offered = /^#token=([\w-]+)(.*)$/.exec(location.hash);
if (offered) {
  sessionStorage.setItem(TOKEN_KEY, offered[1]);
  history.replaceState(null, '', `#${offered[2]}`);
}

forgetButton.hidden = !token();
forgetButton.addEventListener('click', () => {
  sessionStorage.removeItem(TOKEN_KEY);
  location.reload();
});

/**
 * @param {number} milliseconds
 * @returns {Promise<void>}
 */
export function pause(milliseconds) {
  return new Promise((resolve) => { setTimeout(resolve, milliseconds); });
}

export function isAlive() {
  return fetch('healthz', {cache: 'no-store', signal: AbortSignal.timeout(SILENCE_MS)}).then((reply) => reply.ok, () => false);
}

async function waitForReturn() {
  banner.hidden = false;
  do await pause(PROBE_MS);
  while (!await isAlive());
  banner.hidden = true;
  outage = null;
}

/** Says that the daemon is gone, and resolves once it is back. */
export function reportOutage() {
  return outage ??= waitForReturn();
}

/**
 * A daemon that is stopped or cut off breaks no connection, so a slow reply leads to a probe.
 * @template T
 * @param {Promise<T>} reply
 */
export function watchForSilence(reply) {
  let isWaiting = true;
  const timer = setInterval(async () => !await isAlive() && isWaiting && reportOutage(), SILENCE_MS);
  return reply.finally(() => {
    isWaiting = false;
    clearInterval(timer);
  });
}

/**
 * Asks once, however many requests were refused. False if the user declines.
 * @param {string} reason
 */
export function askForToken(reason) {
  return question ??= new Promise((resolve) => {
    const input = el('input', {type: 'password', required: true, autocomplete: 'off',
      pattern: '\\s*[!-~]+\\s*', title: 'A token is one word of ASCII characters'});
    const dialog = el('dialog', {'aria-label': 'Token'}, el('form', {method: 'dialog', class: 'stack'},
      el('h2', {}, 'This daemon needs a token'),
      el('p', {}, reason),
      field('Token', input, 'It is kept until this tab is closed.'),
      el('div', {class: 'toolbar'},
        el('button', {class: 'primary', value: 'given'}, 'Continue'),
        el('button', {formnovalidate: true}, 'Cancel'))));
    dialog.addEventListener('close', () => {
      const given = dialog.returnValue === 'given';
      if (given) {
        formerToken = token();
        sessionStorage.setItem(TOKEN_KEY, input.value.trim());
      }
      forgetButton.hidden = !token();
      dialog.remove();
      question = null;
      resolve(given);
    });
    document.body.append(dialog);
    dialog.showModal();
  });
}
