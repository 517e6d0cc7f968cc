// Starts the Chromium that is on the PATH.
import {execFileSync} from 'node:child_process';
import {chromium} from 'playwright-core';

export function launch() {
  return chromium.launch({
    executablePath: execFileSync('sh', ['-c', 'command -v chromium'], {encoding: 'utf8'}).trim(),
    args: ['--disable-gpu', '--disable-quic', '--no-proxy-server'],
  });
}

/**
 * The list that it returns gains each console error, uncaught exception and breach of the policy.
 * @param {import('playwright-core').BrowserContext} context
 */
export function collectErrors(context) {
  /** @type {string[]} */
  const errors = [];
  context.on('console', (message) => {
    if (message.type() === 'error') errors.push(`${message.text()} (${message.location().url})`);
  });
  context.on('weberror', (event) => errors.push(event.error().stack ?? event.error().message));
  return errors;
}
