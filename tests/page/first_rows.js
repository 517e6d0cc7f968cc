// node first_rows.js URL RUNS
// Opens the view in a fresh browser context each time, and prints as JSON what the table says of
// its size, and the seconds from the start of each navigation to the frame with the first rows.
import {launch} from './browser.js';

const [url, runs] = process.argv.slice(2);
const browser = await launch();
const seconds = [];
let count = '';
while (seconds.length < Number(runs)) {
  const page = await browser.newPage();
  await page.addInitScript(() => {
    new MutationObserver((_, observer) => {
      if (!document.querySelector('.table-view tbody tr')) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => { globalThis.painted = performance.now(); }));
    }).observe(document, {childList: true, subtree: true});
  });
  await page.goto(url);
  seconds.push(await (await page.waitForFunction(() => globalThis.painted)).jsonValue() / 1000);
  count = await page.locator('.table-view .count').innerText();
  await page.close();
}
await browser.close();
console.log(JSON.stringify({count, seconds}));
