// What scenarios import. tests/test_page.py runs each `test('name', …)` as a test of its own.
import assert from 'node:assert/strict';
import {fileURLToPath} from 'node:url';

/**
 * @typedef {object} Scene
 * @property {import('playwright-core').Page} page In a browser context of its own.
 * @property {string} folder An empty folder below a corpus root.
 * @property {(hash: string) => Promise<unknown>} open Opens a view: open('/jobs').
 * @property {(path: string, options?: RequestInit) => Promise<Response>} api api('v1/jobs')
 * @property {(query: Record<string, string>, body?: BodyInit) => Promise<any>} runJob Gives the ended job.
 * @property {(pattern: RegExp) => void} allowError Chromium logs every 4xx reply as an error.
 * @property {(action: string, ...values: string[]) => Promise<any>} ask Calls a method of Stage in
 *   test_page.py. After ask('own_daemon'), the rest use that daemon in place of the shared one.
 */

export const TOP = fileURLToPath(new URL('../..', import.meta.url));
export const CASES = `${TOP}tests/cases`;
export const PATIENCE_MS = Number(process.env.IRSTATD_PAGE_PATIENCE ?? 60) * 1000;

/** @type {Map<string, (scene: Scene) => Promise<void>>} */
export const scenarios = new Map();

/**
 * @param {string} name
 * @param {(scene: Scene) => Promise<void>} scenario
 */
export function test(name, scenario) {
  assert(!scenarios.has(name), `two scenarios are named ${name}`);
  scenarios.set(name, scenario);
}

/**
 * Waits until `read` gives the expected value.
 * @param {() => Promise<unknown>} read
 * @param {unknown} expected
 */
export async function eventually(read, expected) {
  for (const deadline = Date.now() + PATIENCE_MS; ;) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await new Promise((resolve) => { setTimeout(resolve, 25); });
  }
}
