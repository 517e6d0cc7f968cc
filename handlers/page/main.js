// The page's views, one a line.
import {show as showCompare} from './compare.js';
import {show as showJob} from './job.js';
import {show as showJobs} from './jobs.js';
import {startRouter} from './router.js';
import {show as showSubmit} from './submit.js';
import {show as showTrends} from './trends.js';

startRouter(/** @type {HTMLElement} */ (document.querySelector('main')), [
  ['/', 'New job', showSubmit],
  ['/jobs', 'Jobs', showJobs],
  ['/jobs/:id', 'Job', showJob],
  ['/jobs/:id/:tab', 'Job', showJob],
  ['/compare', 'Compare', showCompare],
  ['/trends', 'Trends', showTrends],
]);
