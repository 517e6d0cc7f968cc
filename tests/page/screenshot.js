// node screenshot.js [--dark] [--narrow] [--full] URL FILE.png [URL FILE.png ...]
import {parseArgs} from 'node:util';
import {collectErrors, launch} from './browser.js';

const flag = {type: 'boolean'};
const {values, positionals} = parseArgs({allowPositionals: true, options: {dark: flag, narrow: flag, full: flag}});
const browser = await launch();
const context = await browser.newContext({
  colorScheme: values.dark ? 'dark' : 'light',
  viewport: {width: values.narrow ? 390 : 1280, height: 800},
});
const errors = collectErrors(context);
for (let next = 0; next < positionals.length; next += 2) {
  const page = await context.newPage();
  await page.goto(positionals[next]);
  await page.waitForFunction(() => !document.querySelector('.loading'));
  await page.waitForTimeout(1000); // For the charts' animation.
  await page.screenshot({path: positionals[next + 1], fullPage: values.full});
  await page.close();
}
await browser.close();
for (const error of errors) console.error(error);
